"""Defects: finding them, their pictures, and what people say about them."""

import math
from typing import Annotated, Literal, cast

from flask import Blueprint, Response
from pydantic import BeforeValidator, Field

from edge_inspector.console.backend import backend
from edge_inspector.console.routes.exchange import Values, read
from edge_inspector.line.api import DefectChanges
from edge_inspector.records.reader import reading
from edge_inspector.records.rows import DefectRow
from edge_inspector.reports.documents import Document, defect_document
from edge_inspector.reports.graded_roll import GradedRoll
from edge_inspector.reports.pictures import snapshot_jpeg
from edge_inspector.roll.patches import Patch

routes = Blueprint("defects", __name__, url_prefix="/api")
Ids = Annotated[frozenset[int], BeforeValidator(lambda text: text.split(","))]
Points = Annotated[int, Field(ge=0, le=4)]


class Listing(Values):
    offset: int = Field(0, ge=0)
    limit: int = Field(100, ge=1, le=1000)
    only: Literal["counts", "doubtful", "false", "mended", "ignored"] | None = None
    ids: Ids | None = None
    defect: int | None = None
    first: int | None = Field(None, alias="from")  # a page that starts at this id holds still as defects arrive
    near_mm: float | None = None
    across_mm: float | None = None
    across_weight: float = Field(1, gt=0)  # on a map, a mm across is longer than a mm along


class Judgement(Values):
    called_false: bool = False
    confirmed: bool = False
    mended: bool = False
    signed_off: bool = False
    kind: str | None = Field(None, min_length=1)
    points: Points | None = None


class Missed(Values):
    start_mm: float = Field(ge=0)
    left_mm: float = Field(ge=0)
    length_mm: float = Field(gt=0)
    width_mm: float = Field(gt=0)
    kind: str = "other"
    points: Points | None = None


@routes.get("/rolls/<int:roll_id>/defects")
def defects(roll_id: int) -> Document:
    """From the end of the roll back to its head. Those named in `ids` are given even if `only` would leave them out."""
    asked, graded = read(Listing), backend().graded(roll_id)
    pinned = asked.ids or frozenset()
    ordered = [one for one in reversed(graded.defects) if asked.only in (None, one.standing) or one.id in pinned]
    found = _sought(ordered, asked)
    if asked.ids:
        places = [place for place, defect in enumerate(ordered) if defect.id in pinned][: asked.limit]
    else:
        first_id = found.id if found else asked.first
        first = next((place for place, defect in enumerate(ordered) if defect.id == first_id), asked.offset)
        places = list(range(len(ordered))[first : first + asked.limit])
    older = ordered[places[-1] + 1 :] if places else []
    return {
        "defects": _documents([ordered[place] for place in places], graded),
        "offset": places[0] if places else asked.offset,
        "total": len(ordered),
        "found_id": found and found.id,
        "next_id": older[0].id if older else None,
    }


@routes.post("/rolls/<int:roll_id>/defects")
def add(roll_id: int) -> tuple[Document, int]:
    asked = read(Missed)
    patch = Patch(asked.start_mm, asked.start_mm + asked.length_mm, asked.left_mm, asked.left_mm + asked.width_mm)
    return defect(backend().line.commands.add_defect(roll_id, patch, asked.kind, asked.points)), 201


@routes.get("/defects/<int:defect_id>")
def defect(defect_id: int) -> Document:
    with reading(backend().folder) as reader:
        roll_id = reader.defect(defect_id).roll_id
    graded = backend().graded(roll_id)
    return _documents([one for one in graded.defects if one.id == defect_id], graded)[0]


@routes.patch("/defects/<int:defect_id>")
def judge(defect_id: int) -> Document:
    columns = {"kind": "kind_by_hand", "points": "points_by_hand"}
    changes = {columns.get(key, key): value for key, value in read(Judgement).model_dump(exclude_unset=True).items()}
    backend().line.commands.edit_defect(defect_id, cast(DefectChanges, changes))
    return defect(defect_id)


@routes.get("/defects/<int:defect_id>/snapshot.jpg")
def snapshot(defect_id: int) -> Response:
    with reading(backend().folder) as reader:
        return Response(snapshot_jpeg(reader.snapshot(defect_id), 768), mimetype="image/jpeg")


def _documents(defects: list[DefectRow], graded: GradedRoll) -> list[Document]:
    with reading(backend().folder) as reader:
        pictured = reader.pictured(graded.roll.id)
    return [defect_document(defect, graded) | {"has_snapshot": defect.id in pictured} for defect in defects]


def _sought(defects: list[DefectRow], asked: Listing) -> DefectRow | None:
    if asked.near_mm is None:
        return next((defect for defect in defects if defect.id == asked.defect), None)
    along_mm, across_mm = asked.near_mm, asked.across_mm

    def distance(defect: DefectRow) -> float:
        """A little for its size too, so that a spot that lies on a long defect can still be touched."""
        along = max(defect.start_mm - along_mm, along_mm - defect.end_mm, 0)
        if across_mm is None:
            return along
        across = max(defect.left_mm - across_mm, across_mm - defect.right_mm, 0) * asked.across_weight
        size = max(defect.end_mm - defect.start_mm, (defect.right_mm - defect.left_mm) * asked.across_weight)
        return math.hypot(along, across) + 0.02 * size

    on_the_map = [defect for defect in defects if across_mm is None or defect.standing != "ignored"]
    return min(on_the_map, key=distance, default=None)
