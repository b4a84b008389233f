"""The lamp, the buzzer, the stop relay, the marker and the healthy output; and the alarms that wait on them."""

import logging
import math
from collections.abc import Callable, Iterable
from dataclasses import replace

from edge_inspector.hardware.switches import Output
from edge_inspector.line.api import Alarm, Counters, Fault, Refused
from edge_inspector.records.rows import DefectRow
from edge_inspector.records.writer import Writer
from edge_inspector.roll.defects import Alarmed
from edge_inspector.roll.grading import METRE, YARD
from edge_inspector.roll.kinds import USUAL_CAUSES
from edge_inspector.settings.inspection import FaultKind
from edge_inspector.settings.schema import Settings

log = logging.getLogger(__name__)

# Only running cloth can show these to be cured, or be taught from. Acknowledge lets the loom run on for a length, or
# for a time if nothing measures it, and it stops again if the fault is still there.
CURED_BY_RUNNING: tuple[FaultKind, ...] = ("travel", "no_cloth", "wrong_style", "no_style", "unfit_style")
RUN_ON_MM, RUN_ON_S = 500.0, 30.0
_HEALTHY_FOR_S = 2.0  # it drops by itself unless the loop comes round to renew it
_SEEN_AFTER_S = 1.0  # a button pressed sooner than this after a stop was meant for something else
_MOST_ALARMS = 100


def place_of(defect: DefectRow, settings: Settings) -> str:
    """In the unit that the console and the reports use."""
    unit = YARD if settings.grading.unit == "yards" else METRE
    return f"defect {defect.id} at {defect.start_mm / unit.length_mm:.3f} {unit.symbol}, {defect.left_mm:.0f} mm across"


def alarm_for(event: Alarmed, defect: DefectRow, settings: Settings) -> Alarm:
    """It has no id yet."""
    place, kind, length_mm = place_of(defect, settings), defect.kind, event.length_mm or 0.0
    source = f" That is the length of {event.source}." if event.source else ""
    message = {
        "defect": f"{place}: {defect.note or kind}. {USUAL_CAUSES[kind]}",
        "shade_or_lamp": f"{place}: {defect.note}. Confirm it if it is the cloth, or dismiss it if it is the lamp.",
        "repeat": f"{place}: {kind}, repeating every {length_mm:.0f} mm.{source}",
        "running": f"a running defect is {length_mm:.0f} mm long: {place}. {USUAL_CAUSES[kind]}",
        "too_many": f"{settings.stop.defects} defects within {length_mm:g} mm",
    }[event.cause]
    where = defect.id, defect.roll_id, defect.start_mm, defect.left_mm
    return Alarm(0, event.cause, message, event.stops, kind, *where, event.length_mm, event.source)


