"""The running line as others see it: a status to read, and commands that any thread may give."""

import gc
import logging
import math
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from edge_inspector.errors import InputError
from edge_inspector.hardware.devices import Devices
from edge_inspector.line.loop import STANDING_MM_PER_S, Loop
from edge_inspector.line.recording import Recording
from edge_inspector.line.status import LineStatus, Picture, State
from edge_inspector.line.style import Style, load_style, switched_bundle
from edge_inspector.settings.schema import Settings

log = logging.getLogger(__name__)

HUNG_AFTER_S = 20.0
_PUBLISH_EVERY_S = 0.1


def shorten_pauses() -> None:
    """Call once the line is built: at 30 m/min, a pause of 2 ms moves a mark by 1 mm."""
    sys.setswitchinterval(0.001)  # the longest that another thread can keep the marker waiting
    gc.freeze()  # a full collection then passes over all that was imported


class Line:
    """A context manager. Commands raise `InputError` to refuse, and are on storage when they return."""

    def __init__(self, settings: Settings, devices: Devices) -> None:
        self.settings = settings
        self._clock = devices.clock
        self._outputs = devices.outputs.values()
        self._switching = threading.Lock()
        with ExitStack() as cleanup:
            self._loop = Loop(settings, devices, cleanup)
            self._load_first_style()
            self._loop.start(cleanup)
            self._cleanup = cleanup.pop_all()
        # A turn's rows go to storage together, and so do a command's.
        self._lock = self._loop.journal.batch
        self._publish()

    def __enter__(self) -> "Line":
        return self

    def __exit__(self, *_: object) -> None:
        with self._cleanup:
            for output in self._outputs:  # first, since a hung camera or disk can make the rest slow
                output.make_safe()
            with self._lock:
                self._loop.wind_up()
            self.stop_recording()

    def run(self, until: Callable[[], object] = lambda: False, for_s: float = math.inf) -> None:
        """Turn the loop until told to stop, for a time at most, or until a replay ends."""
        end_s = self._clock.now() + for_s
        loop, wake = self._loop, self._loop.sensors.wake
        while not until() and not loop.finished and self._clock.now() < end_s:
            wake.clear()
            with self._lock:
                rest_s = loop.turn()
                if (
                    self._clock.now() - self._status.updated_s >= _PUBLISH_EVERY_S
                    or loop.counters.alarms != self._status.counters.alarms
                ):
                    self._publish()
            wake.wait(rest_s)
        with self._lock:
            self._publish()

    @property
    def is_ready(self) -> bool:
        """Whether every camera's first frame has been inspected, or a fault says why not."""
        return self._loop.is_inspecting or bool(self._status.faults)

    @property
    def finished(self) -> bool:
        return self._loop.finished

    def hung_part(self) -> str | None:
        """The thread that is stuck beyond hope. Only a new process cures that."""
        loop = self._loop
        workers = [loop.queue.worker, *(capture.worker for capture in loop.sensors.captures)]
        limit_s = HUNG_AFTER_S + self.settings.detection.timeout_s
        return next((worker.name for worker in workers if worker.busy_s() > limit_s), None)

    def status(self) -> LineStatus:
        return self._status

    def picture(self, camera: str) -> Picture | None:
        if camera not in self._loop.lookouts:
            raise InputError(f"there is no camera called {camera}")
        return None if self._loop.health.has("camera", camera) else self._loop.lookouts[camera].picture

    def acknowledge(self) -> None:
        with self._command() as loop:
            loop.signals.acknowledge()

    def new_roll(self, name: str | None = None) -> int:
        with self._command() as loop:
            loop.next_roll(name)
            return loop.roll.id

    def set_false(self, defect_id: int, called_false: bool) -> None:
        self._loop.journal.set_false(defect_id, called_false)
        with self._command() as loop:
            loop.responder.set_false(defect_id, called_false)

    def switch_style(self, bundle_path: Path) -> None:
        """The old style inspects until the new one is ready."""
        with self._switching:
            style = self._load(bundle_path.absolute())
            with self._command() as loop:
                configured = str(self.settings.detection.bundle)
                loop.roll.remember("bundle", {"configured": configured, "path": str(style.status.bundle_path)})
                self._use(style)

    def set_sensitivity(self, record_level: float | None) -> None:
        """For the style in use. None goes back to the config's level."""
        with self._switching, self._command() as loop:
            if loop.style is None:
                raise InputError("no style is loaded")
            style = loop.style.at_level(self.settings.detection.record_level if record_level is None else record_level)
            loop.roll.remember(
                "record_levels", loop.roll.recall("record_levels", {}) | {style.status.name: record_level}
            )
            self._use(style)

    def start_recording(self, folder: Path, frames: int) -> None:
        with self._switching:
            if self._loop.recording and self._loop.recording.status.active:
                raise InputError("a recording is already running")
            self.stop_recording()
            try:
                recording = Recording(folder, frames, self.settings, self._clock)
            except OSError as error:
                raise InputError(f"{folder}: {error.strerror}") from None
            with self._command() as loop:
                loop.recording = recording

    def stop_recording(self) -> None:
        if recording := self._loop.recording:
            recording.stop()
            with self._lock:
                self._publish()

    @contextmanager
    def _command(self) -> Iterator[Loop]:
        with self._lock:
            yield self._loop
            self._publish()
        self._loop.journal.flush()

    def _load_first_style(self) -> None:
        configured = self.settings.detection.bundle
        if switched := switched_bundle(self._loop.roll.recall("bundle"), self.settings):
            try:
                self._use(self._load(switched))
            except InputError as error:  # it was chosen at the console, so it must be curable there
                self._loop.no_style = str(error)
        elif configured:
            self._use(self._load(configured))
            self._loop.roll.remember("bundle", None)

    def _load(self, path: Path) -> Style:
        try:
            style = load_style(path, self.settings)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        level = self._loop.roll.recall("record_levels", {}).get(style.status.name)
        return style.at_level(max(level, style.status.candidate_floor)) if level else style

    def _use(self, style: Style) -> None:
        self._loop.style, status = style, style.status
        self._loop.roll.note_style(status)
        levels = status.record_level, status.mark_level
        log.info("style %s, detector %s: records above %.2f, marks from %.2f", status.name, status.detector, *levels)

    def _publish(self) -> None:
        loop, now_s = self._loop, self._clock.now()
        speed_mm_per_s, faults = loop.sensors.travel.speed_mm_per_s(over_s=1), loop.health.faults
        states: dict[State, object] = {
            "fault": faults,
            "alarm": loop.signals.alarm,
            "starting": not loop.is_inspecting,
            "trial": self.settings.trial,
            "running": abs(loop.sensors.travel.speed_mm_per_s(over_s=2)) >= STANDING_MM_PER_S,
            "standing": True,
        }
        self._status = LineStatus(
            name=self.settings.name,
            state=next(state for state, applies in states.items() if applies),
            trial=self.settings.trial,
            alarm=loop.signals.alarm,
            stop=loop.signals.stop,
            faults=faults,
            speed_m_per_min=speed_mm_per_s * 60 / 1000,
            position_mm=max(loop.front_mm(now_s) - loop.roll.origin_mm, 0.0),
            travelled_mm=loop.sensors.travel.measured_mm,
            roll_id=loop.roll.id,
            roll_name=loop.roll.name,
            style=loop.style.status if loop.style else None,
            recording=loop.recording.status if loop.recording else None,
            cameras=tuple(loop.lookouts),
            counters=replace(loop.counters),
            alarm_delay_s=loop.responder.alarm_delay_s,
            updated_s=now_s,
        )
