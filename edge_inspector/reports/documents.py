"""Rolls and defects as JSON-ready objects: one form for the API, the JSON report and MQTT."""

import json
import math
from collections.abc import Mapping
from datetime import datetime, timezone
from typing import Any

from pydantic_core import to_json

from edge_inspector.records.rows import DefectRow, EditRow, StopRow
from edge_inspector.reports.graded_roll import CutPlan, GradedRoll
from edge_inspector.roll.grading import ROUNDING, Grade
from edge_inspector.roll.patches import Patch, length_mm, width_mm
from edge_inspector.roll.repeats import Repeat, source_of

Document = dict[str, Any]
FORMAT_VERSION = 1


def tenths(value: float) -> float:
    """Several times as quick as `round(value, 1)`, and never -0.0."""
    return round(value * 10) / 10


def hundredths(value: float) -> float:
    return round(value * 100) / 100


def size_shown(size_mm: float) -> float:
    """Rounded up to 0.1 mm, so that a defect just past a band of points is never shown as within it."""
    return math.ceil(size_mm * 10 - 10 * ROUNDING) / 10


def json_bytes(document: Document) -> bytes:
    return to_json(document) + b"\n"


def timestamp(unix_s: float | None) -> str | None:
    return None if unix_s is None else datetime.fromtimestamp(int(unix_s), timezone.utc).isoformat()


def grade_document(grade: Grade) -> Document:
    return vars(grade) | {"points_per_100": grade.points_per_100 and round(grade.points_per_100, 2)}


def patch_document(patch: Patch) -> Document:
    return dict(zip(Patch._fields, map(tenths, patch), strict=True))


def defect_document(defect: DefectRow, graded: GradedRoll) -> Document:
    patch = defect.patch
    return {
        "id": defect.id,
        "roll_id": defect.roll_id,
        **patch_document(patch),
        "length_mm": size_shown(length_mm(patch)),
        "width_mm": size_shown(width_mm(patch)),
        "kind": defect.known_kind,
        "note": defect.note,
        "standing": defect.standing,
        "points": graded.points(defect),
        "points_in_grade": graded.points_in_grade(defect),
        "score": round(defect.score, 3),
        "shape": defect.shape,
        "style": defect.style,
        "camera": defect.camera,
        "found_at": timestamp(defect.found_at),
        "mark": defect.mark,
        "called_false": bool(defect.called_false),
        "confirmed": bool(defect.confirmed),
        "mended": bool(defect.mended),
        "signed_off": bool(defect.signed_off),
        "kind_by_hand": defect.kind_by_hand,
        "points_by_hand": defect.points_by_hand,
        "added_by_hand": bool(defect.added_by_hand),
    }


def summary_document(graded: GradedRoll) -> Document:
    roll, rules = graded.roll, graded.rules
    return {
        "id": roll.id,
        "name": roll.name,
        "order_number": roll.order_number,
        "customer": roll.customer,
        "styles": graded.styles,
        "started_at": timestamp(roll.started_at),
        "ended_at": timestamp(roll.ended_at),
        "clock_was_set": bool(roll.clock_was_set),
        "length_mm": tenths(roll.length_mm),
        "unknown_length": bool(graded.unknown_lengths),
        "width_mm": tenths(roll.width_mm),
        "margin_mm": graded.margin_mm,
        "inspected_m2": round(graded.area.up_to_mm2(roll.length_mm) / 1e6, 4),
        "defect_count": len(graded.counted),
        "doubtful_count": len(graded.doubtful),
        "false_count": len(graded.called_false),
        "grade": grade_document(graded.grade),
        "reasons": graded.reasons,
        "sampled": graded.sheet.is_sampled,
        "rules": graded.settings.model_dump() | {"unit": rules.unit.symbol, "points_limit": rules.points_limit},
    }


def cut_plan_document(plan: CutPlan) -> Document:
    return {
        "shortest_piece": plan.shortest_piece,
        "points_limit": plan.points_limit,
        "kept_mm": tenths(plan.kept_mm),
        "why_nothing": plan.why_nothing,
        "pieces": [
            {
                "start_mm": tenths(piece.start_mm),
                "end_mm": tenths(piece.end_mm),
                "grade": grade_document(piece.grade),
            }
            for piece in plan.pieces
        ],
    }


def repeat_document(repeat: Repeat, lengths_mm: Mapping[str, float]) -> Document:
    return {
        "period_mm": tenths(repeat.period_mm),
        "source": source_of(repeat.period_mm, lengths_mm),
        **patch_document(repeat.patch),
        "defect_ids": list(repeat.defect_ids),
    }


def stop_document(stop: StopRow) -> Document:
    return stop._asdict() | {
        "position_mm": tenths(stop.position_mm),
        "trial": bool(stop.trial),
        "started_at": timestamp(stop.started_at),
        "ended_at": timestamp(stop.ended_at),
        "length_s": stop.ended_at and round(max(stop.ended_at - stop.started_at, 0.0), 1),
    }


def edit_document(edit: EditRow) -> Document:
    change = {"before": json.loads(edit.before), "after": json.loads(edit.after)}
    return {"defect_id": edit.defect_id, "field": edit.field, **change, "at": timestamp(edit.at)}


def report_document(
    graded: GradedRoll, plan: CutPlan, loom: str | None, repeat_lengths_mm: Mapping[str, float]
) -> Document:
    def without_ids(row: Any) -> Document:
        return dict(zip(row._fields[2:], row[2:], strict=True))

    return {
        "format_version": FORMAT_VERSION,
        "loom": loom,
        "roll": summary_document(graded),
        "cut_plan": cut_plan_document(plan),
        "style_runs": [without_ids(run) | {"trial": bool(run.trial)} for run in graded.style_runs],
        "not_inspected": [patch_document(gap) for gap in graded.gaps],
        "unknown_lengths": [{"start_mm": tenths(stretch.start_mm)} for stretch in graded.unknown_lengths],
        "inspector_faults": [
            without_ids(fault) | {"started_at": timestamp(fault.started_at), "ended_at": timestamp(fault.ended_at)}
            for fault in graded.faults
        ],
        "stops": [stop_document(stop) for stop in graded.stops],
        "repeats": [repeat_document(repeat, repeat_lengths_mm) for repeat in graded.repeats],
        "edits": [edit_document(edit) for edit in graded.edits],
        "defects": [defect_document(defect, graded) for defect in graded.defects],
    }
