"""Between evidence, scores and false alarms by area."""

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from edge_inspector.detection.manifest import Calibration

_Evidence = TypeVar("_Evidence", float, np.ndarray)


def to_scores(evidence: _Evidence, calibration: Calibration) -> _Evidence:
    """0 for ordinary cloth, 1 at the level where a defect is recorded."""
    return (evidence - calibration.base) / (calibration.level - calibration.base)


def false_alarms_per_megapixel(score: float, calibrations: Sequence[Calibration]) -> float:
    """How often good cloth passes a score, by the fitted tails of all the sources in use."""
    total = 0.0
    for tail in calibrations:
        evidence = tail.base + score * (tail.level - tail.base)
        total += tail.tail_peaks_per_megapixel * math.exp(min(50, (tail.tail_start - evidence) / tail.tail_scale))
    return total


def score_at(rate_per_megapixel: float, calibrations: Sequence[Calibration]) -> float:
    """The inverse of `false_alarms_per_megapixel`."""
    low, high = 0.0, 1000.0
    for _ in range(60):
        middle = (low + high) / 2
        if false_alarms_per_megapixel(middle, calibrations) > rate_per_megapixel:
            low = middle
        else:
            high = middle
    return high
