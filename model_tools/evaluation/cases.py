"""Inspects a fabric's test pictures, in the MVTec layout, and compares each with its truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge_inspector.detection.inspector import Inspector
from edge_inspector.detection.results import Inspection
from edge_inspector.errors import InputError
from edge_inspector.imaging.images import find_images, read_image, to_grey
from model_tools.evaluation.metrics import Counts, auroc


@dataclass(frozen=True)
class Sample:
    path: Path
    name: str  # within test/
    faulty: bool
    truth_path: Path | None

    def inspect(self, inspector: Inspector) -> tuple[np.ndarray, Inspection, np.ndarray | None]:
        """The frame, what the inspector makes of it, and its true mask if it has one."""
        frame, truth = read_image(self.path, inspector.bundle.manifest.look.brightness), None
        if self.truth_path:
            truth = to_grey(read_image(self.truth_path)) > 0
            if truth.shape != frame.shape[:2]:
                raise InputError(f"{self.truth_path}: the mask is not the size of {self.path.name}")
        try:
            return frame, inspector.inspect(frame), truth
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None


@dataclass(frozen=True)
class Case:
    sample: Sample
    score: float
    reason: str | None
    pixels: Counts | None

    @property
    def outcome(self) -> str:
        if self.reason:
            return f"uninspectable: {self.reason}"
        if not self.sample.faulty:
            return "false alarm" if self.score > 1 else "passed"
        if self.score <= 1:
            return "missed"
        return "flagged in the wrong place" if self.pixels and not self.pixels.hits else "found"

    @property
    def badness(self) -> tuple[bool, float]:
        """Wrong ones first, then by how far the score leans the wrong way."""
        return self.outcome not in ("found", "passed"), 1 - self.score if self.sample.faulty else self.score - 1


def list_samples(fabric: Path) -> list[Sample]:
    if not (fabric / "test").is_dir():
        raise InputError(f"{fabric}: has no folder test/ (with test/good/ and a folder for each kind of fault)")
    samples = []
    for path in find_images([fabric / "test"]):
        inside = path.relative_to(fabric / "test")
        if len(inside.parts) == 1:
            raise InputError(f"{path}: put it in test/good/, or in a folder named for its kind of fault")
        truth_path = fabric / "ground_truth" / inside.parent / f"{path.stem}_mask.png"
        faulty = inside.parts[0].lower() != "good"
        samples.append(Sample(path, inside.as_posix(), faulty, truth_path if faulty and truth_path.exists() else None))
    return samples


def judge(sample: Sample, inspector: Inspector) -> Case:
    _, inspection, truth = sample.inspect(inspector)
    pixels = None if truth is None else Counts.of(inspection.mask() > 0, truth)
    return Case(sample, inspection.score, inspection.reason, pixels)


def measures(cases: Sequence[Case]) -> dict[str, float | None]:
    scores, faulty = np.array([case.score for case in cases]), np.array([case.sample.faulty for case in cases], bool)
    images, pixels = Counts.of(scores > 1, faulty), sum((case.pixels for case in cases if case.pixels), Counts())
    return {
        "Image detection rate": images.recall,
        "Image false alarm rate": images.false_alarm_rate,
        "Image specificity": None if images.false_alarm_rate is None else 1 - images.false_alarm_rate,
        "Image precision": images.precision,
        "Image accuracy": images.accuracy,
        "Image AUROC": auroc(scores[faulty].tolist(), scores[~faulty].tolist()),
        "Pixel recall": pixels.recall,
        "Pixel precision": pixels.precision,
        "Pixel F1": pixels.f1,
    }
