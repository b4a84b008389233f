"""Where the ink landed, against where the faults are."""

from collections.abc import Sequence
from typing import NamedTuple

from edge_inspector.simulation.faults import PlantedFault

_BELONGS_WITHIN_MM = 30.0
_SHORT_MM = 20.0


class MarkScore(NamedTuple):
    errors_mm: dict[PlantedFault, float]  # of each marked fault's nearest mark
    missed: list[PlantedFault]
    stray_mm: list[float]  # marks on good cloth, and second marks on one fault


def mark_error_mm(fault: PlantedFault, mark_mm: float) -> float:
    """From the middle of a short fault. A long one is well marked anywhere on its first 20 mm."""
    if fault.length_mm <= _SHORT_MM:
        return abs(mark_mm - fault.along_mm)
    return max(fault.start_mm - mark_mm, mark_mm - fault.start_mm - _SHORT_MM, 0.0)


def score_marks(faults: Sequence[PlantedFault], marks_mm: Sequence[float]) -> MarkScore:
    errors_mm, missed, used = {}, [], set()
    for fault in faults:
        on_it = [mm for mm in marks_mm if abs(mm - fault.along_mm) <= fault.length_mm / 2 + _BELONGS_WITHIN_MM]
        if on_it:
            errors_mm[fault], nearest_mm = min((mark_error_mm(fault, mark_mm), mark_mm) for mark_mm in on_it)
            used.add(nearest_mm)
        else:
            missed.append(fault)
    stray_mm = list(marks_mm)
    for mark_mm in used:
        stray_mm.remove(mark_mm)
    return MarkScore(errors_mm, missed, stray_mm)
