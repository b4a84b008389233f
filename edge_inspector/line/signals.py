"""The lamp, the buzzer, the stop relay and the healthy output."""

import logging

from edge_inspector.hardware.switches import Output
from edge_inspector.line.roll_record import RollRecord
from edge_inspector.line.status import Counters
from edge_inspector.settings.schema import Settings

log = logging.getLogger(__name__)

_HEALTHY_FOR_S = 2.0  # it drops by itself unless the loop comes round to renew it


class Signals:
    """An alarm and a stop hold until they are acknowledged, through a restart too."""

    def __init__(self, settings: Settings, outputs: dict[str, Output], roll: RollRecord, counters: Counters) -> None:
        self._outputs = outputs
        self._roll = roll
        self._counters = counters
        self._buzz_s = settings.outputs.buzzer.longest_on_s if settings.outputs.buzzer else 0.0
        self._trial = settings.trial
        self.alarm: str | None
        self.stop: str | None
        self.alarm, self.stop = roll.recall("latches", (None, None))

    def raise_alarm(self, reason: str) -> None:
        self._counters.alarms += 1
        self._latch(reason, self.stop)
        self._set("lamp", True)
        self.buzz()

    def stop_loom(self, reason: str) -> None:
        if self.stop is None:
            log.warning("%s the loom: %s", "would stop" if self._trial else "stopping", reason)
            self._counters.stops += 1
            self._latch(self.alarm or reason, reason)
            self._set("stop", True)
            self.buzz()

    def acknowledge(self) -> None:
        self._latch(None, None)
        self._set("buzzer", False)

    def buzz(self) -> None:
        buzzer = self._outputs.get("buzzer")
        if buzzer and not buzzer.is_on:  # sounding it anew would stretch its longest on-time
            buzzer.set(True, self._buzz_s)

    def show(self, now_s: float, has_fault: bool, is_inspecting: bool) -> None:
        """The lamp is steady for an alarm, and blinks for a fault."""
        self._set("lamp", now_s % 1 < 0.5 if has_fault else self.alarm is not None)
        self._set("stop", self.stop is not None)
        if healthy := self._outputs.get("healthy"):
            healthy.set(is_inspecting and not has_fault, _HEALTHY_FOR_S)
        if not has_fault and self.alarm is None:
            self._set("buzzer", False)

    def _latch(self, alarm: str | None, stop: str | None) -> None:
        self.alarm, self.stop = alarm, stop
        self._roll.remember("latches", [alarm, stop])

    def _set(self, name: str, on: bool) -> None:
        if output := self._outputs.get(name):
            output.set(on)
