"""Brings the catalogues up to date with the console's English words, and starts those of any languages named.

python -m edge_inspector.console.extract_words [LANGUAGE...]
"""

import sys

from babel.messages import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

from edge_inspector.console.words import LOCALES
from edge_inspector.line.api import ADVICE
from edge_inspector.roll.kinds import USUAL_CAUSES

SOURCES = [("**.py", "python"), ("**.js", "javascript")]
KEYWORDS = {"t": None, "tn": (1, 2), "translatable": None}
NOTE = "The console's words. Keep each {name} as it is."


def english_words() -> Catalog:
    found = Catalog(project="fabric-inspector", version="", copyright_holder="")
    options = {"**.js": {"parse_template_string": True}}
    for _, _, words, _, _ in extract_from_dir(LOCALES.parent, SOURCES, options, KEYWORDS):
        found.add(words)
    for _, _, words, _, _ in extract_from_dir(LOCALES.parent, SOURCES[:1], keywords={"Refusal": (1,)}):
        found.add(words)
    for words in (*ADVICE.values(), *USUAL_CAUSES.values()):
        found.add(words)
    return found


def update(language: str, english: Catalog) -> None:
    path = LOCALES / f"{language}.po"
    catalogue = Catalog(language, header_comment=f"# {NOTE}", project="fabric-inspector", fuzzy=False)
    if path.exists():
        with path.open("rb") as file:
            catalogue = read_po(file)
    catalogue.update(english, no_fuzzy_matching=True, update_creation_date=False)
    with path.open("wb") as file:
        write_po(file, catalogue, width=0, sort_output=True, ignore_obsolete=True)


if __name__ == "__main__":
    for each in sorted({path.stem for path in LOCALES.glob("*.po")} | set(sys.argv[1:])):
        update(each, english_words())
