"""A status and settings for tests of what reads the line. The browser tests use the real one."""

from dataclasses import replace

from edge_inspector.console.recordings import Recordings
from edge_inspector.line.api import Counters, LineStatus
from edge_inspector.settings.schema import Settings
from tests.reports.made_records import snapshot_png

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


class StandInLine:
    def __init__(self):
        self.now, self.acknowledged, self.is_hung = RUNNING, 0, False
        self.shown = None

    def change(self, **fields):
        self.now = replace(self.now, **fields)

    def status(self):
        self.change(updated_s=self.now.updated_s + (not self.is_hung))
        return self.now

    def picture(self, camera):
        return self.shown

    def acknowledge(self, up_to=None):
        self.acknowledged += 1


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
