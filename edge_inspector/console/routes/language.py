"""The page's words, in each language that there is a catalogue for."""

from flask import Blueprint
from werkzeug.exceptions import NotFound

from edge_inspector.console.words import catalogues
from edge_inspector.reports.documents import Document

routes = Blueprint("language", __name__, url_prefix="/words")


@routes.get("")
def languages() -> Document:
    return {code: {"name": each.name, "note": each.note} for code, each in catalogues().items()}


@routes.get("/<code>")
def words(code: str) -> Document:
    if code not in catalogues():
        raise NotFound("There is no catalogue for that language.")
    return {"words": catalogues()[code].words, "plural_forms": catalogues()[code].plural_forms}
