"""The running line as others see it: a status to read, and the commands of `api.Commands`, from any thread."""

import gc
import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from edge_inspector.detection.workers import keep_freed_memory, prepare_process
from edge_inspector.errors import InputError
from edge_inspector.hardware.devices import Devices
from edge_inspector.line.api import (
    Commands,
    DefectChanges,
    LineStatus,
    Picture,
    RecordingEnd,
    Refused,
    RollChanges,
    State,
)
from edge_inspector.line.loop import Loop
from edge_inspector.line.recording import Recording
from edge_inspector.line.roll_length import STANDING_MM_PER_S
from edge_inspector.line.style import Style, load_style, shelve, with_corrections
from edge_inspector.line.styles import require_kind
from edge_inspector.line.teaching import Teaching
from edge_inspector.names import LONGEST_NAME, folded, is_one_line
from edge_inspector.records.reader import reading
from edge_inspector.records.rows import DefectRow, StyleRow
from edge_inspector.roll.grading import MOST_POINTS
from edge_inspector.roll.kinds import Response
from edge_inspector.roll.patches import Patch
from edge_inspector.settings.construction import Figures
from edge_inspector.settings.schema import Settings

HUNG_AFTER_S = 20.0
_PUBLISH_EVERY_S = 0.1
_NOT_KEPT = "It has been done, but a restart would undo it."


def shorten_pauses() -> None:
    """Call once the line is built: at 30 m/min, a pause of 2 ms moves a mark by 1 mm."""
    sys.setswitchinterval(0.001)  # the longest that another thread can keep the marker waiting
    gc.freeze()  # a full collection then passes over all that was imported
    prepare_process()
    keep_freed_memory(32)  # a line scan's whole frame


