"""A roll's grade and cut plan as lines of text."""

from collections.abc import Mapping

from edge_inspector.records.reader import Reader
from edge_inspector.reports import wording
from edge_inspector.reports.graded_roll import CutPlan, GradedRoll
from edge_inspector.reports.readings import describe_readings
from edge_inspector.roll.grading import Grade, Unit

_LONGEST_LIST = 20


def describe_roll(graded: GradedRoll) -> str:
    roll, unit = graded.roll, graded.rules.unit
    return (
        f"id {roll.id}, {roll.name!r}{'' if roll.ended_at else ' (on the loom)'}: "
        f"{roll.length_mm / unit.length_mm:.1f} {unit.symbol}, defects {len(graded.counted)}, "
        f"{f'doubtful {len(graded.doubtful)}, ' if graded.doubtful else ''}"
        f"{f'margin {graded.margin_mm:g} mm, ' if graded.margin_mm else ''}"
        f"{_describe_grade(graded.grade, unit, graded.rules.points_limit)}"
    )


def describe_report(reader: Reader, graded: GradedRoll, plan: CutPlan, repeat_lengths_mm: Mapping[str, float]) -> str:
    roll = graded.roll
    facts = {"Order": roll.order_number, "Customer": roll.customer, "Kinds": wording.kinds_by_count(graded)}
    lists = {
        "Repeats": [wording.describe_repeat(graded, repeat, repeat_lengths_mm) for repeat in graded.repeats],
        "Stops": [
            f"At {wording.along(graded, stop.position_mm)}, {wording.stop_length(stop)}: {stop.message}"
            for stop in graded.stops
        ],
        "Changed by hand": [
            f"{f'Defect {edit.defect_id}' if edit.defect_id else 'Roll'}: {wording.describe_edit(edit)}"
            for edit in graded.edits
        ],
    }
    lines = [
        describe_roll(graded),
        *(f"  {note}" for note in wording.why_not_a_pass(graded) + wording.cautions(graded)),
    ]
    lines += [f"{name}: {fact}" for name, fact in facts.items() if fact]
    lines += _describe_plan(graded, plan)
    construction = describe_readings(reader, roll.id).values()
    lines.append("Construction:" if construction else f"Construction: {wording.why_no_readings(graded)}")
    lines += [f"  {one}" for one in construction]
    for title, items in lists.items():
        if items:
            lines += [f"{title}: {len(items)}", *(f"  {item}" for item in items[:_LONGEST_LIST])]
        if items[_LONGEST_LIST:]:
            lines.append(f"  and {len(items) - _LONGEST_LIST} more, which --out lists")
    return "\n".join(map(wording.printable, lines))


def _describe_plan(graded: GradedRoll, plan: CutPlan) -> list[str]:
    unit = graded.rules.unit
    kept = f"{plan.kept_mm / unit.length_mm:.1f} {unit.symbol}"
    lines = [f"Pieces of {plan.shortest_piece:g} {unit.symbol} or more keep {kept}"]
    for piece in plan.pieces:
        span = f"{piece.start_mm / unit.length_mm:.1f} to {piece.end_mm / unit.length_mm:.1f} {unit.symbol}"
        lines.append(f"  {span}: {_describe_grade(piece.grade, unit, plan.points_limit)}")
    if why := wording.why_nothing_is_kept(graded, plan):
        lines.append(f"  {why}")
    return lines


def _describe_grade(grade: Grade, unit: Unit, limit: float) -> str:
    seen = "unknown length" if grade.coverage_percent is None else f"{grade.coverage_percent:g}% inspected"
    if grade.points_per_100 is None:
        return f"{seen}: {grade.verdict}" if grade.coverage_percent is None else grade.verdict
    rate = f"{grade.points_per_100:.2f} points per 100 sq {unit.symbol} (limit {limit:g})"
    return f"{rate}, {seen}: {grade.verdict}"
