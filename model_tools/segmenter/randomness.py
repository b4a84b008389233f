"""Random numbers and fields that the drawing code shares."""

import math
from collections.abc import Mapping
from typing import TypeVar

import cv2
import numpy as np

_Choice = TypeVar("_Choice")


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def smooth_field(rng: np.random.Generator, side_px: int, feature_px: float) -> np.ndarray:
    """A square of smooth noise with a deviation near 1 and bumps about `feature_px` apart."""
    knots = max(2, round(side_px / feature_px) + 1)
    coarse = rng.standard_normal((knots, knots), np.float32)
    return cv2.resize(coarse, (side_px, side_px), interpolation=cv2.INTER_CUBIC)


def sign(rng: np.random.Generator, positive_share: float = 0.5) -> float:
    return 1.0 if rng.random() < positive_share else -1.0


def choose(shares: Mapping[_Choice, float], rng: np.random.Generator) -> _Choice:
    totals = np.cumsum(list(shares.values()))
    return list(shares)[int(np.searchsorted(totals, rng.random() * totals[-1]))]
