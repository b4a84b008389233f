"""What the line tells others about itself, and the commands that it takes. Everything here can be pickled."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol, TypedDict

import numpy as np

from edge_inspector.detection.results import Region
from edge_inspector.errors import InputError
from edge_inspector.roll.kinds import Response
from edge_inspector.roll.patches import Patch
from edge_inspector.settings.construction import Figures
from edge_inspector.settings.inspection import FaultKind

State = Literal["starting", "running", "standing", "trial", "alarm", "fault"]
AlarmCause = Literal["defect", "repeat", "running", "too_many", "shade_or_lamp", "fault"]
RecordingEnd = Literal["done", "stopped", "style_changed", "error"]

ADVICE: dict[FaultKind, str] = {
    "camera": "Check the camera's cable and power. Inspection resumes by itself.",
    "travel": "Check that the measuring wheel turns with the cloth, its cable, and that the camera sees the cloth.",
    "light": "Check the lamp, and that nothing covers it or shines on the cloth.",
    "focus": "Clean the lens and set its focus. Check that the cloth lies flat.",
    "no_cloth": "Check that there is cloth under the camera, and nothing in between.",
    "wrong_style": "Switch to the style that is on the loom, or teach it.",
    "no_style": "Choose the style that is on the loom, or teach it.",
    "unfit_style": "Mend the cause and teach the style again. Until then, no cloth counts as inspected.",
    "behind": "Slow the cloth, or choose a faster detector. Check that the board is not overheating.",
    "dirt": "Clean the lens. The rest of the picture is still inspected.",
    "marker": "Find the defect by its place on the roll. If it happens again, move the marker further downstream.",
    "storage": "Free space on the disk, or replace it. Alarms and marks go on.",
}


class Refused(InputError):
    """A command that the line will not carry out. `code` and `figures` let a page say why in its own words."""

    def __init__(self, message: str, code: str = "", figures: Mapping[str, object] | None = None) -> None:
        super().__init__(message)
        self.code, self.figures = code, dict(figures or {})


@dataclass(frozen=True)
class Fault:
    """Something wrong with the inspector, not with the cloth."""

    kind: FaultKind
    message: str
    advice: str
    camera: str | None = None


@dataclass(frozen=True)
class Alarm:
    """It waits until it is acknowledged. Ids only go up."""

    id: int
    cause: AlarmCause
    message: str
    stops: bool = False  # it holds the loom; in a trial, it would
    kind: str = "other"  # of the defect, or of the fault
    defect_id: int | None = None
    roll_id: int | None = None
    start_mm: float | None = None
    left_mm: float | None = None
    length_mm: float | None = None  # a repeat's period, a running defect's length, or the length that holds too many
    source: str | None = None  # the roller or pattern that has a repeat's length


@dataclass(frozen=True)
class StyleStatus:
    name: str
    bundle_path: Path
    bundle_sha256: str
    detector: str
    candidate_floor: float
    record_level: float
    mark_level: float  # a defect that reaches it is graded, and gets its kind's response
    least_mark_level: float = 0.0  # the mark level, unless the record level is set above it
    unfit: str | None = None  # the likely cause, if it failed its trial on drawn defects
    responses: Mapping[str, Response] = field(default_factory=dict)  # by kind
    figures: Figures = field(default_factory=Figures)  # as typed; where there is none, the taught cloth's holds


@dataclass(frozen=True)
class RecordingStatus:
    folder: Path
    wanted: int  # frames, from all cameras together
    saved: int
    ended: RecordingEnd | None = None
    error: str | None = None

    @property
    def active(self) -> bool:
        return self.ended is None


TeachingStage = Literal["recording", "learning", "question", "ready", "unfit", "failed", "stopped"]


@dataclass(frozen=True)
class TeachingStatus:
    style: str
    stage: TeachingStage
    progress: float = 0.0  # of this stage, from 0 to 1
    message: str | None = None  # the question, the likely cause if it is unfit, or why it failed
    cause: str | None = None  # a code for the same
    sees: Mapping[str, float] = field(default_factory=dict)  # the share of drawn defects that it found, by kind
    same_place: tuple[str, ...] = ()  # what sat at one place in most frames
    picture: Path | None = None  # that shows those places
    bundle_path: Path | None = None  # once it is ready or unfit, and in use

    @property
    def is_busy(self) -> bool:
        return self.stage in ("recording", "learning", "question")


@dataclass
class Counters:
    """Totals since the process started."""

    frames_captured: int = 0
    frames_inspected: int = 0
    frames_dropped: int = 0  # chosen for inspection, but the detector had no time for them
    inspection_s: float = 0.0  # spent in the detector
    defects: int = 0
    doubtful: int = 0  # of those defects, the ones first seen under the mark level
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
    alarms: tuple[Alarm, ...]  # oldest first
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
    held_by: tuple[FaultKind, ...] = ()  # the faults for which Acknowledge would not release the loom now
    teaching: TeachingStatus | None = None

    @property
    def alarm(self) -> str | None:
        """Why the alarm is on: the newest reason."""
        return self.alarms[-1].message if self.alarms else None

    @property
    def stop(self) -> str | None:
        """Why the loom is stopped; in a trial, why it would be."""
        return next((alarm.message for alarm in self.alarms if alarm.stops), None)


@dataclass(frozen=True)
class Picture:
    """A camera's newest frame, and the last frame that was inspected. Treat both as read-only."""

    number: int  # of the newest frame
    newest: np.ndarray
    inspected_number: int
    inspected: np.ndarray | None
    regions: tuple[Region, ...]  # in `inspected`, above the record level


