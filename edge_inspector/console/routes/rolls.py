"""Rolls: their grades, maps, cut plans and reports, and ending one."""

from flask import Blueprint, Response
from pydantic import Field
from werkzeug.exceptions import Conflict

from edge_inspector.console.backend import backend
from edge_inspector.console.names import Name
from edge_inspector.console.routes.exchange import Values, as_download, read
from edge_inspector.records.reader import LARGEST_ID, reading
from edge_inspector.reports.documents import Document, cut_plan_document, grade_document, summary_document
from edge_inspector.reports.graded_roll import GradedRoll, charge_of
from edge_inspector.reports.report import render_report
from edge_inspector.reports.roll_map import draw_map
from edge_inspector.roll.grading import Charge

routes = Blueprint("rolls", __name__, url_prefix="/api/rolls")
MEDIA_TYPES = {"html": "text/html", "csv": "text/csv", "json": "application/json"}
REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"


class Listing(Values):
    search: Name = ""
    before: int = Field(LARGEST_ID, ge=0, le=LARGEST_ID)
    limit: int = Field(10, ge=1, le=100)


class Ending(Values):
    next_name: Name = ""


class MapSize(Values):
    width_px: int = Field(1000, ge=100, le=8000)
    at: str = ""  # lets the page ask again


class CutRules(Values):
    shortest_piece: float | None = Field(None, gt=0)
    piece_points_limit: float | None = Field(None, ge=0)


class ReportOptions(CutRules):
    inline: bool = False


class Level(Values):
    level: float = Field(gt=0)


@routes.get("")
def rolls() -> Document:
    asked = read(Listing)
    with reading(backend().folder) as reader:
        found = reader.rolls(asked.search, asked.before, asked.limit + 1)
    page = found[: asked.limit]
    summaries = [summary_document(backend().graded(roll.id)) for roll in page]
    return {"rolls": summaries, "next_before": page[-1].id if len(found) > len(page) else None}


@routes.get("/<int:roll_id>")
def roll(roll_id: int) -> Document:
    return summary_document(backend().graded(roll_id))


@routes.post("/<int:roll_id>/end")
def end(roll_id: int) -> Document:
    """Naming the roll means that two tablets, or a request sent twice, end only one."""
    name, line = read(Ending).next_name, backend().line
    with backend().changing:
        if line.fresh_status().roll_id != roll_id:
            raise Conflict("That roll is not on the loom.")
        next_id = line.commands.new_roll(name or None)
        return {"id": next_id, "name": line.fresh_status().roll_name}


@routes.get("/<int:roll_id>/map.svg")
def roll_map(roll_id: int) -> Response:
    return Response(draw_map(backend().graded(roll_id), read(MapSize).width_px, 120), mimetype="image/svg+xml")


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
        response = Response(render_report(form, reader, graded, plan, settings), mimetype=MEDIA_TYPES[form])
    response.headers["Content-Security-Policy"] = REPORT_POLICY
    return response if asked.inline else as_download(response, f"report-{graded.roll.name}", f".{form}")


@routes.get("/<int:roll_id>/what-if")
def what_if(roll_id: int) -> Document:
    """The roll as recorded, and as it would be had the record level been `level` all along."""
    level = read(Level).level
    with reading(backend().folder) as reader:
        graded = GradedRoll(reader, roll_id, backend().settings.grading)
        defects = [Charge(candidate.patch) for candidate in reader.candidates_above(roll_id, level)]
    defects += [charge_of(defect) for defect in graded.counted if defect.score > level]
    called_false = graded.called_false
    recorded = summary_document(graded)
    return {
        "recorded": {key: recorded[key] for key in ("defect_count", "false_count", "grade")},
        "at_level": {
            "defect_count": len(defects),
            "false_count": sum(defect.score > level for defect in called_false),
            "grade": grade_document(graded.score(defects).grade()),
        },
    }
