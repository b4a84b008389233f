"""The console's words in other languages, from the gettext catalogues in locales/."""

from functools import cache
from gettext import c2py
from pathlib import Path

LOCALES = Path(__file__).with_name("locales")
COUNTS = 200  # every language's plural forms repeat by the hundred from 100 on


def translatable(words: str) -> str:
    """Marks English words for the catalogue. The page translates them."""
    return words


@cache
def catalogues() -> dict[str, dict[str, object]]:
    """By language: its own name, each entry's translation or plural forms, and which form each count takes."""
    from babel.messages.pofile import read_po

    found: dict[str, dict[str, object]] = {}
    for path in sorted(LOCALES.glob("*.po")):
        with path.open("rb") as file:
            catalogue = read_po(file)
        form_of = c2py(catalogue.plural_expr)
        done = [each for each in catalogue if each.id and not each.fuzzy and each.string and all(each.string)]
        words = {each.id[0] if each.pluralizable else each.id: each.string for each in done}
        found[path.stem] = {
            "name": words.get("English", path.stem),
            "by_machine": catalogue.last_translator.startswith("Machine translation"),
            "words": words,
            "plural_forms": [form_of(count) for count in range(COUNTS)],
        }
    return found
