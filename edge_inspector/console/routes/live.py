"""The line as it is now: status, pictures, and the acknowledge button."""

import time
from dataclasses import asdict

from flask import Blueprint, Response
from pydantic import Field
from werkzeug.exceptions import NotFound

from edge_inspector.console.backend import backend
from edge_inspector.console.camera_aid import measure_picture
from edge_inspector.console.routes.exchange import Values, read
from edge_inspector.line.api import Alarm, Picture, TeachingStatus
from edge_inspector.plant.status_document import status_document
from edge_inspector.reports.days import Timetable
from edge_inspector.reports.documents import Document
from edge_inspector.reports.graded_roll import rules_from
from edge_inspector.reports.pictures import outlined_jpeg
from edge_inspector.roll.kinds import USUAL_CAUSES

routes = Blueprint("live", __name__, url_prefix="/api")
LIVE_PX = 960
DETAIL_PX = 300, 400


class Acknowledging(Values):
    up_to: int | None = Field(None, ge=0)


@routes.get("/status")
def status() -> Document:
    now, settings = backend().line.status(), backend().settings
    told = "active", "saved", "wanted", "ended", "error"
    return status_document(now) | {
        "alarms": [asdict(alarm) | {"advice": _advice(alarm)} for alarm in now.alarms],
        "cameras": now.cameras,
        "recording": now.recording and {key: getattr(now.recording, key) for key in told},
        "teaching": now.teaching and _teaching_document(now.teaching),
        "unit": rules_from(settings.grading.for_style(now.style.name if now.style else None)).unit.symbol,
        "today": Timetable(settings.shifts).period_at(time.time()).day.isoformat(),
        "has_password": settings.console.password_file is not None,
    }


@routes.post("/acknowledge")
def acknowledge() -> Document:
    backend().line.commands.acknowledge(read(Acknowledging).up_to)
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


def _teaching_document(teaching: TeachingStatus) -> Document:
    told = {key: getattr(teaching, key) for key in ("style", "stage", "progress", "message", "cause", "same_place")}
    return told | {"sees": dict(teaching.sees), "has_picture": teaching.picture is not None}


def _advice(alarm: Alarm) -> str | None:
    return None if alarm.cause in ("fault", "shade_or_lamp") else USUAL_CAUSES.get(alarm.kind)


def _picture(index: int) -> Picture:
    now = backend().line.status()
    found = backend().line.picture(now.cameras[index]) if index < len(now.cameras) else None
    if found is None:
        raise NotFound("There is no picture from that camera.")
    return found
