"""The sections that say what counts as a defect, what stops the loom, and what is kept."""

from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from edge_inspector.settings.section import Section

FaultKind = Literal[
    "camera",
    "travel",
    "light",
    "focus",
    "no_cloth",
    "wrong_style",
    "no_style",
    "unfit_style",
    "behind",
    "dirt",
    "marker",
    "storage",
]


class DetectionSettings(Section):
    bundle: Path | None = None
    detector: Literal["segmenter", "fused", "mscdae", "ncsr"] | None = None  # None is the bundle's best
    threads: int | None = Field(default=None, ge=1, le=256)
    candidate_floor: float = Field(default=0.7, gt=0)
    record_level: float = Field(default=1.0, gt=0)
    mark_level: float | None = Field(default=None, gt=0)  # None follows false_marks_per_100_m2
    false_marks_per_100_m2: float = Field(default=1.0, gt=0)
    overlap: float = Field(default=0.25, ge=0.1, le=0.75)  # the share of a frame that the next inspected one sees again
    timeout_s: float = Field(default=5.0, gt=0)  # a frame that waits longer for its verdict is a fault

    @model_validator(mode="after")
    def _check(self) -> "DetectionSettings":
        if self.candidate_floor > self.record_level:
            raise ValueError(f"candidate_floor is above record_level: lower it to {self.record_level:g} or less")
        if self.mark_level is not None and self.mark_level < self.record_level:
            raise ValueError(f"mark_level is below record_level: raise it to {self.record_level:g} or more")
        return self


class StopSettings(Section):
    running_length_mm: float | None = Field(default=None, gt=0)
    defects: int | None = Field(default=None, ge=1, le=1000)
    within_mm: float = Field(default=1000.0, gt=0)
    sign_off_mm: float = Field(default=500.0, gt=0)  # how far a running defect may go on once it is signed off
    on_faults: tuple[FaultKind, ...] = ()


class RecordsSettings(Section):
    folder: Path = Path("records")
    snapshots_mb: float = Field(default=1000.0, ge=0)
    most_candidates: int = Field(default=500_000, ge=0)
