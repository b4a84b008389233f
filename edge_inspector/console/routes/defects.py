"""Defects: listing them, their pictures, and calling one false."""

from flask import Blueprint, Response
from pydantic import Field

from edge_inspector.console.backend import backend
from edge_inspector.console.routes.exchange import Values, read
from edge_inspector.records.reader import reading
from edge_inspector.reports.documents import Document, defect_document
from edge_inspector.reports.pictures import snapshot_jpeg

routes = Blueprint("defects", __name__, url_prefix="/api")


class Listing(Values):
    offset: int = Field(0, ge=0)
    near_mm: float | None = None
    limit: int = Field(100, ge=1, le=1000)


class Judgement(Values):
    called_false: bool


@routes.get("/rolls/<int:roll_id>/defects")
def defects(roll_id: int) -> Document:
    """From the end of the roll back to its head. `near_mm` starts the page at the defect nearest that place."""
    asked, graded = read(Listing), backend().graded(roll_id)
    ordered, offset = graded.defects[::-1], asked.offset
    if asked.near_mm is not None and ordered:
        distances_mm = [max(each.start_mm - asked.near_mm, asked.near_mm - each.end_mm, 0) for each in ordered]
        offset = distances_mm.index(min(distances_mm))
    with reading(backend().folder) as reader:
        pictured = reader.pictured(roll_id)
    page = [
        defect_document(defect, graded) | {"has_snapshot": defect.id in pictured}
        for defect in ordered[offset : offset + asked.limit]
    ]
    return {"defects": page, "offset": offset, "total": len(ordered)}


@routes.patch("/defects/<int:defect_id>")
def judge(defect_id: int) -> Document:
    called_false = read(Judgement).called_false
    with reading(backend().folder) as reader:
        reader.defect(defect_id)
    backend().line.commands.edit_defect(defect_id, {"called_false": called_false})
    return {"id": defect_id, "called_false": called_false}


@routes.get("/defects/<int:defect_id>/snapshot.jpg")
def snapshot(defect_id: int) -> Response:
    with reading(backend().folder) as reader:
        return Response(snapshot_jpeg(reader.snapshot(defect_id), 768), mimetype="image/jpeg")
