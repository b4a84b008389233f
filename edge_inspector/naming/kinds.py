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
_LEAST_CHANCE = 0.3  # below it the kind is `other`
_MOST_CORRECTIONS = 300
_NEVER_LESS = 0.02  # added to each chance, so that a correction can overturn any name
_KERNELS = ((1.2, 14.0), (0.3, 14.0))  # reach and weight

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


def _softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def _judge(features: np.ndarray, kinds: int) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the log chance of each kind by several networks, and their hidden layers as one unit vector."""
    weights = _weights()
    hidden = np.maximum(_standard(features) @ weights["hidden"] + weights["hidden_bias"][:, None], 0)
    chances = _softmax(hidden @ weights["out"] + weights["out_bias"][:, None]).mean(axis=0)
    looks = np.hstack(list(hidden))
    logits = np.log(np.pad(chances, ((0, 0), (0, kinds - len(KINDS)))) + _NEVER_LESS)
    return logits, looks / (np.linalg.norm(looks, axis=1, keepdims=True) + 1e-9)


def _likeness(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """A correction sways all that is roughly like it, and settles what is much like it."""
    gaps = 2 - 2 * some @ others.T
    return sum((weight * np.exp(-gaps / (2 * reach**2)) for reach, weight in _KERNELS), np.zeros_like(gaps))


class Namer:
    """For one style, with its corrections from the oldest on. It never changes, so threads may share it."""

    def __init__(self, corrections: Sequence[Correction] = ()) -> None:
        size = len(_weights()["mean"])
        newest = {tuple(features): kind for features, kind in corrections if len(features) == size}
        usable = list(newest.items())[-_MOST_CORRECTIONS:]
        self._kinds = tuple(dict.fromkeys([*KINDS, *(kind for _, kind in usable)]))
        corrected = np.array([features for features, _ in usable]).reshape(-1, size)
        logits, self._looks = _judge(corrected, len(self._kinds))
        # Kernel logistic regression on top of the networks: the least change that agrees with the corrections.
        wanted = np.eye(len(self._kinds))[[self._kinds.index(kind) for _, kind in usable]]
        likeness, self._pulls = _likeness(self._looks, self._looks), np.zeros_like(wanted)
        step = np.linalg.inv(np.eye(len(usable)) + likeness / 2)  # Newton's, by a bound on the curvature
        for _ in range(30 if usable else 0):
            self._pulls += step @ (wanted - _softmax(logits + likeness @ self._pulls) - self._pulls)

    def name(self, frame: np.ndarray, box: Box, warp_axis: Axis, cloth: Box | None = None) -> Name:
        """`box` is a region of the frame, and `cloth` the part of the frame that was inspected."""
        if cloth:
            frame = frame[cloth.y : cloth.y + cloth.height, cloth.x : cloth.x + cloth.width]
            box = box._replace(x=box.x - cloth.x, y=box.y - cloth.y)
        features = tuple(round(value, 3) for value in describe(frame, box, warp_axis).tolist())
        return Name(self.kind_of(features), features)

    def kind_of(self, features: Sequence[float]) -> str:
        logits, looks = _judge(np.array([features]), len(self._kinds))
        chances = _softmax(logits + _likeness(looks, self._looks) @ self._pulls)[0]
        return self._kinds[int(chances.argmax())] if chances.max() >= _LEAST_CHANCE else "other"
