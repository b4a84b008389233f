"""When defects are bad enough to stop the loom."""

from edge_inspector.roll.inspected_area import Patch
from edge_inspector.roll.patches import length_mm


class StopRules:
    """After a rule has tripped, it takes as much again to trip it anew, so the loom can be restarted."""

    def __init__(self, running_length_mm: float | None, most_defects: int | None, within_mm: float) -> None:
        self._running_length_mm = running_length_mm
        self._most_defects = most_defects
        self._within_mm = within_mm
        self._excused_mm: dict[int, float] = {}  # of each defect's length
        self._places_mm: dict[int, float] = {}

    def check(self, defect_id: int, patch: Patch) -> str | None:
        """Why to stop, now that this defect has been found or has grown."""
        if defect_id not in self._excused_mm:
            self._excused_mm[defect_id] = 0.0
            self._places_mm[defect_id] = patch.start_mm
            if reason := self._check_density(patch.start_mm):
                return reason
        if self._running_length_mm and length_mm(patch) - self._excused_mm[defect_id] > self._running_length_mm:
            self._excused_mm[defect_id] = length_mm(patch)
            return f"a running fault is {length_mm(patch):.0f} mm long"
        return None

    def excuse(self, defect_id: int, patch: Patch) -> None:
        """Count only what this defect grows from now on."""
        self._excused_mm[defect_id] = length_mm(patch)
        self._places_mm.pop(defect_id, None)

    def forget(self, defect_id: int) -> None:
        self._excused_mm.pop(defect_id, None)
        self._places_mm.pop(defect_id, None)

    def _check_density(self, newest_mm: float) -> str | None:
        if self._most_defects is None:
            return None
        near = sorted(place for place in self._places_mm.values() if abs(place - newest_mm) <= self._within_mm)
        if any(
            last - first <= self._within_mm for first, last in zip(near, near[self._most_defects - 1 :], strict=False)
        ):
            self._places_mm.clear()
            return f"{self._most_defects} defects within {self._within_mm:g} mm"
        return None
