"""One turn of the loop. It never waits on a camera, the detector or the disk: each has its own thread."""

import logging
import math
from contextlib import ExitStack
from dataclasses import replace

from edge_inspector.hardware.devices import Devices
from edge_inspector.line.defects import DefectLog
from edge_inspector.line.health import Health
from edge_inspector.line.inspecting import InspectionQueue, Job, Result
from edge_inspector.line.journal import Journal
from edge_inspector.line.lookout import Lookout
from edge_inspector.line.marking import Marking
from edge_inspector.line.recording import Recording
from edge_inspector.line.responding import Responder
from edge_inspector.line.resuming import park, place_cloth
from edge_inspector.line.roll_record import RollRecord
from edge_inspector.line.sensors import TICK_S, Sensors
from edge_inspector.line.shot import Shot
from edge_inspector.line.signals import Signals
from edge_inspector.line.status import Counters, Fault
from edge_inspector.line.style import Style
from edge_inspector.records.store import Store
from edge_inspector.roll.second_look import Settled
from edge_inspector.roll.tracking import MEMORY_MM
from edge_inspector.settings.schema import Settings

log = logging.getLogger(__name__)

STANDING_MM_PER_S = 0.3
_LOOM_PACE_MM_PER_S = 20.0  # faster cloth is out of view before a restart is over
_ROUNDS_EVERY_S = 0.1
_QUIET_BEFORE_MARK_S = 0.01, 0.05  # at least and at most; in between, as long as a turn has lately taken
_BEHIND_FAULT_S = 3.0


