"""A stand-in for the line, for tests of what reads it and gives it commands."""

from dataclasses import replace
from pathlib import Path

from edge_inspector.console.recordings import Recordings
from edge_inspector.line.api import Alarm, Counters, LineStatus, RecordingStatus, Refused, StyleStatus, TeachingStatus
from edge_inspector.roll.kinds import USUAL_CAUSES, usual_response
from edge_inspector.settings.schema import Settings
from tests.reports.made_records import making, snapshot_png

RUNNING = LineStatus(
    name="Loom 7",
    state="running",
    trial=False,
    alarms=(),
    faults=(),
    speed_m_per_min=0.6,
    position_mm=100_000,
    travelled_mm=100_000,
    roll_id=1,
    roll_name="A1",
    style=None,
    recording=None,
    cameras=("camera",),
    counters=Counters(defects=3, inspection_s=1.5),
    alarm_delay_s=None,
    updated_s=0.0,
)
TWILL = StyleStatus(
    name="twill",
    bundle_path=Path("absent.bundle"),
    bundle_sha256="ab" * 32,
    detector="segmenter",
    candidate_floor=0.7,
    record_level=1.0,
    mark_level=1.2,
    least_mark_level=1.2,
    responses={kind: usual_response(kind) for kind in USUAL_CAUSES},
)


class StandInLine:
    """Commands that change the records need their `folder`."""

    def __init__(self, folder=None):
        self.now, self.acknowledged, self.is_hung = RUNNING, 0, False
        self.shown, self.folder = None, folder

    def change(self, **fields):
        self.now = replace(self.now, **fields)

    def sound(self, defect_id, cause="defect", **facts):
        place = {"kind": "hole", "defect_id": defect_id, "roll_id": 1, "start_mm": 2400.0, "left_mm": 48.0}
        alarm = Alarm(max((each.id for each in self.now.alarms), default=0) + 1, cause, "why", **place | facts)
        self.change(state="fault" if self.now.faults else "alarm", alarms=(*self.now.alarms, alarm))

    def status(self):
        self.change(updated_s=self.now.updated_s + (not self.is_hung))
        return self.now

    def picture(self, camera):
        return self.shown

    def acknowledge(self, up_to=None):
        self.acknowledged += 1
        if self.now.held_by:
            raise Refused("the loom stays stopped", "stop_held")
        left = tuple(alarm for alarm in self.now.alarms if up_to is not None and alarm.id > up_to)
        self.change(alarms=left, state="alarm" if left else "running")

    def edit_defect(self, defect_id, changes):
        with making(self.folder) as made:
            for column, value in changes.items():
                made.execute(f"UPDATE defects SET {column} = ? WHERE id = ?", (value, defect_id))

    def new_roll(self, name=None, ending=None):
        if ending != self.now.roll_id:
            raise Refused("that roll is not on the loom", "roll_ended")
        with making(self.folder) as made:
            made.end(ending)
            self.change(roll_id=made.roll(name or "next"), roll_name=name or "next")
        return self.now.roll_id

    def teach(self, style, folder, frames):
        self.change(teaching=TeachingStatus(style, "recording"))

    def answer_line(self, is_pattern):
        found = ("woven_line" if is_pattern else "running_defect",)
        self.change(teaching=replace(self.now.teaching, stage="learning", same_place=found))

    def start_recording(self, folder, frames):
        self.change(recording=RecordingStatus(folder, frames, 0))


def calls_to(line):
    """What a LineClient needs, without the pipe."""
    return lambda method, *arguments: getattr(line, method)(*arguments)


def settings_for(folder, **sections):
    cloth = {"width_mm": 1000, "top_speed_m_per_min": 1}
    line = {"cloth": cloth, "cameras": [{"driver": "picamera2", "mm_per_px": 0.125}], "travel": {"source": "image"}}
    return Settings.model_validate({"name": "Loom 7", "records": {"folder": folder}} | line | sections)


def record(folder, style, frames, mm_per_px=0.125):
    """Leaves a recording in the records folder, as the line would."""
    settings = settings_for(folder, cameras=[{"driver": "picamera2", "mm_per_px": mm_per_px}])
    recording = Recordings(settings).new_folder(style, frames)
    recording.mkdir()
    for number in range(frames):
        (recording / f"{number:05}-camera.png").write_bytes(snapshot_png())
    return recording
