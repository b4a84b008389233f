"""One turn of the loop. It only moves events between their owners, and never waits on a camera, detector or disk."""

import logging
import math
import time
from collections import deque
from contextlib import ExitStack
from dataclasses import replace

from edge_inspector.construction.gauge import Event
from edge_inspector.hardware.clock import clock_is_synchronised
from edge_inspector.hardware.devices import Devices
from edge_inspector.line.api import Alarm, Counters, Refused
from edge_inspector.line.camera import TICK_S, Sensors, Shot
from edge_inspector.line.detector import DetectorQueue, Result
from edge_inspector.line.health import Health
from edge_inspector.line.logbook import Logbook
from edge_inspector.line.outputs import Outputs, alarm_for, place_of
from edge_inspector.line.recording import Recording
from edge_inspector.line.roll_length import RollLength
from edge_inspector.line.style import Style
from edge_inspector.line.styles import Styles
from edge_inspector.line.teaching import Teaching
from edge_inspector.line.watch import BEHIND_FAULT_S, CameraWatch
from edge_inspector.records.rows import DefectRow
from edge_inspector.roll.defects import Alarmed, CandidateNoted, Defects, Fired, Missed, Policy, Recorded
from edge_inspector.roll.patches import MEMORY_MM, moved
from edge_inspector.roll.second_look import Settled
from edge_inspector.settings.schema import Settings

log = logging.getLogger(__name__)

_ROUNDS_EVERY_S = 0.1
_QUIET_BEFORE_MARK_S = 0.01, 0.05  # at least and at most; in between, as long as a turn has lately taken
_MISSED_FAULT_S = 10.0