class Loop:
    """Not thread-safe: `Line` guards it. What it opens, it leaves on `cleanup`."""

    def __init__(self, settings: Settings, devices: Devices, cleanup: ExitStack) -> None:
        self.settings, self.clock = settings, devices.clock
        self.style: Style | None = None
        self.no_style = "no style is loaded"
        self.recording: Recording | None = None
        self.counters = Counters()
        self.finished = False  # a replay has been inspected and marked to its end
        self.sensors = Sensors(settings, devices)
        records = settings.records
        store = Store(records.folder, records.snapshots_mb, records.most_candidates)
        self.journal = Journal(store, self.clock, self.sensors.wake.set)
        cleanup.callback(self.journal.close)
        self.roll = RollRecord(self.journal, settings)
        self.signals = Signals(settings, devices.outputs, self.roll, self.counters)
        self.health = Health(self.clock, self.roll, self._on_fault)
        self.defects = DefectLog(self.journal, self.roll)
        marker = devices.outputs.get("marker")
        self.marking = Marking(settings.outputs.marker, marker, self.defects, self.health, self.counters)
        self.responder = Responder(settings.stop, self.journal, self.defects, self.marking, self.signals, self.counters)
        self.lookouts = {
            capture.settings.name: Lookout(settings, capture, self.health, self.defects.is_known)
            for capture in self.sensors.captures
        }
        self.queue = InspectionQueue(self.clock, 3 * len(self.lookouts), self.sensors.wake.set)
        self._inputs = devices.inputs
        self._is_placed = False  # whether the cloth has been tied to the roll since the start
        self._is_running_out = False
        self._breaks = 0
        self._turn_s = 0.0
        self._rounds_s = self._forgot_mm = -math.inf

    @property
    def is_inspecting(self) -> bool:
        return all(lookout.has_inspected for lookout in self.lookouts.values())

    def start(self, cleanup: ExitStack) -> None:
        self.journal.start()
        self.queue.worker.start()
        cleanup.callback(self.queue.worker.stop)
        cleanup.enter_context(self.sensors)

    def turn(self) -> float:
        """Returns how long the loop may rest."""
        now_s, travel = self.clock.now(), self.sensors.travel
        pressed = [name for name, contact in self._inputs.items() if contact.poll(now_s)]
        travel.tick(now_s, "loom_running" in self._inputs and self._inputs["loom_running"].is_on)
        mark_in_s = self.marking.step(travel, now_s) if self._is_placed else math.inf
        quiet_s = min(max(1.5 * self._turn_s, _QUIET_BEFORE_MARK_S[0]), _QUIET_BEFORE_MARK_S[1])
        if 0 < mark_in_s < quiet_s and travel.speed_mm_per_s() > 50:
            return min(max(mark_in_s, 0.0005), TICK_S)  # start nothing that could make the mark late
        if "acknowledge" in pressed:
            self.signals.acknowledge()
        if "new_roll" in pressed:
            self.next_roll(None)
        while self.queue.results:
            self._take_result(self.queue.results.popleft())
        if self.queue.is_idle or not self.sensors.is_replay:
            for shot in self.sensors.shots():
                self._take_shot(shot)
        self.responder.announce(self.clock.now())
        if now_s - self._rounds_s >= _ROUNDS_EVERY_S:
            self._rounds_s = now_s
            self._make_rounds(now_s)
        took_s = self.clock.now() - now_s
        self._turn_s = max(took_s, 0.99 * self._turn_s)
        return min(TICK_S, max(mark_in_s - took_s, 0.002))

    def next_roll(self, name: str | None) -> None:
        self.roll.next_roll(name)
        self.defects.cut()
        if self.style:
            self.roll.note_style(self.style.status)
        self.journal.sync_soon()
        log.info("started %s", self.roll.name)

    def wind_up(self) -> None:
        """Leave the records ready for a restart."""
        self._park()
        self.defects.finish_before(math.inf)
        self.health.expire(everything=True)

    def front_mm(self, now_s: float) -> float:
        """The newest place on the cloth that has come into every camera's view."""
        if not self._is_placed or self._is_running_out:
            return self.roll.end_mm
        return min(self._front_mm(lookout, now_s) for lookout in self.lookouts.values())

    def _front_mm(self, lookout: Lookout, now_s: float) -> float:
        length_mm = lookout.sampler.newest.length_mm if lookout.sampler.newest else lookout.camera.view_length_mm
        return self.sensors.travel.at(now_s) - lookout.camera.downstream_mm + length_mm / 2

    def _take_shot(self, shot: Shot) -> None:
        self.counters.frames_captured += 1
        travel, lookout = self.sensors.travel, self.lookouts[shot.camera.name]
        if not self._is_placed:
            if shot.camera is not self.settings.cameras[0]:
                return
            self._place_cloth(shot)
            shot = replace(shot, position_mm=travel.at(shot.time_s))
        self._check_travel()
        if self.recording and not travel.trouble:
            self.recording.offer(shot)
        explained = self.health.has("travel")
        self._inspect(lookout.offer(shot, self.queue.is_idle, explained))

    def _inspect(self, shots: list[Shot]) -> None:
        for shot in shots if self.style else ():
            assert self.style is not None
            if not self.queue.submit(Job(shot, self.style, placed=not self.sensors.travel.trouble)):
                self.counters.frames_dropped += 1
                self.health.report("behind", "", "the detector cannot keep up with the cloth", _BEHIND_FAULT_S)

    def _take_result(self, result: Result) -> None:
        self.counters.inspection_s += result.took_s
        if isinstance(result.inspection, str):
            self.health.report("behind", "", result.inspection, _BEHIND_FAULT_S)
            return
        self.counters.frames_inspected += 1
        lookout = self.lookouts[result.job.shot.camera.name]
        self._settle(lookout.take(result.job, result.inspection), result.job.style)
        self._inspect(lookout.second_look())

    def _settle(self, settled: Settled, style: Style) -> None:
        self.responder.take(settled.faults, style.status.mark_level)
        for area in settled.inspected:
            self.roll.cover(area)
        self._extend_roll(self.clock.now())

    def _extend_roll(self, now_s: float) -> None:
        """The roll grows over cloth that has been inspected, or that a fault has let pass."""
        if self._is_placed and not self._is_running_out:
            all_blind = self.style is None or self.sensors.travel.trouble or self.health.has("behind", "stalled")
            fronts_mm = (
                self._front_mm(lookout, now_s) if all_blind or lookout.is_blind else lookout.inspected_to_mm
                for lookout in self.lookouts.values()
            )
            self.roll.extend_to(min(fronts_mm))

    def _place_cloth(self, shot: Shot | None) -> None:
        self._is_placed = True
        if not place_cloth(self.roll, self.sensors.travel, self.settings, shot, self.clock.now()):
            self.marking.drop_all("its place was lost in a restart")

    def _check_travel(self) -> None:
        travel = self.sensors.travel
        if travel.breaks != self._breaks:
            self._breaks = travel.breaks
            self.health.report("travel", "", travel.trouble or "the cloth's place was lost")
            self.marking.drop_all("its place on the cloth was lost")
        self.health.report("travel", "", travel.trouble)

    def _make_rounds(self, now_s: float) -> None:
        health = self.health
        for lookout in self.lookouts.values():
            lookout.check_camera()
        if not self._is_placed and health.has("camera", self.settings.cameras[0].name):
            self._place_cloth(None)
        self._check_travel()
        health.report("no_style", "", None if self.style else self.no_style)
        health.report("storage", "", self.journal.trouble)
        is_stalled = self.queue.worker.busy_s() > self.settings.detection.timeout_s
        health.report("behind", "stalled", "the detector does not answer" if is_stalled else None)
        self._extend_roll(now_s)
        health.expire()
        faults = health.faults
        for fault in faults:
            if fault.kind in self.settings.stop.on_faults:
                self.signals.stop_loom(fault.message)
        self.signals.show(now_s, bool(faults), self.is_inspecting)
        self.defects.finish_before(self.roll.end_mm - 2 * self.settings.decided_within_mm())
        if self.roll.end_mm - self._forgot_mm > 1000:
            self._forgot_mm = self.roll.end_mm
            self.responder.forget_before(self.roll.end_mm - MEMORY_MM)
        speed_mm_per_s = abs(self.sensors.travel.speed_mm_per_s(over_s=2))
        if speed_mm_per_s < STANDING_MM_PER_S:
            self._park()
        elif speed_mm_per_s < _LOOM_PACE_MM_PER_S and self.marking.schedule:
            self._park(self.settings.cameras[0].view_length_mm / 8)
        if self.sensors.ended and self.queue.is_idle:
            self._finish_replay()

    def _park(self, every_mm: float = 2.0) -> None:
        lookout = self.lookouts[self.settings.cameras[0].name]
        if lookout.sampler.newest and not lookout.is_blind and not self.sensors.travel.trouble:
            park(self.roll, lookout.sampler.newest, every_mm)

    def _finish_replay(self) -> None:
        (lookout,) = self.lookouts.values()
        if self._is_running_out:
            self.finished = not self.marking.schedule and self.responder.is_idle
        elif last := lookout.sampler.last_look():
            self._inspect(last)
        else:
            if self.style:
                self._settle(lookout.give_up(), self.style)
            self._is_running_out = True
            self.sensors.run_out()

    def _on_fault(self, fault: Fault) -> None:
        self.counters.faults += 1
        self.signals.buzz()
        self.journal.sync_soon()
