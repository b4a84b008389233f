"""A roll's grade and cut plan as lines of text."""

from edge_inspector.reports.graded_roll import CutPlan, GradedRoll
from edge_inspector.roll.grading import Grade, Unit


def describe_roll(graded: GradedRoll) -> str:
    roll, unit = graded.roll, graded.rules.unit
    return (
        f"id {roll.id}, {roll.name!r}{'' if roll.ended_at else ' (on the loom)'}: "
        f"{roll.length_mm / unit.length_mm:.1f} {unit.symbol}, defects {len(graded.counted)}, "
        f"{f'doubtful {len(graded.doubtful)}, ' if graded.doubtful else ''}"
        f"{f'margin {graded.margin_mm:g} mm, ' if graded.margin_mm else ''}"
        f"{_describe_grade(graded.grade, unit, graded.rules.points_limit)}"
    )


def describe_plan(graded: GradedRoll, plan: CutPlan) -> str:
    unit = graded.rules.unit
    kept = f"{plan.kept_mm / unit.length_mm:.1f} {unit.symbol}"
    lines = [f"Pieces of {plan.shortest_piece:g} {unit.symbol} or more keep {kept}"]
    for piece in plan.pieces:
        span = f"{piece.start_mm / unit.length_mm:.1f} to {piece.end_mm / unit.length_mm:.1f} {unit.symbol}"
        lines.append(f"  {span}: {_describe_grade(piece.grade, unit, plan.points_limit)}")
    return "\n".join(lines)


def _describe_grade(grade: Grade, unit: Unit, limit: float) -> str:
    seen = "unknown length" if grade.coverage_percent is None else f"{grade.coverage_percent:g}% inspected"
    if grade.points_per_100 is None:
        return f"{seen}: {grade.verdict}" if grade.coverage_percent is None else grade.verdict
    rate = f"{grade.points_per_100:.2f} points per 100 sq {unit.symbol} (limit {limit:g})"
    return f"{rate}, {seen}: {grade.verdict}"