class Loop:
    """Not thread-safe: `Line` guards it. What it opens, it leaves on `cleanup`."""

    def __init__(self, settings: Settings, devices: Devices, cleanup: ExitStack) -> None:
        self.settings, self.clock, self._inputs = settings, devices.clock, devices.inputs
        self.counters = Counters()
        self.sensors = Sensors(settings, devices)
        self.logbook = logbook = Logbook(settings, self.clock, self.sensors.wake.set)
        cleanup.callback(logbook.close)
        self.coverage, self.styles = logbook.coverage, Styles(settings, logbook.writer)
        self.outputs = Outputs(settings, devices.outputs, logbook.writer, self.counters, self._on_stop)
        self.health = Health(self.clock, logbook.writer, lambda: self.coverage.roll, self._on_fault)
        rules = settings.stop.model_dump(exclude={"on_faults"})
        policy = Policy(self.styles.response, "marker" in devices.outputs, settings.repeat_lengths_mm, **rules)
        self.defects = Defects(self.coverage, policy, logbook.new_id, time.time, logbook.defects, logbook.candidates)
        self.watches = {
            capture.settings.name: CameraWatch(settings, capture, self.health, self.defects.is_known)
            for capture in self.sensors.captures
        }
        watches = self.watches.values()
        self.length = RollLength(settings, self.sensors, watches, logbook, self.health, self._give_up_second_looks)
        self.detector = DetectorQueue(settings, self.clock, self.sensors.wake.set)
        self.recording: Recording | None = None
        self.teaching: Teaching | None = None
        self.alarm_delay_s: float | None = None
        self.finished = False  # a replay has been inspected and marked to its end
        self._pressed: list[str] = []
        # Each waits for a ticket of the writer's, so that nothing is made known before it is on storage.
        self._unannounced: deque[tuple[int, str | Alarm, float | None]] = deque()
        self._turn_s = 0.0
        self._rounds_s = self._forgot_mm = -math.inf

    @property
    def is_inspecting(self) -> bool:
        return all(watch.has_inspected for watch in self.watches.values())

    def start(self, cleanup: ExitStack) -> None:
        self.logbook.start()
        for worker in self.detector.workers:
            worker.start()
            cleanup.callback(worker.stop)
        cleanup.enter_context(self.sensors)

    def turn(self) -> float:
        """Returns how long the loop may rest."""
        now_s, running = self.clock.now(), self._inputs.get("loom_running")
        self._pressed += [name for name, contact in self._inputs.items() if contact.poll(now_s)]
        self.sensors.travel.tick(now_s, running.is_on if running else None)
        self._follow_travel()
        mark_in_s, speed = self._aim_marker(now_s)
        quiet_s = min(max(1.5 * self._turn_s, _QUIET_BEFORE_MARK_S[0]), _QUIET_BEFORE_MARK_S[1])
        if 0 < mark_in_s < quiet_s and speed > 50:
            return min(max(mark_in_s, 0.0005), TICK_S)  # start nothing that could make the mark late
        while self.detector.results:
            self._take_result(self.detector.results.popleft())
        if self.detector.is_idle or not self.sensors.is_replay:
            for shot in self.sensors.shots():
                self._take_shot(shot)
        while self._pressed:
            self._take_press(self._pressed.pop(0))
        if now_s - self._rounds_s >= _ROUNDS_EVERY_S:
            self._rounds_s = now_s
            self._make_rounds(now_s)
        self.pass_on_events()
        self._announce()
        took_s = self.clock.now() - now_s
        self._turn_s = max(took_s, 0.99 * self._turn_s)
        return min(TICK_S, max(mark_in_s - took_s, 0.002))

    def pass_on_events(self) -> None:
        self.logbook.note_coverage(self.styles.name)
        for event in self.defects.take_events():
            if isinstance(event, Fired):
                self.outputs.fire_marker(self.clock.now())
            elif isinstance(event, CandidateNoted):
                self.logbook.note_candidate(event)
            elif isinstance(event, Recorded):
                row = self.logbook.note_defect(event)
                if event.first_seen:
                    self.counters.doubtful += row.standing == "doubtful"
                    news = f"{place_of(row, self.settings)}: {row.kind}, score {row.score:.2f}"
                    self._unannounced.append((self.logbook.sync_soon(), news, None))
                elif event.is_urgent:  # or a restart after a power cut would make the mark again
                    self.logbook.sync_soon()
            else:
                self._pass_on_trouble(event)

    def acknowledge(self, up_to: int | None) -> None:
        self.outputs.acknowledge(up_to, self.health.lasting)
        if not self.outputs.is_stopping:
            self.health.excuse_past_events()

    def judge(self, row: DefectRow) -> None:
        """A person's calls on a defect have been stored."""
        self.defects.judge(row.id, bool(row.called_false), bool(row.confirmed), bool(row.signed_off))
        style, roll = self.styles.current, self.coverage.find_roll(row.roll_id)
        if style and roll and row.kind == "shade" and (row.called_false or row.confirmed):
            events = style.construction.answer(moved(row.patch, roll.origin_mm), is_lamp=bool(row.called_false))
            self._take_measured(style, events)

    def end_roll(self, next_name: str | None) -> None:
        self.length.begin()
        self._extend_roll()
        ended = self.coverage.roll
        rules = self.logbook.rules_for(self.coverage.runs)
        self.coverage.end_roll(rules, next_name, self.settings.cloth.width_mm, time.time(), clock_is_synchronised())
        self.defects.follow_cut(ended.id)
        self.health.follow_cut(ended)
        self.sensors.travel.note_cut()
        self.pass_on_events()
        self.logbook.sync_soon()
        log.info("started %s", self.coverage.roll.name)

    def wind_up(self) -> None:
        """Leave the records ready for a restart."""
        self.length.park(is_stopping=True)
        self._extend_roll()
        self.defects.finish_before(math.inf)
        self.pass_on_events()
        self._announce(at_once=True)
        self.health.update(closing=True)

    def _aim_marker(self, now_s: float) -> tuple[float, float]:
        """Fire if a mark is due. Returns the time until the next one is, and the cloth's speed."""
        marker, travel = self.settings.outputs.marker, self.sensors.travel
        if marker is None or not travel.can_place(now_s):
            return math.inf, 0.0
        position_mm, speed = travel.course(now_s) if self.defects.needs_marker else (travel.at(now_s), 0.0)
        landing_mm = position_mm + speed * marker.lead_s - marker.distance_mm
        self.defects.advance_marker(landing_mm, self.outputs.is_marker_ready(now_s))
        self.pass_on_events()
        return (self.defects.next_mark_mm - landing_mm) / speed if speed > 0 else math.inf, speed

    def _take_press(self, button: str) -> None:
        if button == "new_roll":
            self.end_roll(None)
        elif button == "acknowledge":
            try:
                self.acknowledge(self.outputs.seen_up_to(self.clock.now()))
            except Refused as refusal:
                log.warning("%s", refusal)
            self.logbook.sync_soon()

    def _take_shot(self, shot: Shot) -> None:
        self.counters.frames_captured += 1
        watch = self.watches[shot.camera.name]
        if not self.length.has_begun:
            if shot.camera is not self.settings.cameras[0]:
                return
            self.length.begin(shot)
        if self._follow_travel(shot):
            shot = replace(shot, position_mm=self.sensors.travel.at(shot.time_s))
        if self.recording:
            self.recording.offer(shot)
        self._inspect(watch.offer(shot, self.detector.is_idle))

    def _inspect(self, shots: list[Shot]) -> None:
        for shot in shots:
            if self.styles.current and not self.detector.submit(shot, self.styles.current):
                self.counters.frames_dropped += 1
                self.health.report("behind", "the detector cannot keep up with the cloth", for_s=BEHIND_FAULT_S)

    def _take_result(self, result: Result) -> None:
        self.counters.inspection_s += result.took_s
        self.counters.frames_inspected += result.error is None
        watch = self.watches[result.shot.camera.name]
        self._settle(watch.take(result), result.style, result.margin_mm)
        self._take_measured(result.style, list(result.measured))
        self._extend_roll()
        self._inspect(watch.wanted_again())

    def _take_measured(self, style: Style, events: list[Event]) -> None:
        self.defects.see(style.construction.take(events, style.status, self.coverage, self.logbook.writer))

    def _settle(self, settled: Settled, style: Style | None, margin_mm: float = 0.0) -> None:
        self.defects.see(settled.sightings)
        if style and not style.status.unfit:
            recorded = style.as_recorded(self.settings.trial)
            new_mm2 = sum(self.coverage.cover(area, recorded, margin_mm) for area in settled.inspected)
            self.styles.firm_up(style, new_mm2, settled.sightings)

    def _pass_on_trouble(self, event: Alarmed | Missed) -> None:
        row = self.logbook.note_defect(Recorded(event.defect))
        if isinstance(event, Alarmed):
            self._unannounced.append((self.logbook.sync_soon(), alarm_for(event, row, self.settings), event.seen_s))
        else:
            self.counters.missed_marks += 1
            message = f"{place_of(row, self.settings)} was not marked: {event.why}"
            self.health.report("marker", message, for_s=_MISSED_FAULT_S)

    def _announce(self, at_once: bool = False) -> None:
        """Make known what is on storage. If storage has failed, nothing waits for it."""
        while self._unannounced:
            is_saved = self._unannounced[0][0] <= self.logbook.writer.synced_ticket
            if not (is_saved or at_once or self.logbook.trouble):
                return
            _, news, seen_s = self._unannounced.popleft()
            if isinstance(news, Alarm):
                self.outputs.raise_alarm(news, now_s := self.clock.now())
                self.alarm_delay_s = self.alarm_delay_s if seen_s is None else now_s - seen_s
                self.logbook.sync_soon()
            else:
                self.counters.defects += 1
                log.info("%s%s", news, "" if is_saved else " (not yet saved)")

    def _follow_travel(self, shot: Shot | None = None) -> bool:
        """Whether positions may have jumped."""
        if upset := self.length.follow(shot):
            self.defects.give_up_marks(f"its place was lost {'in a restart' if upset.by_restart else 'on the cloth'}")
        return upset is not None

    def _give_up_second_looks(self) -> None:
        for watch in self.watches.values():
            self._settle(watch.give_up(), self.styles.current)

    def _extend_roll(self) -> None:
        self.length.extend(is_detecting=self.styles.current is not None and not self._is_stalled())

    def _is_stalled(self) -> bool:
        return any(worker.busy_s() > self.settings.detection.timeout_s for worker in self.detector.workers)

    def _make_rounds(self, now_s: float) -> None:
        health, travel = self.health, self.sensors.travel
        for watch in self.watches.values():
            self._inspect(watch.check_camera())
        if health.has("camera", self.settings.cameras[0].name):
            self.length.begin()
        health.report("no_style", None if self.styles.current else self.styles.absent)
        unfit = self.styles.current and self.styles.current.inspector.bundle.manifest.unfit
        health.report("unfit_style", f"style {self.styles.name} is unfit: {unfit.message}" if unfit else None)
        health.report("storage", self.logbook.trouble)
        health.report("behind", "the detector does not answer" if self._is_stalled() else None)
        self._extend_roll()
        health.update()
        is_learning = bool(self.recording and self.recording.status.active)
        is_learning |= bool(self.teaching and self.teaching.status.is_busy)
        self.outputs.stop_for(health.uncured, travel.at(now_s), now_s, travel.is_lost, is_learning)
        self.outputs.show(now_s, bool(health.faults), self.is_inspecting)
        end_mm = self.coverage.roll.end_mm
        self.defects.finish_before(end_mm - 2 * self.settings.decided_within_mm())
        if end_mm - self._forgot_mm > 1000:
            self._forgot_mm = end_mm
            self.defects.forget_before(end_mm - MEMORY_MM)
        self.length.park()
        if self.sensors.ended and self.detector.is_idle:
            self._finish_replay()

    def _finish_replay(self) -> None:
        (watch,) = self.watches.values()
        if self.length.is_running_out:
            self.finished = self.defects.next_mark_mm == math.inf and not self._unannounced
        elif last := watch.sampler.last_look():
            self._inspect(last)
        else:
            self._give_up_second_looks()
            self._extend_roll()
            self.length.run_out()

    def _on_fault(self) -> None:
        self.counters.faults += 1
        self.outputs.buzz()
        self.logbook.sync_soon()

    def _on_stop(self, alarm: Alarm | None) -> None:
        self.logbook.note_stop(alarm, self.styles.name)
