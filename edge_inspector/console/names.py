"""Names that people type: of rolls, styles, orders and customers."""

from collections.abc import Iterable
from typing import Annotated
from unicodedata import category, normalize

from pydantic import AfterValidator, StringConstraints
from pydantic_core import PydanticCustomError

from edge_inspector.names import folded


def _clean(name: str) -> str:
    if any(category(character) == "Cc" for character in name):
        raise PydanticCustomError("control_character", "it holds a control character")
    return normalize("NFC", name)


Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=80), AfterValidator(_clean)]


def as_known(typed: str, known: Iterable[str]) -> str:
    """The spelling that is already in use, so that "Twill" does not start a second style beside "twill"."""
    return next((name for name in known if folded(name) == folded(typed)), typed)
