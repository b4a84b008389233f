"""Reading a request's values and naming a download."""

import re
from typing import Annotated, TypeVar
from unicodedata import category, normalize
from urllib.parse import quote

from flask import Response, request
from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, ValidationError

from edge_inspector.errors import InputError


def _clean_name(name: str) -> str:
    if any(category(character) == "Cc" for character in name):
        raise ValueError("it cannot hold a line break or other control character")
    return normalize("NFC", name)


Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=80), AfterValidator(_clean_name)]


class Values(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


V = TypeVar("V", bound=Values)


def read(values: type[V]) -> V:
    """From the JSON body of a change, or else from the query."""
    try:
        if request.method in ("POST", "PUT", "PATCH"):
            return values.model_validate_json(request.get_data() or b"{}")
        return values.model_validate(request.args.to_dict())
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"])) or "body"
        raise InputError(f"{key}: {problem['msg'].removeprefix('Value error, ')}") from None


def as_download(response: Response, stem: str, suffix: str) -> Response:
    name = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|\u202a-\u202e\u2066-\u2069]', "_", stem)[:60] + suffix
    plain = re.sub(r"[^A-Za-z0-9.-]", "_", name)
    response.headers["Content-Disposition"] = f"attachment; filename={plain}; filename*=UTF-8''{quote(name, safe='')}"
    return response
