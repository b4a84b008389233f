"""Cloth for teaching: recording it, downloading it and discarding it."""

from flask import Blueprint, Response
from pydantic import Field
from werkzeug.exceptions import Conflict, NotFound

from edge_inspector.console.backend import backend
from edge_inspector.console.routes.exchange import Name, Values, as_download, read
from edge_inspector.errors import InputError
from edge_inspector.records.reports.documents import Document

routes = Blueprint("teaching", __name__, url_prefix="/api")


class Recording(Values):
    style: Name
    frames: int = Field(60, ge=1, le=1000)


class OfStyle(Values):
    style: str


@routes.post("/recording")
def start_recording() -> Document:
    asked = read(Recording)
    if not asked.style:
        raise InputError("Name the style that is on the loom.")
    with backend().changing:
        _require_no_recording()
        backend().line.command(
            "start_recording", backend().teaching.new_folder(asked.style, asked.frames), asked.frames
        )
    return {}


@routes.delete("/recording")
def stop_recording() -> Document:
    backend().line.command("stop_recording")
    return {}


@routes.get("/teaching")
def teaching() -> Document:
    counts = backend().teaching.counts().items()
    return {"styles": [{"style": style, "frames": frames, "called_false": false} for style, (frames, false) in counts]}


@routes.get("/teaching.zip")
def download_teaching() -> Response:
    style = read(OfStyle).style
    if style not in backend().teaching.counts():
        raise NotFound("Nothing is recorded or called false for that style.")
    response = Response(backend().teaching.zip_stream(style), mimetype="application/zip")
    return as_download(response, f"teach-{style}", ".zip")


@routes.delete("/teaching")
def discard_teaching() -> Document:
    with backend().changing:
        _require_no_recording()
        backend().teaching.discard(read(OfStyle).style)
    return {}


def _require_no_recording() -> None:
    recording = backend().line.fresh_status().recording
    if recording and recording.active:
        raise Conflict("A recording is under way. Stop it first.")
