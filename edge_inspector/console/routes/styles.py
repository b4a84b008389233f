"""Styles: uploading and switching bundles, and the sensitivity, responses and figures of the one in use."""

from typing import Literal

from flask import Blueprint, current_app, request
from pydantic import Field

from edge_inspector.console.backend import backend
from edge_inspector.console.refusal import Refusal
from edge_inspector.console.routes.exchange import Values, read
from edge_inspector.console.style_library import StoredStyle
from edge_inspector.line.api import StyleStatus
from edge_inspector.names import folded
from edge_inspector.reports.documents import Document, timestamp
from edge_inspector.roll.kinds import Response
from edge_inspector.settings.construction import Figures

routes = Blueprint("styles", __name__, url_prefix="/api")


class Choice(Values):
    id: str


class Sensitivity(Values):
    level: float | None = Field(gt=0)


class Reaction(Values):
    action: Literal["ignore", "record", "alarm", "mark", "stop"]
    least_mm: float = Field(0, ge=0)
    quiet: bool = False


class Responses(Values):
    style: str | None = None  # the style that they were chosen for
    responses: dict[str, Reaction | None]


class Specification(Values):
    style: str | None = None
    figures: Figures


@routes.get("/styles")
def styles() -> Document:
    running = backend().line.status().style
    listed = {style.id: _document(style, running) for style in backend().library.styles().values()}
    if running and running.bundle_sha256 not in listed:  # it comes from the config
        listed[running.bundle_sha256] = {
            "id": running.bundle_sha256,
            "name": running.name,
            "added_at": None,
            "in_use": True,
        }
    newest_first = sorted(listed.values(), key=lambda style: style["added_at"] or "", reverse=True)
    by_name = sorted(newest_first, key=lambda style: style["name"].casefold())
    return {"styles": by_name, "largest_bundle_bytes": current_app.config["MAX_CONTENT_LENGTH"]}


@routes.post("/styles")
def upload() -> tuple[Document, int]:
    style, is_new = backend().library.add(request.get_data())
    return _document(style, backend().line.status().style) | {"already_here": not is_new}, 201


@routes.delete("/styles/<style_id>")
def remove(style_id: str) -> Document:
    with backend().changing:
        style = _stored(style_id)
        if _document(style, backend().line.fresh_status().style)["in_use"]:
            raise Refusal("That style is in use. Switch to another first.", status=409)
        backend().library.remove(style)
    return {}


@routes.put("/style")
def switch() -> Document:
    style_id = read(Choice).id
    with backend().changing:
        running = backend().line.fresh_status().style
        if not running or running.bundle_sha256 != style_id:
            style = _stored(style_id)
            backend().library.keep(running)
            backend().line.commands.switch_style(style.path)
    return {}


@routes.put("/sensitivity")
def sensitivity() -> Document:
    backend().line.commands.set_sensitivity(read(Sensitivity).level)
    return {}


@routes.get("/responses")
def responses() -> Document:
    style = _running()
    return {"style": style.name, "responses": [{"kind": kind, **vars(each)} for kind, each in style.responses.items()]}


@routes.put("/responses")
def set_responses() -> Document:
    """Stops go first: the line refuses them if it has no relay, and then nothing has changed."""
    asked = read(Responses)
    with backend().changing:
        style = _running(asked.style)
        if unknown := asked.responses.keys() - style.responses.keys():
            detail = f"no kind is called {min(unknown)}"
            raise Refusal("That value cannot be used.", key="responses", detail=detail)
        for kind, each in sorted(asked.responses.items(), key=lambda pair: not pair[1] or pair[1].action != "stop"):
            backend().line.commands.set_response(kind, Response(**each.model_dump()) if each else None)
    return responses()


@routes.get("/figures")
def figures() -> Document:
    style = _running()
    return {"style": style.name, "figures": style.figures.model_dump()}


@routes.put("/figures")
def set_figures() -> Document:
    asked = read(Specification)
    with backend().changing:
        _running(asked.style)
        backend().line.commands.set_figures(asked.figures)
    return figures()


def _running(expected: str | None = None) -> StyleStatus:
    style = backend().line.status().style
    if style is None:
        raise Refusal("Choose a style first.", status=409)
    if expected is not None and folded(expected) != folded(style.name):
        raise Refusal("The style has changed meanwhile. Nothing was saved.", status=409)
    return style


def _document(style: StoredStyle, running: StyleStatus | None) -> Document:
    in_use = running is not None and running.bundle_sha256 == style.id
    return {"id": style.id, "name": style.name, "added_at": timestamp(style.added_at), "in_use": in_use}


def _stored(style_id: str) -> StoredStyle:
    if style := backend().library.styles().get(style_id):
        return style
    raise Refusal("That style is not here any more.", status=404)
