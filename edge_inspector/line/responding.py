"""What happens once a fault in the cloth is certain: record, then announce, alarm and stop; and mark."""

import logging
from collections import deque

from edge_inspector.line.defects import Defect, DefectLog
from edge_inspector.line.journal import Journal
from edge_inspector.line.marking import Marking
from edge_inspector.line.signals import Signals
from edge_inspector.line.status import Counters
from edge_inspector.roll.stop_rules import StopRules
from edge_inspector.roll.tracking import Sighting
from edge_inspector.settings.inspection import StopSettings

log = logging.getLogger(__name__)


class Responder:
    def __init__(
        self,
        stop: StopSettings,
        journal: Journal,
        defects: DefectLog,
        marking: Marking,
        signals: Signals,
        counters: Counters,
    ) -> None:
        self.alarm_delay_s: float | None = None
        self._rules = StopRules(stop.running_length_mm, stop.defects, stop.within_mm)
        self._journal, self._defects, self._marking = journal, defects, marking
        self._signals, self._counters = signals, counters
        # Each holds a ticket, a defect, whether it is new, whether it alarms, and why it stops the loom.
        self._unannounced: deque[tuple[int, Defect, bool, bool, str | None]] = deque()
        for defect in defects.defects.values():
            self._rules.excuse(defect.id, defect.track.patch)

    @property
    def is_idle(self) -> bool:
        return not self._unannounced

    def take(self, sightings: list[Sighting], mark_level: float) -> None:
        for defect, is_new in self._defects.add(sightings):
            alarms = not defect.serious and defect.track.score >= mark_level
            defect.serious |= alarms
            self._marking.plan(defect)
            counts = defect.serious and not defect.called_false
            stops = self._rules.check(defect.id, defect.track.patch) if counts else None
            if is_new or (alarms and counts) or stops:
                self._unannounced.append((self._journal.sync_soon(), defect, is_new, alarms and counts, stops))

    def announce(self, now_s: float) -> None:
        """Make known the defects that are on storage. If storage has failed, they do not wait for it."""
        while self._unannounced:
            is_saved = self._unannounced[0][0] <= self._journal.synced_ticket
            if not is_saved and not self._journal.trouble:
                return
            _, defect, is_new, alarms, stops = self._unannounced.popleft()
            place = self._defects.describe(defect)
            if alarms:
                self._signals.raise_alarm(place)
                self.alarm_delay_s = now_s - defect.seen_s if is_new else self.alarm_delay_s
            if stops:
                self._signals.stop_loom(stops)
            if alarms or stops:
                self._journal.sync_soon()
            if is_new:
                self._counters.defects += 1
                track, unsaved = defect.track, "" if is_saved else " (not yet saved)"
                log.info("%s: %s, score %.2f%s", place, track.shape, track.score, unsaved)

    def set_false(self, defect_id: int, called_false: bool) -> None:
        for defect in self._defects.defects.values():
            if defect.id == defect_id:
                defect.called_false = called_false
                self._rules.excuse(defect.id, defect.track.patch)
                if called_false:
                    self._marking.cancel(defect)
                else:
                    self._marking.plan(defect)

    def forget_before(self, place_mm: float) -> None:
        self._marking.schedule.forget_before(place_mm)
        for defect in self._defects.forget_before(place_mm):
            self._rules.forget(defect.id)
