"""From a defect's appearance to its kind: small networks fitted on drawn defects, then people's corrections."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge_inspector.detection.manifest import Axis
from edge_inspector.detection.results import Box
from edge_inspector.naming.appearance import MEASURES, describe

KINDS = ("hole", "stain", "end", "pick", "knot", "seam", "other")
WEIGHTS = Path(__file__).with_name("weights.npz")
_LEAST_CHANCE = 0.3  # below it the kind is `other`
_MOST_CORRECTIONS = 300
_NEVER_LESS = 0.02  # added to each chance, so that a correction can overturn any name
_REACH, _SWAY = 0.65, 40.0  # of a correction
_MEASURES_COUNT = 2.0  # times as much as any other feature

Features = tuple[float, ...]
Correction = tuple[Sequence[float], str]  # a defect's features, and the kind that a person gave it


class Name(NamedTuple):
    kind: str
    features: Features  # keep them with the defect, in case a person corrects it


@cache
def _weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS) as stored:
        return {name: values.astype(np.float32) for name, values in stored.items()}


def condense(appearances: np.ndarray, weights: Mapping[str, np.ndarray]) -> np.ndarray:
    """Features: the measures, and the directions in which the rest varies most among drawn defects."""
    standard = np.clip((appearances - weights["mean"]) / weights["spread"], -4, 4)
    return np.hstack([_MEASURES_COUNT * standard[..., :MEASURES], standard[..., MEASURES:] @ weights["directions"]])


def _softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def _judge(features: np.ndarray, kinds: int) -> np.ndarray:
    """For each row, the log chance of each kind by several networks."""
    weights = _weights()
    hidden = np.maximum(features @ weights["hidden"] + weights["hidden_bias"][:, None], 0)
    chances = _softmax(hidden @ weights["out"] + weights["out_bias"][:, None]).mean(axis=0)
    return np.log(np.pad(chances, ((0, 0), (0, kinds - len(KINDS)))) + _NEVER_LESS)


def _likeness(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """How much a correction of each of `others` sways each of `some`, by the angle between them."""
    some, others = (rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9) for rows in (some, others))
    return _SWAY * np.exp((some @ others.T - 1) / _REACH**2)


class Namer:
    """For one style, with its corrections from the oldest on. It never changes, so threads may share it."""

    def __init__(self, corrections: Sequence[Correction] = ()) -> None:
        size = _weights()["hidden"].shape[1]
        newest = {tuple(features): kind for features, kind in corrections if len(features) == size}
        usable = list(newest.items())[-_MOST_CORRECTIONS:]
        self._kinds = tuple(dict.fromkeys([*KINDS, *(kind for _, kind in usable)]))
        self._corrected = np.array([features for features, _ in usable]).reshape(-1, size)
        logits = _judge(self._corrected, len(self._kinds))
        # Kernel logistic regression on top of the networks: the least change that agrees with the corrections.
        wanted = np.eye(len(self._kinds))[[self._kinds.index(kind) for _, kind in usable]]
        likeness, self._pulls = _likeness(self._corrected, self._corrected), np.zeros_like(wanted)
        step = np.linalg.inv(np.eye(len(usable)) + likeness / 2)  # Newton's, by a bound on the curvature
        for _ in range(30 if usable else 0):
            self._pulls += step @ (wanted - _softmax(logits + likeness @ self._pulls) - self._pulls)

    def name(self, frame: np.ndarray, box: Box, warp_axis: Axis, cloth: Box | None = None) -> Name:
        """`box` is a region of the frame, and `cloth` the part of the frame that was inspected."""
        if cloth:
            frame = frame[cloth.y : cloth.y + cloth.height, cloth.x : cloth.x + cloth.width]
            box = box._replace(x=box.x - cloth.x, y=box.y - cloth.y)
        condensed = condense(describe(frame, box, warp_axis), _weights())
        features = tuple(round(value, 2) for value in condensed.tolist())
        return Name(self.kind_of(features), features)

    def kind_of(self, features: Sequence[float]) -> str:
        row = np.array([features])
        chances = _softmax(_judge(row, len(self._kinds)) + _likeness(row, self._corrected) @ self._pulls)[0]
        return self._kinds[int(chances.argmax())] if chances.max() >= _LEAST_CHANCE else "other"