class Outputs:
    """Alarms hold until they are acknowledged, through a restart too. `on_stop` gets a stop, and None at its end."""

    def __init__(
        self,
        settings: Settings,
        switches: dict[str, Output],
        writer: Writer,
        counters: Counters,
        on_stop: Callable[[Alarm | None], None],
    ) -> None:
        self._settings, self._switches, self._writer = settings, switches, writer
        self._counters, self._on_stop = counters, on_stop
        kept = writer.recall("alarms", {"trial": False, "last_id": 0, "waiting": []})
        self._last_id: int = kept["last_id"]
        was_only_a_trial = kept["trial"] and not settings.trial
        self.alarms: tuple[Alarm, ...] = ()
        self._keep(() if was_only_a_trial else (Alarm(**alarm) for alarm in kept["waiting"]))
        if not self.is_stopping:
            on_stop(None)
        self._newest_stop = 0, -math.inf  # the first stop of the last second or so, and its time
        self._released: dict[FaultKind, tuple[float, float] | None] = {}  # where and when the loom began to run on
        self._marker_rested_s = -math.inf

    @property
    def is_stopping(self) -> bool:
        return any(alarm.stops for alarm in self.alarms)

    def raise_alarm(self, alarm: Alarm, now_s: float) -> None:
        """It is given its id here."""
        self._last_id += 1
        alarm, waiting = replace(alarm, id=self._last_id), list(self.alarms)
        if alarm.stops:
            log.warning("%s the loom: %s", "would stop" if self._settings.trial else "stopping", alarm.message)
            first_id, first_s = self._newest_stop
            self._newest_stop = first_id if now_s - first_s < _SEEN_AFTER_S else alarm.id, now_s
            if not self.is_stopping:
                self._counters.stops += 1
                self._on_stop(alarm)
        self._counters.alarms += alarm.cause in ("defect", "repeat", "shade_or_lamp")
        if len(waiting) >= _MOST_ALARMS:
            waiting.remove(next((one for one in waiting if not one.stops), waiting[-1]))
        self._keep([*waiting, alarm])
        self._set("lamp", True)
        self._set("stop", self.is_stopping)
        self.buzz()

    def stop_for(self, faults: list[Fault], position_mm: float, now_s: float, is_lost: bool, is_learning: bool) -> None:
        """Stop the loom for those of these faults that the config lists."""
        stopping = {fault.kind: fault for fault in faults if fault.kind in self._settings.stop.on_faults}
        for kind, since in list(self._released.items()):
            from_mm, from_s = (position_mm, now_s) if since is None or (is_learning and "style" in kind) else since
            self._released[kind] = from_mm, from_s if is_lost else now_s
            if kind not in stopping or abs(position_mm - from_mm) > RUN_ON_MM or now_s - from_s > RUN_ON_S:
                del self._released[kind]
        for kind, fault in stopping.items():
            if kind not in self._released and not any(one.cause == "fault" and one.kind == kind for one in self.alarms):
                self.raise_alarm(Alarm(0, "fault", fault.message, stops=True, kind=kind), now_s)

    def holding(self, lasting: list[Fault]) -> list[Fault]:
        """The faults that must be cured before the loom may run."""
        return [
            one for one in lasting if one.kind in self._settings.stop.on_faults and one.kind not in CURED_BY_RUNNING
        ]

    def seen_up_to(self, now_s: float) -> int:
        """The newest alarm that someone who presses the button now can have noticed."""
        first_id, newest_s = self._newest_stop
        return first_id - 1 if now_s - newest_s < _SEEN_AFTER_S else self._last_id

    def acknowledge(self, up_to: int | None, lasting: list[Fault]) -> None:
        """Raises `Refused` if a stop must hold. The alarms that stop nothing have ended even so."""
        named = [alarm for alarm in self.alarms if up_to is None or alarm.id <= up_to]
        holding = self.holding(lasting) if any(alarm.stops for alarm in named) else []
        ended = [alarm for alarm in named if not (holding and alarm.stops)]
        was_stopping = self.is_stopping
        self._keep(alarm for alarm in self.alarms if alarm not in ended)
        self._released |= {kind: None for kind in CURED_BY_RUNNING if any(alarm.kind == kind for alarm in ended)}
        if was_stopping and not self.is_stopping:
            self._on_stop(None)
            self._set("stop", False)
        if all(alarm in named for alarm in self.alarms):
            self._set("buzzer", False)
        if holding:
            fault = holding[0]
            message = f"the loom stays stopped, because {fault.message}. {fault.advice}"
            raise Refused(message, "stop_held", {"kind": fault.kind, "camera": fault.camera})

    def buzz(self) -> None:
        buzzer, wire = self._switches.get("buzzer"), self._settings.outputs.buzzer
        if buzzer and wire and not buzzer.is_on:  # sounding it anew would stretch its longest on-time
            buzzer.set(True, wire.longest_on_s)

    def is_marker_ready(self, now_s: float) -> bool:
        return now_s >= self._marker_rested_s

    def fire_marker(self, now_s: float) -> None:
        assert self._settings.outputs.marker is not None
        on_s = self._settings.outputs.marker.on_s
        self._switches["marker"].set(True, on_s)
        self._marker_rested_s = now_s + 1.5 * on_s  # two pulses never run into one long one
        self._counters.marks += 1

    def show(self, now_s: float, has_fault: bool, is_inspecting: bool) -> None:
        """The lamp is steady for an alarm, and blinks for a fault."""
        self._set("lamp", now_s % 1 < 0.5 if has_fault else bool(self.alarms))
        self._set("stop", self.is_stopping)
        if healthy := self._switches.get("healthy"):
            healthy.set(is_inspecting and not has_fault, _HEALTHY_FOR_S)
        if not has_fault and not self.alarms:
            self._set("buzzer", False)

    def let_go(self) -> None:
        """The outputs are at their safe levels. Alarms that are still raised are only kept for the next start."""
        self._switches = {}

    def _keep(self, alarms: Iterable[Alarm]) -> None:
        self.alarms = tuple(alarms)
        waiting = [vars(alarm) for alarm in self.alarms]
        self._writer.remember("alarms", {"trial": self._settings.trial, "last_id": self._last_id, "waiting": waiting})

    def _set(self, name: str, on: bool) -> None:
        if output := self._switches.get(name):
            output.set(on)