class Line(Commands):
    """A context manager. Leaving it raises `NotStored` if any rows of the records were lost."""

    def __init__(self, settings: Settings, devices: Devices) -> None:
        self.settings = settings
        self._clock = devices.clock
        self._switches = devices.outputs.values()
        self._commanding = threading.RLock()  # one command at a time
        with ExitStack() as cleanup:
            self._loop = Loop(settings, devices, cleanup)
            self._loop.start(cleanup)
            self._cleanup = cleanup.pop_all()
        self._writer = self._loop.logbook.writer
        self._lock = self._writer.batch  # a turn's rows go to storage together, and so do a command's
        self._publish()

    def __enter__(self) -> "Line":
        return self

    def __exit__(self, *_: object) -> None:
        with self._cleanup:
            for switch in self._switches:  # first, since a hung camera or disk can make the rest slow
                switch.make_safe()
            with self._lock:
                self._loop.outputs.let_go()
                self._loop.wind_up()
                self._publish()
            self.cancel_teaching()
            self.stop_recording()

    def run(self, until: Callable[[], object] = lambda: False, for_s: float = math.inf) -> None:
        """Turn the loop until told to stop, for a time at most, or until a replay ends."""
        end_s = self._clock.now() + for_s
        loop, wake = self._loop, self._loop.sensors.wake
        while not until() and not loop.finished and self._clock.now() < end_s:
            wake.clear()
            with self._lock:
                rest_s = loop.turn()
                is_due = self._clock.now() - self._status.updated_s >= _PUBLISH_EVERY_S
                if is_due or loop.outputs.alarms is not self._status.alarms:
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

    @property
    def why_no_style(self) -> str | None:
        return None if self._loop.styles.current else self._loop.styles.absent

    def hung_part(self) -> str | None:
        """The thread that is stuck beyond hope. Only a new process cures that."""
        loop = self._loop
        workers = [*loop.detector.workers, loop.logbook.worker, *(one.worker for one in loop.sensors.captures)]
        workers += [switch.worker for switch in self._switches]
        limit_s = HUNG_AFTER_S + self.settings.detection.timeout_s
        return next((worker.name for worker in workers if worker.busy_s() > limit_s), None)

    def status(self) -> LineStatus:
        return self._status

    def picture(self, camera: str) -> Picture | None:
        if camera not in self._loop.watches:
            raise InputError(f"there is no camera called {camera}")
        return None if self._loop.health.has("camera", camera) else self._loop.watches[camera].picture

    def acknowledge(self, up_to: int | None = None) -> None:
        with self._changing() as loop:  # a failed disk must not keep the loom from running
            loop.acknowledge(up_to)
        self._writer.require_storage(_NOT_KEPT)

    def new_roll(self, name: str | None = None, ending: int | None = None) -> int:
        _require_names(name or "")
        with self._command() as loop:
            if ending not in (None, loop.coverage.roll.id):
                raise Refused("that roll is not on the loom", "roll_ended")
            loop.end_roll(name and name.strip())
            return loop.coverage.roll.id

    def edit_roll(self, roll_id: int, changes: RollChanges) -> None:
        names = {key: str(name).strip() for key, name in changes.items() if key in RollChanges.__annotations__}
        _require_names(*names.values())
        if names.get("name") == "":
            raise Refused("a roll needs a name", "no_name")
        with self._writer.editing() as reader:
            self._writer.edit(reader.roll(roll_id), names)
        with self._changing() as loop:
            if roll := loop.coverage.find_roll(roll_id):
                roll.name = names.get("name", roll.name)

    def regrade(self, roll_id: int) -> None:
        with self._writer.editing() as reader:
            if (roll := reader.roll(roll_id)).ended_at is not None:
                runs = reader.of_roll(StyleRow, roll_id)
                self._writer.edit(roll, {"rules": self._loop.logbook.rules_for(runs)})

    def edit_defect(self, defect_id: int, changes: DefectChanges) -> None:
        if changes.get("called_false") and changes.get("confirmed"):
            raise Refused("a defect cannot be both false and confirmed", "false_and_confirmed")
        _require_points(changes.get("points_by_hand"))
        require_kind(changes.get("kind_by_hand") or "other")
        columns = {key: value for key, value in changes.items() if key in DefectChanges.__annotations__}
        for given, undone in (("called_false", "confirmed"), ("confirmed", "called_false")):
            if changes.get(given):
                columns[undone] = False
        with self._commanding:
            with self._writer.editing() as reader:
                self._writer.edit(reader.defect(defect_id), columns)
                row = reader.defect(defect_id)
            with self._changing() as loop:
                loop.judge(row)
            if {"called_false", "kind_by_hand"} & set(columns):
                self._learn_from(row)
            self._writer.flush()

    def add_defect(self, roll_id: int, patch: Patch, kind: str, points: int | None = None) -> int:
        require_kind(kind)
        _require_points(points)
        with self._writer.editing() as reader:
            roll = reader.roll(roll_id)
            is_along = 0 <= patch.start_mm <= patch.end_mm <= roll.length_mm + 1
            if not (is_along and 0 <= patch.left_mm <= patch.right_mm <= roll.width_mm + 1):
                size = {"length_mm": roll.length_mm, "width_mm": roll.width_mm}
                message = f"that is not on the roll, which is {roll.length_mm:.0f} by {roll.width_mm:.0f} mm"
                raise Refused(message, "off_the_roll", size)
            runs = reader.of_roll(StyleRow, roll_id)
            style = next((run.style for run in reversed(runs) if run.start_mm <= patch.start_mm), "")
            row = DefectRow(self._writer.new_id(DefectRow), roll_id, *patch, 0.0, "area", style, "", time.time(), kind)
            self._writer.add_by_hand(row._replace(action="record", points_by_hand=points, added_by_hand=True))
        return row.id

    def switch_style(self, bundle_path: Path) -> None:
        style = load_style(bundle_path.absolute(), self.settings)
        self.stop_recording("style_changed")
        if self._loop.teaching and self._loop.teaching.status.is_busy:
            self._loop.teaching.stop()
        self._switch_to(style)

    def set_sensitivity(self, record_level: float | None) -> None:
        with self._command() as loop:
            loop.styles.set_sensitivity(record_level)

    def set_response(self, kind: str, response: Response | None) -> None:
        with self._command() as loop:
            loop.styles.set_response(kind, response)

    def set_figures(self, figures: Figures) -> None:
        with self._command() as loop:
            loop.styles.set_figures(figures)

    def teach(self, style: str, folder: Path, frames: int) -> None:
        _require_names(style)
        if not (style := style.strip()):
            raise Refused("a style needs a name", "no_name")
        with self._commanding:
            self.start_recording(folder, frames)
            self.cancel_teaching()
            with self._changing() as loop:
                if folded(loop.styles.name) != folded(style):  # so that no other style passes this cloth
                    loop.styles.unload(f"style {style} is not taught yet")
                assert loop.recording is not None
                drafts = self.settings.records.folder / "styles"
                loop.teaching = Teaching(style, loop.recording, drafts, self._clock, self._use_taught)

    def answer_line(self, is_pattern: bool) -> None:
        with self._changing() as loop:
            if loop.teaching is None:
                raise Refused("teaching is not waiting for an answer", "no_question")
            loop.teaching.answer(is_pattern)

    def cancel_teaching(self) -> None:
        if teaching := self._loop.teaching:
            teaching.stop()
            with self._changing() as loop:
                loop.teaching = None

    def start_recording(self, folder: Path, frames: int) -> None:
        with self._commanding:
            if self._loop.teaching and self._loop.teaching.status.is_busy:
                raise Refused("a style is being taught", "teaching")
            if self._loop.recording and self._loop.recording.status.active:
                raise Refused("a recording is already running", "recording")
            self.stop_recording()
            try:
                recording = Recording(folder, frames, self.settings, self._clock)
            except OSError as error:
                raise InputError(f"{folder}: {error.strerror}") from None
            with self._changing() as loop:
                loop.recording = recording

    def stop_recording(self, why: RecordingEnd = "stopped") -> None:
        if recording := self._loop.recording:
            recording.stop(why)
            with self._lock:
                self._publish()

    def _switch_to(self, style: Style) -> None:
        with self._commanding:
            with reading(self.settings.records.folder) as reader:
                style = with_corrections(style, self.settings, reader)
            with self._command() as loop:
                loop.styles.switch(style)

    def _use_taught(self, draft: Path) -> Path:
        style = load_style(draft, self.settings)
        path = shelve(self.settings.records.folder, draft, style.status.bundle_sha256, style.status.name).absolute()
        self._switch_to(replace(style, status=replace(style.status, bundle_path=path)))
        return path

    def _learn_from(self, defect: DefectRow) -> None:
        """A call has changed, so the style in use takes up its corrections anew."""
        style = self._loop.styles.current
        if style is None or folded(style.status.name) != folded(defect.style):
            return
        if defect.called_false and style.learns:
            # The call stands even if no picture is kept to learn from.
            with reading(self.settings.records.folder) as reader, suppress(InputError):
                self._writer.put(style.memory_of(defect, reader.snapshot(defect.id), self.settings.cameras))
            self._writer.flush()
        with reading(self.settings.records.folder) as reader:
            style = with_corrections(style, self.settings, reader)
        with self._changing() as loop:
            loop.styles.correct(style)

    @contextmanager
    def _command(self) -> Iterator[Loop]:
        """A change that is made only if the records can be written, and is stored before it returns."""
        with self._commanding:
            self._writer.require_storage("Nothing was changed.")
            with self._changing() as loop:
                yield loop
            self._writer.require_storage(_NOT_KEPT)

    @contextmanager
    def _changing(self) -> Iterator[Loop]:
        with self._lock:
            try:
                yield self._loop
            finally:
                self._loop.pass_on_events()
                self._publish()

    def _publish(self) -> None:
        loop, travel, roll = self._loop, self._loop.sensors.travel, self._loop.coverage.roll
        states: dict[State, object] = {
            "fault": loop.health.faults,
            "alarm": loop.outputs.alarms,
            "starting": not loop.is_inspecting,
            "trial": self.settings.trial,
            "running": abs(travel.speed_mm_per_s(over_s=2)) >= STANDING_MM_PER_S,
            "standing": True,
        }
        self._status = LineStatus(
            name=self.settings.name,
            state=next(state for state, applies in states.items() if applies),
            trial=self.settings.trial,
            alarms=loop.outputs.alarms,
            faults=loop.health.faults,
            speed_m_per_min=travel.speed_mm_per_s(over_s=1) * 60 / 1000,
            position_mm=max(loop.length.front_mm() - roll.origin_mm, 0.0),
            travelled_mm=travel.measured_mm,
            roll_id=roll.id,
            roll_name=roll.name,
            style=loop.styles.current.status if loop.styles.current else None,
            recording=loop.recording.status if loop.recording else None,
            cameras=tuple(loop.watches),
            counters=replace(loop.counters),
            alarm_delay_s=loop.alarm_delay_s,
            teaching=loop.teaching.status if loop.teaching else None,
            updated_s=self._clock.now(),
            held_by=tuple(dict.fromkeys(fault.kind for fault in loop.outputs.holding(loop.health.lasting))),
        )


def _require_names(*names: str) -> None:
    if not all(map(is_one_line, names)):
        raise Refused(f"a name is one line of at most {LONGEST_NAME} characters", "name", {"most": LONGEST_NAME})


def _require_points(points: int | None) -> None:
    if points is not None and points not in range(MOST_POINTS + 1):
        raise Refused(f"a defect scores 0 to {MOST_POINTS} points", "points", {"most": MOST_POINTS})
