"""The cloth's construction, on the line: measured in the detector's thread, and made into sightings in the loop's."""

import math
import threading
from typing import Any

from edge_inspector.construction.gauge import Event, Reading, Stretch
from edge_inspector.construction.watch import ConstructionWatch
from edge_inspector.detection.results import Inspection
from edge_inspector.line.api import StyleStatus
from edge_inspector.line.camera import Shot
from edge_inspector.records.rows import ReadingRow
from edge_inspector.records.writer import Writer
from edge_inspector.roll.coverage import Coverage
from edge_inspector.roll.kinds import CONSTRUCTION_KINDS
from edge_inspector.roll.patches import Patch, between, length_mm, touches
from edge_inspector.roll.tracking import Sighting


class Construction:
    """Of one style. Cloth that may be only the lamp's doing is a doubtful defect, which a person's call settles."""

    def __init__(self, watch: ConstructionWatch) -> None:
        self._watch = watch
        self._lock = threading.Lock()
        self._open: dict[int, Stretch] = {}
        self._from_mm: float | None = None  # rolls that had ended were held to other figures

    def measure(self, shot: Shot, inspection: Inspection) -> list[Event]:
        with self._lock:
            return self._watch.see(shot.camera, shot.image, inspection, inspection.edges, shot.view.start_mm)

    def answer(self, patch: Patch, is_lamp: bool) -> list[Event]:
        """For the stretches in doubt that are still open there."""
        doubts = [one.number for one in self._open.values() if one.doubt and touches(patch, Patch(*one.place))]
        with self._lock:
            return [event for number in doubts for event in self._watch.answer(number, is_lamp)]

    def take(self, events: list[Event], style: StyleStatus, coverage: Coverage[Any], writer: Writer) -> list[Sighting]:
        """Stores the readings, and gives what each stretch has grown by."""
        sightings = []
        self._from_mm = coverage.roll.origin_mm if self._from_mm is None else self._from_mm
        for event in events:
            if isinstance(event, Reading):
                roll = coverage.roll_at(event.along_mm)
                figures = max(event.along_mm - roll.origin_mm, 0.0), event.value, event.low, event.high
                writer.put(ReadingRow(writer.new_id(ReadingRow), roll.id, event.quantity, event.camera, *figures))
            elif event.ended:
                self._open.pop(event.number, None)
            else:
                before = self._open.get(event.number)
                is_growth = before is not None and before.place.start_mm <= event.place.start_mm
                from_mm = max(before.place.end_mm - 1, self._from_mm) if before and is_growth else self._from_mm
                if length_mm(patch := between(Patch(*event.place), from_mm, math.inf)) > 0:
                    sightings.append(_sighting(event, patch, style))
                self._open[event.number] = event
        if events and self._lock.acquire(blocking=False):  # the loop never waits for the detector
            saved = self._watch.saved()
            self._lock.release()
            writer.remember(f"construction {style.bundle_sha256}", saved)
        return sightings


def _sighting(stretch: Stretch, patch: Patch, style: StyleStatus) -> Sighting:
    """At the edge of its tolerance it scores the mark level."""
    excess = abs(2 * stretch.worst - stretch.low - stretch.high) / (stretch.high - stretch.low)
    return Sighting(
        patch,
        style.mark_level * max(excess, 1.0),
        "area",
        "doubtful" if stretch.doubt else "sure",
        kind=stretch.quantity if stretch.quantity in CONSTRUCTION_KINDS else "shade",
        style=style.name,
        camera=stretch.camera,
        note=stretch.message,
    )
