"""Where the ink landed, against where the defects are."""

from collections.abc import Sequence
from typing import NamedTuple

from edge_inspector.simulation.defects import PlantedDefect

_BELONGS_WITHIN_MM = 30.0
_SHORT_MM = 20.0


class MarkScore(NamedTuple):
    errors_mm: dict[PlantedDefect, float]  # of each marked defect's nearest mark
    missed: list[PlantedDefect]
    stray_mm: list[float]  # marks on good cloth, and second marks on one defect


def mark_error_mm(defect: PlantedDefect, mark_mm: float) -> float:
    """From the middle of a short defect. A long one is well marked anywhere on its first 20 mm."""
    if defect.length_mm <= _SHORT_MM:
        return abs(mark_mm - defect.along_mm)
    return max(defect.start_mm - mark_mm, mark_mm - defect.start_mm - _SHORT_MM, 0.0)


def score_marks(defects: Sequence[PlantedDefect], marks_mm: Sequence[float]) -> MarkScore:
    errors_mm, missed, used = {}, [], set()
    for defect in defects:
        on_it = [mm for mm in marks_mm if abs(mm - defect.along_mm) <= defect.length_mm / 2 + _BELONGS_WITHIN_MM]
        if on_it:
            errors_mm[defect], nearest_mm = min((mark_error_mm(defect, mark_mm), mark_mm) for mark_mm in on_it)
            used.add(nearest_mm)
        else:
            missed.append(defect)
    stray_mm = list(marks_mm)
    for mark_mm in used:
        stray_mm.remove(mark_mm)
    return MarkScore(errors_mm, missed, stray_mm)
