"""Rolls and defects as JSON-ready objects: one form for the API, the JSON report and MQTT."""

from datetime import datetime, timezone
from typing import Any

from edge_inspector.records.reports.graded_roll import CutPlan, GradedRoll
from edge_inspector.records.reports.reader import Defect
from edge_inspector.roll.grading import Grade
from edge_inspector.roll.inspected_area import Patch

Document = dict[str, Any]
FORMAT_VERSION = 1


def timestamp(unix_s: float | None) -> str | None:
    return None if unix_s is None else datetime.fromtimestamp(int(unix_s), timezone.utc).isoformat()


def grade_document(grade: Grade) -> Document:
    return vars(grade) | {"points_per_100": grade.points_per_100 and round(grade.points_per_100, 2)}


def patch_document(patch: Patch | Defect) -> Document:
    return {name: round(value, 1) for name, value in zip(Patch._fields, patch[:4], strict=True)}


def defect_document(defect: Defect, points: int) -> Document:
    return {
        "id": defect.id,
        "roll_id": defect.roll_id,
        **patch_document(defect),
        "points": points,
        "score": round(defect.score, 3),
        "shape": defect.shape,
        "style": defect.style,
        "camera": defect.camera,
        "found_at": timestamp(defect.found_at),
        "mark": defect.mark,
        "called_false": bool(defect.called_false),
    }


def summary_document(graded: GradedRoll) -> Document:
    roll, rules = graded.roll, graded.rules
    return {
        "id": roll.id,
        "name": roll.name,
        "styles": graded.styles,
        "started_at": timestamp(roll.started_at),
        "ended_at": timestamp(roll.ended_at),
        "length_mm": round(roll.length_mm, 1),
        "width_mm": round(roll.width_mm, 1),
        "inspected_m2": round(graded.area.up_to_mm2(roll.length_mm) / 1e6, 4),
        "defect_count": len(graded.counted),
        "false_count": len(graded.defects) - len(graded.counted),
        "grade": grade_document(graded.grade),
        "rules": graded.settings.model_dump() | {"unit": rules.unit.symbol, "points_limit": rules.points_limit},
    }


def cut_plan_document(plan: CutPlan) -> Document:
    return {
        "shortest_piece": plan.shortest_piece,
        "points_limit": plan.points_limit,
        "kept_mm": round(plan.kept_mm, 1),
        "pieces": [
            {
                "start_mm": round(piece.start_mm, 1),
                "end_mm": round(piece.end_mm, 1),
                "grade": grade_document(piece.grade),
            }
            for piece in plan.pieces
        ],
    }


def report_document(graded: GradedRoll, plan: CutPlan, loom: str | None) -> Document:
    return {
        "format_version": FORMAT_VERSION,
        "loom": loom,
        "roll": summary_document(graded),
        "cut_plan": cut_plan_document(plan),
        "style_runs": [run._asdict() | {"trial": bool(run.trial)} for run in graded.style_runs],
        "not_inspected": [patch_document(gap) for gap in graded.gaps],
        "inspector_faults": [
            fault._asdict() | {"started_at": timestamp(fault.started_at), "ended_at": timestamp(fault.ended_at)}
            for fault in graded.faults
        ],
        "defects": [defect_document(defect, graded.points(defect)) for defect in graded.defects],
    }
