"""Inspects a fabric's test pictures, and compares each with its truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge_inspector.detection.inspector import Inspector
from edge_inspector.detection.results import Inspection
from edge_inspector.errors import InputError
from edge_inspector.imaging.images import read_image
from model_tools.evaluation.layout import Sample
from model_tools.evaluation.metrics import Counts, auroc


def inspect_sample(sample: Sample, inspector: Inspector) -> tuple[np.ndarray, Inspection, np.ndarray | None]:
    """The frame, what the inspector makes of it, and its true mask if it has one."""
    frame = read_image(sample.path, inspector.bundle.manifest.look.brightness)
    truth = sample.truth(frame.shape)
    try:
        return frame, inspector.inspect(frame), truth
    except InputError as error:
        raise InputError(f"{sample.path}: {error}") from None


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
        if not self.sample.defective:
            return "false alarm" if self.score > 1 else "passed"
        if self.score <= 1:
            return "missed"
        return "flagged in the wrong place" if self.pixels and not self.pixels.hits else "found"

    @property
    def badness(self) -> tuple[bool, float]:
        """Wrong ones first, then by how far the score leans the wrong way."""
        return self.outcome not in ("found", "passed"), 1 - self.score if self.sample.defective else self.score - 1


def judge(sample: Sample, inspector: Inspector) -> Case:
    _, inspection, truth = inspect_sample(sample, inspector)
    pixels = None if truth is None else Counts.of(inspection.mask() > 0, truth)
    return Case(sample, inspection.score, inspection.reason, pixels)


def measures(cases: Sequence[Case]) -> dict[str, float | None]:
    scores, defective = (
        np.array([case.score for case in cases]),
        np.array([case.sample.defective for case in cases], bool),
    )
    images, pixels = Counts.of(scores > 1, defective), sum((case.pixels for case in cases if case.pixels), Counts())
    return {
        "Image detection rate": images.recall,
        "Image false alarm rate": images.false_alarm_rate,
        "Image specificity": None if images.false_alarm_rate is None else 1 - images.false_alarm_rate,
        "Image precision": images.precision,
        "Image accuracy": images.accuracy,
        "Image AUROC": auroc(scores[defective].tolist(), scores[~defective].tolist()),
        "Pixel recall": pixels.recall,
        "Pixel precision": pixels.precision,
        "Pixel F1": pixels.f1,
    }
