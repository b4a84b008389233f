"""Teaching a style at the loom, and cloth for a workstation: recording it, downloading it and discarding it."""

from flask import Blueprint, Response
from pydantic import Field
from werkzeug.exceptions import NotFound

from edge_inspector.console.backend import backend
from edge_inspector.console.names import Name, as_known
from edge_inspector.console.recordings import StoredRecording
from edge_inspector.console.refusal import Refusal
from edge_inspector.console.routes.exchange import Values, as_download, read
from edge_inspector.imaging.images import read_image
from edge_inspector.reports.documents import Document, timestamp
from edge_inspector.reports.pictures import outlined_jpeg

routes = Blueprint("teaching", __name__, url_prefix="/api")


class Recording(Values):
    style: Name
    frames: int = Field(60, ge=1, le=1000)


class Teaching(Recording):
    frames: int = Field(40, ge=1, le=1000)


class Answer(Values):
    is_pattern: bool


class OfStyle(Values):
    style: str


class Discarding(OfStyle):
    recording: str | None = None


@routes.post("/teach")
def teach() -> Document:
    asked = read(Teaching)
    style = _style_called(asked.style)
    with backend().changing:
        _require_idle()
        backend().library.keep(backend().line.status().style)
        backend().line.commands.teach(style, backend().recordings.new_folder(style, asked.frames), asked.frames)
    return {"style": style}


@routes.post("/teach/answer")
def answer() -> Document:
    backend().line.commands.answer_line(read(Answer).is_pattern)
    return {}


@routes.get("/teach/picture.jpg")
def same_place() -> Response:
    teaching = backend().line.status().teaching
    if not teaching or not teaching.picture or not teaching.picture.is_file():
        raise NotFound("Teaching has no picture to show.")
    return Response(outlined_jpeg(read_image(teaching.picture), [], 960), mimetype="image/jpeg")


@routes.delete("/teach")
def cancel() -> Document:
    backend().line.commands.cancel_teaching()
    return {}


@routes.post("/recording")
def start_recording() -> Document:
    asked = read(Recording)
    style = _style_called(asked.style)
    with backend().changing:
        _require_idle()
        backend().line.commands.start_recording(backend().recordings.new_folder(style, asked.frames), asked.frames)
    return {"style": style}


@routes.delete("/recording")
def stop_recording() -> Document:
    backend().line.commands.stop_recording()
    return {}


@routes.get("/teaching")
def teaching() -> Document:
    styles: dict[str, Document] = {}

    def entry(name: str) -> Document:
        name = as_known(name, styles)
        return styles.setdefault(name, {"style": name, "frames": 0, "called_false": 0, "recordings": []})

    for recording in backend().recordings.stored():
        entry(recording.style)["frames"] += len(recording.frames) if recording.usable else 0
        entry(recording.style)["recordings"].append(_document(recording))
    for name, defect_ids in backend().recordings.called_false().items():
        entry(name)["called_false"] += len(defect_ids)
    return {"styles": [styles[name] for name in sorted(styles, key=str.casefold)]}


@routes.get("/teaching.zip")
def download_teaching() -> Response:
    """Defects called false would teach, on their own, that good cloth looks like them."""
    style = read(OfStyle).style
    usable = [recording for recording in backend().recordings.stored(style) if recording.usable]
    if not usable:
        raise Refusal("No good cloth is recorded for that style. Record some first.", status=404)
    style = usable[0].style
    response = Response(backend().recordings.zip_stream(style), mimetype="application/zip")
    return as_download(response, f"teach-{style}", ".zip")


@routes.delete("/teaching")
def discard_teaching() -> Document:
    asked, recordings = read(Discarding), backend().recordings
    with backend().changing:
        chosen = [each for each in recordings.stored(asked.style) if asked.recording in (None, each.folder.name)]
        _require_idle()
        for recording in chosen:
            recordings.discard(recording)
    return {}


def _document(recording: StoredRecording) -> Document:
    return {
        "id": recording.folder.name,
        "recorded_at": timestamp(recording.frames[0].stat().st_mtime),
        "frames": len(recording.frames),
        "usable": recording.usable,
    }


def _style_called(typed: str) -> str:
    if not typed:
        raise Refusal("Name the style that is on the loom.")
    running = backend().line.status().style
    known = [running.name] if running else []
    known += [style.name for style in backend().library.styles().values()]
    return as_known(typed, known + [recording.style for recording in backend().recordings.stored(typed)])


def _require_idle() -> None:
    now = backend().line.fresh_status()
    if now.teaching and now.teaching.is_busy:
        raise Refusal("A style is being taught. Wait for it, or stop it.", status=409)
    if now.recording and now.recording.active:
        raise Refusal("A recording is under way. Stop it first.", status=409)
