"""The line as it is now: status, pictures, and the acknowledge button."""

from dataclasses import asdict

from flask import Blueprint, Response
from werkzeug.exceptions import NotFound

from edge_inspector.console.backend import backend
from edge_inspector.console.camera_aid import measure_picture
from edge_inspector.line.api import Picture
from edge_inspector.plant.status_document import status_document
from edge_inspector.reports.documents import Document
from edge_inspector.reports.graded_roll import rules_from
from edge_inspector.reports.pictures import outlined_jpeg

routes = Blueprint("live", __name__, url_prefix="/api")
LIVE_PX = 960
DETAIL_PX = 300, 400


@routes.get("/status")
def status() -> Document:
    now = backend().line.status()
    recording = now.recording and {key: getattr(now.recording, key) for key in ("active", "saved", "wanted", "error")}
    unit = rules_from(backend().settings.grading).unit.symbol
    return status_document(now) | {"cameras": now.cameras, "recording": recording, "unit": unit}


@routes.post("/acknowledge")
def acknowledge() -> Document:
    backend().line.commands.acknowledge()
    return {}


@routes.get("/cameras/<int:index>/picture.jpg")
def picture(index: int) -> Response:
    """The outlines belong to the frame that was inspected, so that frame is shown while it has any."""
    shown = _picture(index)
    if shown.regions and shown.inspected is not None:
        jpeg = outlined_jpeg(shown.inspected, [region.box for region in shown.regions], LIVE_PX)
    else:
        jpeg = outlined_jpeg(shown.newest, [], LIVE_PX)
    return Response(jpeg, mimetype="image/jpeg")


@routes.get("/cameras/<int:index>/detail.jpg")
def detail(index: int) -> Response:
    frame = _picture(index).newest
    top, left = (max((size - wanted) // 2, 0) for size, wanted in zip(frame.shape, DETAIL_PX, strict=False))
    middle = frame[top : top + DETAIL_PX[0], left : left + DETAIL_PX[1]]
    return Response(outlined_jpeg(middle, [], max(DETAIL_PX)), mimetype="image/jpeg")


@routes.get("/cameras/<int:index>/aid")
def aid(index: int) -> Document:
    return asdict(measure_picture(_picture(index).newest))


def _picture(index: int) -> Picture:
    now = backend().line.status()
    found = backend().line.picture(now.cameras[index]) if index < len(now.cameras) else None
    if found is None:
        raise NotFound("There is no picture from that camera.")
    return found
