"""Rolls: their grades, maps, cut plans and reports, and finding, naming and ending one."""

import time
from typing import cast

from flask import Blueprint, Response
from pydantic import AwareDatetime, Field

from edge_inspector.console.backend import backend
from edge_inspector.console.names import Name
from edge_inspector.console.routes.exchange import ReportForm, Values, as_report, read
from edge_inspector.console.what_if import as_recorded, at_level
from edge_inspector.line.api import RollChanges
from edge_inspector.names import folded
from edge_inspector.records.reader import LARGEST_ID, reading
from edge_inspector.records.rows import RollRow
from edge_inspector.reports.documents import Document, cut_plan_document, repeat_document, summary_document
from edge_inspector.reports.graded_roll import GradedRoll, rules_of
from edge_inspector.reports.readings import plotted
from edge_inspector.reports.report import render_report
from edge_inspector.reports.roll_map import draw_map
from edge_inspector.roll.kinds import CONSTRUCTION_KINDS

routes = Blueprint("rolls", __name__, url_prefix="/api/rolls")


class Listing(Values):
    search: Name = ""
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    offset: int = Field(0, ge=0)
    before: int = Field(LARGEST_ID, ge=0, le=LARGEST_ID)
    limit: int = Field(10, ge=1, le=100)


class Naming(Values):
    name: Name = ""
    order_number: Name = ""
    customer: Name = ""


class Ending(Values):
    next_name: Name = ""


class MapSize(Values):
    width_px: int = Field(1000, ge=100, le=8000)


class Steps(Values):
    steps: int = Field(200, ge=1, le=10_000)


class CutRules(Values):
    shortest_piece: float | None = Field(None, gt=0)
    piece_points_limit: float | None = Field(None, ge=0)


class ReportOptions(CutRules, ReportForm):
    pass


class Level(Values):
    level: float = Field(gt=0)


@routes.get("")
def rolls() -> Document:
    """Newest first, after any whose name is exactly the one sought."""
    asked = read(Listing)
    sought = folded(asked.search)
    with reading(backend().folder) as reader:
        found = [roll for roll in reader.rolls() if _matches(roll, sought, asked)]
    if sought:
        found.sort(key=lambda roll: folded(roll.name) != sought)
    ids = [roll.id for roll in found]
    if asked.before in ids:
        found = found[ids.index(asked.before) + 1 :]
    else:
        found = [roll for roll in found if roll.id < asked.before]
    page, rest = found[asked.offset : asked.offset + asked.limit], found[asked.offset + asked.limit :]
    return {
        "rolls": [summary_document(backend().graded(roll.id)) for roll in page],
        "next_before": page[-1].id if rest else None,
        "offset": asked.offset,
        "total": len(found),
    }


def _matches(roll: RollRow, sought: str, asked: Listing) -> bool:
    """A roll belongs to every day on which it was on the loom."""
    if asked.since and (roll.ended_at or max(time.time(), roll.started_at)) < asked.since.timestamp():
        return False
    if asked.until and roll.started_at >= asked.until.timestamp():
        return False
    return not sought or any(sought in folded(name) for name in (roll.name, roll.order_number, roll.customer) if name)


@routes.get("/<int:roll_id>")
def roll(roll_id: int) -> Document:
    graded, settings = backend().graded(roll_id), backend().settings
    rules_now = rules_of(graded.roll._replace(rules=None), graded.style_runs, settings.grading)
    return summary_document(graded) | {
        "repeats": [repeat_document(repeat, settings.repeat_lengths_mm) for repeat in graded.repeats],
        "shade_questions": [
            {"id": one.id, "start_mm": round(one.start_mm, 1)}
            for one in graded.doubtful
            if one.kind in CONSTRUCTION_KINDS
        ],
        "has_lost_readings": graded.has_lost_readings,
        "rules_changed": rules_now != graded.settings,
    }


@routes.patch("/<int:roll_id>")
def rename(roll_id: int) -> Document:
    backend().line.commands.edit_roll(roll_id, cast(RollChanges, read(Naming).model_dump(exclude_unset=True)))
    return roll(roll_id)


@routes.post("/<int:roll_id>/regrade")
def regrade(roll_id: int) -> Document:
    backend().line.commands.regrade(roll_id)
    return roll(roll_id)


@routes.post("/<int:roll_id>/end")
def end(roll_id: int) -> Document:
    """Naming the roll means that two tablets, or a request sent twice, end only one."""
    next_id = backend().line.commands.new_roll(read(Ending).next_name or None, roll_id)
    return {"id": next_id, "name": backend().line.fresh_status().roll_name}


@routes.get("/<int:roll_id>/map.svg")
def roll_map(roll_id: int) -> Response:
    return Response(draw_map(backend().graded(roll_id), read(MapSize).width_px, 120), mimetype="image/svg+xml")


@routes.get("/<int:roll_id>/readings")
def readings(roll_id: int) -> Document:
    steps = read(Steps).steps
    with reading(backend().folder) as reader:
        return {"series": plotted(reader, reader.roll(roll_id), steps)}


@routes.get("/<int:roll_id>/cut-plan")
def cut_plan(roll_id: int) -> Document:
    asked = read(CutRules)
    return cut_plan_document(backend().graded(roll_id).cut_plan(asked.shortest_piece, asked.piece_points_limit))


@routes.get("/<int:roll_id>/report.<any(html, csv, json):form>")
def report(roll_id: int, form: str) -> Response:
    asked, settings = read(ReportOptions), backend().settings
    with reading(backend().folder) as reader:
        graded = GradedRoll(reader, roll_id, settings.grading)
        plan = graded.cut_plan(asked.shortest_piece, asked.piece_points_limit)
        content = render_report(form, reader, graded, plan, settings, decimal_comma=asked.decimal_comma)
    return as_report(content, form, f"report-{graded.roll.name}", asked.inline)


@routes.get("/<int:roll_id>/what-if")
def what_if(roll_id: int) -> Document:
    """The roll as recorded, and as it would be had the style in use run at `level` all along."""
    level, status, graded = read(Level).level, backend().line.status(), backend().graded(roll_id)
    recorded = changed = as_recorded(graded)
    style = status.style if status.roll_id == roll_id else None
    last = style or next(reversed(graded.style_runs), None)
    if last and level != last.record_level:
        with reading(backend().folder) as reader:
            candidates = reader.candidates_above(roll_id, level)
        least_mark_level = style.least_mark_level if style else last.mark_level
        changed = at_level(graded, candidates, last.bundle_sha256, level, least_mark_level)
    return {"level": level, "points_limit": graded.rules.points_limit, "recorded": recorded, "at_level": changed}
