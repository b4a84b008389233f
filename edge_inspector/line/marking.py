"""The marker: it turns the schedule into pulses, and writes down what became of each mark."""

import math

from edge_inspector.hardware.switches import Output
from edge_inspector.line.defects import Defect, DefectLog
from edge_inspector.line.health import Health
from edge_inspector.line.status import Counters
from edge_inspector.line.travel import Travel
from edge_inspector.roll.marks import MarkSchedule, mark_place_mm
from edge_inspector.settings.wiring import MarkerSettings

_MISSED_FAULT_S = 10.0


class Marking:
    """Without an output, as in a trial, it plans nothing."""

    def __init__(
        self, marker: MarkerSettings | None, output: Output | None, log: DefectLog, health: Health, counters: Counters
    ) -> None:
        self.schedule: MarkSchedule[Defect] = MarkSchedule()
        self._marker, self._output = marker, output
        self._log, self._health, self._counters = log, health, counters
        self._rested_s = -math.inf
        for defect in log.defects.values():
            if defect.row["mark"] == "marked":
                self.schedule.note_ink(mark_place_mm(defect.track.core))
            elif defect.row["mark"] == "pending":
                self.schedule.plan(defect, mark_place_mm(defect.track.core))
        if output is None:
            self.drop_all("the marker was taken out of use")

    def plan(self, defect: Defect) -> None:
        if self._output and defect.serious and not defect.called_false and defect.row["mark"] != "marked":
            self.schedule.plan(defect, mark_place_mm(defect.track.core))
            if defect.row["mark"] == "none":
                self._log.update(defect, mark="pending")

    def cancel(self, defect: Defect) -> None:
        self.schedule.cancel(defect)
        if defect.row["mark"] == "pending":
            self._log.update(defect, mark="none")

    def drop_all(self, why: str) -> None:
        """Ink in the wrong place misleads, so marks whose place has become uncertain are given up."""
        self._miss(self.schedule.cancel_all(), why)

    def step(self, travel: Travel, now_s: float) -> float:
        """Fire if a mark is due. Returns the time until the next one is."""
        if self._marker is None or self._output is None or travel.trouble:
            return math.inf
        speed = travel.speed_mm_per_s()
        landing_mm = travel.at(now_s) + speed * self._marker.lead_s - self._marker.distance_mm
        fire, marked, missed = self.schedule.advance(landing_mm, ready=now_s >= self._rested_s)
        if fire:
            self._output.set(True, self._marker.on_s)
            self._rested_s = now_s + 1.5 * self._marker.on_s  # two pulses never run into one long one
            self._counters.marks += 1
        for defect in marked:
            self._log.note_mark(defect, "marked")
        self._miss(missed, "it had passed the marker")
        return (self.schedule.next_mm() - landing_mm) / speed if speed > 0 else math.inf

    def _miss(self, defects: list[Defect], why: str) -> None:
        for defect in defects:
            self._counters.missed_marks += 1
            self._log.note_mark(defect, "missed")
            self._health.report("marker", "", f"{self._log.describe(defect)} was not marked: {why}", _MISSED_FAULT_S)