class DefectChanges(TypedDict, total=False):
    called_false: bool  # calling it false, or dismissing a doubtful one, undoes `confirmed`
    confirmed: bool  # a doubtful defect is real; this undoes `called_false`
    mended: bool  # in the cloth, so it scores nothing
    signed_off: bool  # its cause is mended on the loom
    kind_by_hand: str | None
    points_by_hand: int | None


class RollChanges(TypedDict, total=False):
    name: str
    order_number: str
    customer: str


class Commands(Protocol):
    """Each raises `InputError` to refuse, `NotStored` if the records fail, and is on storage when it returns."""

    def acknowledge(self, up_to: int | None = None) -> None:
        """End the alarms up to this id, or all, and release the loom if none that is left stops it."""

    def new_roll(self, name: str | None = None, ending: int | None = None) -> int:
        """End the roll, which must be `ending` if that is given. Returns the next one's id."""

    def edit_roll(self, roll_id: int, changes: RollChanges) -> None: ...

    def regrade(self, roll_id: int) -> None:
        """Give a finished roll the config's present rules."""

    def edit_defect(self, defect_id: int, changes: DefectChanges) -> None: ...

    def add_defect(self, roll_id: int, patch: Patch, kind: str, points: int | None = None) -> int:
        """One that the inspector missed. Returns its id."""

    def switch_style(self, bundle_path: Path) -> None:
        """The old style inspects until the new one is ready."""

    def set_sensitivity(self, record_level: float | None) -> None:
        """For the bundle in use. None goes back to the config's level."""

    def set_response(self, kind: str, response: Response | None) -> None:
        """For the style in use, whichever bundle it has. None goes back to the usual one."""

    def set_figures(self, figures: Figures) -> None:
        """What the style in use is to be woven to. They come before the config's."""

    def teach(self, style: str, folder: Path, frames: int) -> None:
        """Record good cloth into the folder, learn the style from all that is there, and start inspecting with it."""

    def answer_line(self, is_pattern: bool) -> None:
        """Say whether the lone line that teaching asks about is meant to be there."""

    def cancel_teaching(self) -> None:
        """The frames stay. This also clears the account of a teaching that has ended."""

    def start_recording(self, folder: Path, frames: int) -> None: ...

    def stop_recording(self) -> None: ...
