"""What a report says about a roll, in the same words on the page, in the terminal and in the CSV."""

import json
from collections import Counter
from collections.abc import Mapping
from datetime import datetime

from edge_inspector.records.rows import EditRow, StopRow
from edge_inspector.reports.graded_roll import CutPlan, GradedRoll
from edge_inspector.roll.kinds import CONSTRUCTION_KINDS
from edge_inspector.roll.repeats import Repeat, source_of

CLOCK_NOT_SET = "The inspector's clock had not been set, so dates and times may be wrong."
_SWITCHES = {  # what it means to set each, and to clear it
    "called_false": ("Called false", "No longer called false"),
    "confirmed": ("Confirmed", "No longer confirmed"),
    "mended": ("Mended", "No longer mended"),
    "signed_off": ("Its cause was signed off", "No longer signed off"),
    "added_by_hand": ("Added by hand", "Removed"),
}
_VALUES = {  # each one's name, and what it means to have none
    "kind_by_hand": ("Kind", "the inspector's"),
    "points_by_hand": ("Points", "the rules'"),
    "name": ("Name", "none"),
    "order_number": ("Order", "none"),
    "customer": ("Customer", "none"),
}


def along(graded: GradedRoll, position_mm: float) -> str:
    unit = graded.rules.unit
    return f"{position_mm / unit.length_mm:.2f} {unit.symbol}"


def when(unix_s: float) -> str:
    return datetime.fromtimestamp(unix_s).astimezone().strftime("%Y-%m-%d %H:%M %Z")


def duration(length_s: float) -> str:
    minutes = round(length_s / 60)
    if length_s < 59.5:
        return f"{length_s:.0f} s"
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h {minutes % 60:02} min"


def printable(text: str) -> str:
    """For a terminal, which would obey a control character."""
    return "".join(letter if letter >= " " and not "\x7f" <= letter < "\xa0" else " " for letter in text)


def why_not_a_pass(graded: GradedRoll) -> list[str]:
    rules, grade = graded.rules, graded.grade
    kinds = dict.fromkeys(one.known_kind for one in graded.counted if one.points_by_hand is None)
    strayed = ", ".join(kind for kind in kinds if kind in CONSTRUCTION_KINDS)
    seen = (
        "Not all of the cloth" if grade.coverage_percent is None else f"Only {grade.coverage_percent:g}% of the cloth"
    )
    reasons = {
        "points": f"The points are over the limit of {rules.points_limit:g} per 100 sq {rules.unit.symbol}.",
        "specification": f"Cloth is outside its tolerance: {strayed}.",
        "unknown_length": "An unknown length of cloth passed without being measured or inspected.",
        "coverage": f"{'None of the cloth' if grade.points_per_100 is None else seen} was inspected, "
        f"and a pass needs {rules.least_coverage_percent:g}%.",
        "doubt": "Either the cloth's shade or the lamp changed, and nobody has yet said which.",
    }
    return [reasons[reason] for reason in graded.reasons]


def cautions(graded: GradedRoll) -> list[str]:
    """What the reader must know to use the figures, whatever the verdict."""
    notes = []
    if graded.unknown_lengths:
        first = along(graded, min(stretch.start_mm for stretch in graded.unknown_lengths))
        notes.append(f"Positions after {first} are not to be trusted: an unknown length lies there.")
    if graded.doubtful:
        notes.append(f"Doubtful defects: {len(graded.doubtful)}. They are not graded unless a person confirms them.")
    if graded.sheet.is_sampled and graded.grade.coverage_percent != 100:
        notes.append("This is a sampled grade: the points count against the cloth that was inspected.")
    if graded.margin_mm:
        notes.append(f"The outer {graded.margin_mm:g} mm at each edge is not scored.")
    if graded.has_lost_readings:
        notes.append("Old readings of construction are no longer kept. What was outside its tolerance is still listed.")
    if not graded.roll.clock_was_set:
        notes.append(CLOCK_NOT_SET)
    return notes


def why_no_readings(graded: GradedRoll) -> str:
    return "no readings are kept" if graded.has_lost_readings else "not measured"


def why_nothing_is_kept(graded: GradedRoll, plan: CutPlan) -> str | None:
    piece = f"{plan.shortest_piece:g} {graded.rules.unit.symbol}"
    within = "the points limit and its tolerances" if "specification" in graded.reasons else "the points limit"
    causes = {
        "too_short": f"the roll is shorter than {piece}",
        "unknown_length": f"an unknown length lies in the first {piece}, and no cut can be placed past it",
        "not_inspected": f"no stretch of {piece} was inspected from end to end",
        "too_many_points": f"no stretch of {piece} is within {within}",
    }
    if plan.why_nothing == "not_inspected" and "doubt" in graded.reasons:
        return f"Nothing is kept: {causes['not_inspected']} and is free of doubt."
    return plan.why_nothing and f"Nothing is kept: {causes[plan.why_nothing]}."


def describe_edit(edit: EditRow) -> str:
    before, after = json.loads(edit.before), json.loads(edit.after)
    if edit.field in _SWITCHES:
        return _SWITCHES[edit.field][not after]
    if edit.field == "rules":
        old, new = json.loads(before or "{}"), json.loads(after)
        changes = (f"{key} from {_rule(old.get(key))} to {_rule(new[key])}" for key in new if old.get(key) != new[key])
        return f"Regraded: {', '.join(changes) or 'the rules are the same'}".replace("_", " ")
    name, unset = _VALUES.get(edit.field, (edit.field.replace("_", " ").capitalize(), "none"))
    if before in (None, ""):
        return f"{name} set to {after}"
    return f"{name} changed from {before} to {unset if after in (None, '') else after}"


def describe_repeat(graded: GradedRoll, repeat: Repeat, lengths_mm: Mapping[str, float]) -> str:
    source, patch = source_of(repeat.period_mm, lengths_mm), repeat.patch
    return (
        f"Every {repeat.period_mm:.0f} mm{f' (the length of: {source})' if source else ''}: "
        f"{len(repeat.defect_ids)} defects from {along(graded, patch.start_mm)} to {along(graded, patch.end_mm)}, "
        f"{patch.left_mm:.0f} mm from the left"
    )


def stop_length(stop: StopRow) -> str:
    if stop.trial:
        return "trial: not stopped"
    return "still stopped" if stop.ended_at is None else duration(max(stop.ended_at - stop.started_at, 0))


def kinds_by_count(graded: GradedRoll) -> str:
    counts = Counter(defect.known_kind for defect in graded.counted)
    return ", ".join(f"{kind} {count}" for kind, count in counts.most_common())


def _rule(value: object) -> str:
    if isinstance(value, list):
        return " and ".join(map(str, value))
    return "not set" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
