"""From a defect's features to its kind: a small network fitted on drawn defects, then people's corrections."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge_inspector.detection.manifest import Axis
from edge_inspector.detection.results import Box
from edge_inspector.naming.features import describe

KINDS = ("hole", "stain", "end", "pick", "knot", "seam", "other")
WEIGHTS = Path(__file__).with_name("weights.npz")
_LEAST_CHANCE = 0.35  # below it the kind is `other`
_MOST_CORRECTIONS = 300
_REACH, _SLACK = 0.9, 0.05  # of a correction, in spreads of each feature; and how far two may disagree

Features = tuple[float, ...]
Correction = tuple[Sequence[float], str]  # a defect's features, and the kind that a person gave it


class Name(NamedTuple):
    kind: str
    features: Features  # keep them with the defect, in case a person corrects it


@cache
def _weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS) as stored:
        return dict(stored)


def _standard(features: np.ndarray) -> np.ndarray:
    return np.clip((features - _weights()["mean"]) / _weights()["spread"], -3.5, 3.5)


def _chances(standard: np.ndarray) -> np.ndarray:
    """Of each kind, for each row: the mean of several networks with one hidden layer."""
    weights = _weights()
    hidden = np.maximum(standard @ weights["hidden"] + weights["hidden_bias"][:, None], 0)
    logits = hidden @ weights["out"] + weights["out_bias"][:, None]
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return (odds / odds.sum(axis=-1, keepdims=True)).mean(axis=0)


def _likeness(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    gaps = np.square(some).sum(axis=1)[:, None] + np.square(others).sum(axis=1) - 2 * some @ others.T
    return np.exp(-gaps / (2 * some.shape[1] * _REACH**2))


class Namer:
    """For one style, with its corrections from the oldest on. It never changes, so threads may share it."""

    def __init__(self, corrections: Sequence[Correction] = ()) -> None:
        size = len(_weights()["mean"])
        newest = {tuple(features): kind for features, kind in corrections if len(features) == size}
        usable = list(newest.items())[-_MOST_CORRECTIONS:]
        self._kinds = tuple(dict.fromkeys([*KINDS, *(kind for _, kind in usable)]))
        self._corrected = _standard(np.array([features for features, _ in usable]).reshape(-1, size))
        # Kernel regression on what the network got wrong, so a correction fades with distance from its defect.
        errors = np.eye(len(self._kinds))[[self._kinds.index(kind) for _, kind in usable]]
        errors[:, : len(KINDS)] -= _chances(self._corrected)
        likeness = _likeness(self._corrected, self._corrected) + _SLACK * np.eye(len(usable))
        self._pulls = np.linalg.solve(likeness, errors)

    def name(self, frame: np.ndarray, box: Box, warp_axis: Axis, cloth: Box | None = None) -> Name:
        """`box` is a region of the frame, and `cloth` the part of the frame that was inspected."""
        if cloth:
            frame = frame[cloth.y : cloth.y + cloth.height, cloth.x : cloth.x + cloth.width]
            box = box._replace(x=box.x - cloth.x, y=box.y - cloth.y)
        features = tuple(round(value, 3) for value in describe(frame, box, warp_axis).tolist())
        return Name(self.kind_of(features), features)

    def kind_of(self, features: Sequence[float]) -> str:
        standard = _standard(np.array([features]))
        chances = (_likeness(standard, self._corrected) @ self._pulls)[0]
        chances[: len(KINDS)] += _chances(standard)[0]
        return self._kinds[int(chances.argmax())] if chances.max() >= _LEAST_CHANCE else "other"
