"""The console's words in other languages, from the gettext catalogues in locales/."""

from dataclasses import dataclass
from functools import cache
from gettext import c2py
from pathlib import Path
from typing import Any

LOCALES = Path(__file__).with_name("locales")
COUNTS = 200  # every language's plural forms repeat by the hundred from 100 on


def translatable(words: str) -> str:
    """Marks English words for the catalogue. The page translates them."""
    return words


MACHINE_NOTE = translatable("machine translation")


@dataclass(frozen=True)
class Catalogue:
    name: str  # of the language, in that language
    note: str | None  # shown beside the name
    words: dict[str, str | tuple[str, ...]]  # by the English: its translation, or its plural forms
    plural_forms: list[int]  # by count


@cache
def catalogues() -> dict[str, Catalogue]:
    return {path.stem: _read(path) for path in sorted(LOCALES.glob("*.po"))}


def _read(path: Path) -> Catalogue:
    from babel.messages.pofile import read_po  # a console that nobody opens does without it

    with path.open("rb") as file:
        entries: Any = read_po(file)
    done = [each for each in entries if each.id and not each.fuzzy and each.string and all(each.string)]
    words = {each.id[0] if each.pluralizable else each.id: each.string for each in done}
    note = words.get(MACHINE_NOTE, MACHINE_NOTE) if entries.last_translator.startswith("Machine") else None
    name = entries.locale.get_language_name().capitalize()
    return Catalogue(name, note, words, list(map(c2py(entries.plural_expr), range(COUNTS))))
