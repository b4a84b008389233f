"""When to fire the marker: by the cloth's position, never by the time since a defect was seen."""

import math
from bisect import bisect_left, insort
from collections.abc import Hashable
from typing import Generic, TypeVar

from edge_inspector.roll.inspected_area import Patch

SAME_SPOT_MM = 4.0  # defects this close along the roll share one mark
LATEST_MM = 25.0  # a mark that would land further behind its defect is not made
_INTO_FAULT_MM = 10.0

Key = TypeVar("Key", bound=Hashable)


def mark_place_mm(defect: Patch) -> float:
    """The middle of a short defect, or just inside the head of a long one."""
    return min((defect.start_mm + defect.end_mm) / 2, defect.start_mm + _INTO_FAULT_MM)


class MarkSchedule(Generic[Key]):
    def __init__(self) -> None:
        self._waiting: dict[Key, float] = {}
        self._passed: dict[Key, float] = {}  # they get another chance if the cloth runs back
        self._inked_mm: list[float] = []

    def __len__(self) -> int:
        return len(self._waiting)

    def plan(self, key: Key, place_mm: float) -> None:
        """Add a mark, or move one that has not been made yet."""
        (self._passed if key in self._passed else self._waiting)[key] = place_mm

    def cancel(self, key: Key) -> None:
        self._waiting.pop(key, None)
        self._passed.pop(key, None)

    def cancel_all(self) -> list[Key]:
        """Those that were still to be made."""
        keys = list(self._waiting)
        self._waiting, self._passed = {}, {}
        return keys

    def note_ink(self, place_mm: float) -> None:
        insort(self._inked_mm, place_mm)

    def next_mm(self) -> float:
        return min(self._waiting.values(), default=math.inf)

    def advance(self, landing_mm: float, ready: bool) -> tuple[bool, list[Key], list[Key]]:
        """Given where ink fired now would land: whether to fire, the keys now marked, and the keys now missed."""
        for key in [key for key, place_mm in self._passed.items() if place_mm > landing_mm]:
            self._waiting[key] = self._passed.pop(key)
        fire, marked, missed = False, [], []
        for key, place_mm in sorted(self._waiting.items(), key=lambda item: item[1]):
            if place_mm > landing_mm:
                break
            if self._is_inked(place_mm):
                marked.append(key)
            elif landing_mm - place_mm > LATEST_MM:
                missed.append(key)
                self._passed[key] = place_mm
            elif fire or ready:
                if not fire and not self._is_inked(landing_mm):
                    fire = True
                    self.note_ink(landing_mm)
                marked.append(key)
            else:
                continue
            del self._waiting[key]
        return fire, marked, missed

    def forget_before(self, position_mm: float) -> None:
        del self._inked_mm[: bisect_left(self._inked_mm, position_mm)]
        self._passed = {key: place_mm for key, place_mm in self._passed.items() if place_mm >= position_mm}

    def _is_inked(self, place_mm: float) -> bool:
        index = bisect_left(self._inked_mm, place_mm - SAME_SPOT_MM)
        return index < len(self._inked_mm) and self._inked_mm[index] <= place_mm + SAME_SPOT_MM
