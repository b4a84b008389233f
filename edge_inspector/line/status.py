"""What the line tells the console and the plant about itself. Everything here can be pickled."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from edge_inspector.detection.results import Region
from edge_inspector.settings.inspection import FaultKind

State = Literal["starting", "running", "standing", "trial", "alarm", "fault"]

ADVICE: dict[FaultKind, str] = {
    "camera": "Check the camera's cable and power. Inspection resumes by itself.",
    "travel": "Check that the measuring wheel turns with the cloth, its cable, and that the camera sees the cloth.",
    "light": "Check the lamp, and that nothing covers it or shines on the cloth.",
    "focus": "Clean the lens and set its focus. Check that the cloth lies flat.",
    "no_cloth": "Check that there is cloth under the camera, and nothing in between.",
    "wrong_style": "Switch to the style that is on the loom, or teach it.",
    "no_style": "Record good cloth, teach the style, and load its bundle.",
    "behind": "Slow the cloth, or choose a faster detector. Check that the board is not overheating.",
    "dirt": "Clean the lens. The rest of the picture is still inspected.",
    "marker": "Find the defect by its place on the roll. If it happens again, move the marker further downstream.",
    "storage": "Free space on the disk, or replace it. Alarms and marks go on.",
}


@dataclass(frozen=True)
class Fault:
    """Something wrong with the inspector, not with the cloth."""

    kind: FaultKind
    message: str
    advice: str


@dataclass(frozen=True)
class StyleStatus:
    name: str
    bundle_path: Path
    bundle_sha256: str
    detector: str
    candidate_floor: float
    record_level: float
    mark_level: float  # a defect at or above it alarms, is marked, and counts towards the stop rules


@dataclass(frozen=True)
class RecordingStatus:
    folder: Path
    wanted: int  # frames, from all cameras together
    saved: int
    active: bool
    error: str | None = None


@dataclass
class Counters:
    """Totals since the process started."""

    frames_captured: int = 0
    frames_inspected: int = 0
    frames_dropped: int = 0  # chosen for inspection, but the detector had no time for them
    inspection_s: float = 0.0  # spent in the detector
    defects: int = 0
    alarms: int = 0
    marks: int = 0
    missed_marks: int = 0
    stops: int = 0
    faults: int = 0


@dataclass(frozen=True)
class LineStatus:
    name: str
    state: State  # the first that applies of fault, alarm, starting, trial, running, standing
    trial: bool
    alarm: str | None  # why the alarm is on
    stop: str | None  # why the loom is stopped; in a trial, why it would be
    faults: tuple[Fault, ...]
    speed_m_per_min: float
    position_mm: float  # the place on the roll that is coming into view
    travelled_mm: float  # forward, net of reversals, since the process started
    roll_id: int
    roll_name: str
    style: StyleStatus | None
    recording: RecordingStatus | None
    cameras: tuple[str, ...]
    counters: Counters
    alarm_delay_s: float | None  # of the last alarm, from the exposure that first showed its defect
    updated_s: float  # on the line's clock, which is time.monotonic() outside tests; it stands still if the loop hangs


@dataclass(frozen=True)
class Picture:
    """A camera's newest frame, and the last frame that was inspected. Treat both as read-only."""

    number: int  # of the newest frame
    newest: np.ndarray
    inspected_number: int
    inspected: np.ndarray | None
    regions: tuple[Region, ...]  # in `inspected`, above the record level
