"""The two papers' measures, for images and for pixels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


@dataclass(frozen=True)
class Counts:
    """Of images or of pixels. A measure is None where nothing was there to count."""

    hits: int = 0
    misses: int = 0
    false_alarms: int = 0
    passes: int = 0

    @classmethod
    def of(cls, flagged: np.ndarray, defective: np.ndarray) -> "Counts":
        hits, alarms, defects = (int(np.count_nonzero(part)) for part in (flagged & defective, flagged, defective))
        return cls(hits, defects - hits, alarms - hits, defective.size - defects - alarms + hits)

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def recall(self) -> float | None:
        """Mei's detection rate, and Tong's sensitivity."""
        return _ratio(self.hits, self.hits + self.misses)

    @property
    def precision(self) -> float | None:
        return _ratio(self.hits, self.hits + self.false_alarms)

    @property
    def false_alarm_rate(self) -> float | None:
        return _ratio(self.false_alarms, self.false_alarms + self.passes)

    @property
    def accuracy(self) -> float | None:
        return _ratio(self.hits + self.passes, sum(vars(self).values()))

    @property
    def f1(self) -> float | None:
        return _ratio(2 * self.hits, 2 * self.hits + self.misses + self.false_alarms)


def auroc(defective_scores: Sequence[float], good_scores: Sequence[float]) -> float | None:
    """The chance that a defective image outscores a good one, with ties as half."""
    ranked = np.sort(good_scores)
    beaten = sum(int(np.searchsorted(ranked, defective_scores, side).sum()) for side in ("left", "right"))
    return _ratio(beaten / 2, len(defective_scores) * len(good_scores))
