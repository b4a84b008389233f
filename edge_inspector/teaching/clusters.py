"""K-means that can forget frames, so that every teaching frame can also be tried as unseen cloth."""

from collections.abc import Collection, Sequence

import numpy as np

from edge_inspector.detection.memory import Entries, squared_lengths

_SEEDING_ROUNDS = 8
_NEIGHBOURS, _NEIGHBOURS_WEIGHT = 5, 8  # a small cluster takes its spread from those near it
_LEAST_VARIANCE_SHARE = 0.03  # of the mean: clipped or blank cloth has none of its own


def _sums(labels: np.ndarray, keys: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    sums = np.stack([np.bincount(labels, column, count) for column in keys.T], axis=1)
    return sums, np.bincount(labels, minlength=count)


def cluster(keys: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each key's cluster. Seeds are drawn by their squared distance from earlier ones, so rare motifs get their own."""
    count = max(2, min(count, len(keys) // 4))
    seeds, squares = [keys[:1]], np.full(len(keys), np.inf, np.float32)
    labels, seeded = np.zeros(len(keys), np.intp), 0
    for share in [*map(len, np.array_split(np.arange(count - 1), min(_SEEDING_ROUNDS, count - 1))), 0]:
        nearest, found = Entries(seeds[-1]).nearest(keys)
        labels, squares = np.where(found < squares, seeded + nearest, labels), np.minimum(squares, found)
        seeded += len(seeds[-1])
        seeds.append(keys[np.argpartition(rng.standard_exponential(len(keys)) / (squares + 1e-6), share)[:share]])
    sums, counts = _sums(labels, keys, count)
    labels = Entries(sums[counts > 0] / counts[counts > 0, None]).nearest(keys)[0]
    return np.unique(labels, return_inverse=True)[1]


class Clusters:
    def __init__(
        self, keys_by_frame: Sequence[np.ndarray], count: int, rng: np.random.Generator, rank: int | None = None
    ) -> None:
        """Past `rank`, the entries' numbers are 0, which makes them quicker to search."""
        self._keys, self._starts = np.concatenate(keys_by_frame), np.cumsum([0, *map(len, keys_by_frame)])
        self._labels = cluster(self._keys[:, :rank], count, rng)
        self._kept = np.arange(self._keys.shape[1]) < (rank or self._keys.shape[1])
        self._sums, self._counts = _sums(self._labels, self._keys, int(self._labels.max()) + 1)
        centres = (self._sums * self._kept / self._counts[:, None]).astype(np.float32)
        # An unseen key lies farther from a centre than those that made it.
        squares = np.bincount(self._labels, squared_lengths(self._keys - centres[self._labels])) * (
            1 + 1 / self._counts
        )
        freedom, pooled = self._counts - 1, squares.sum() / len(self._keys) + 1e-4
        apart = squared_lengths(centres) - 2 * centres @ centres.T
        near = np.argpartition(apart, min(_NEIGHBOURS, len(centres)) - 1, axis=1)[:, :_NEIGHBOURS]
        around = (squares[near].sum(axis=1) + pooled) / (freedom[near].sum(axis=1) + 1)
        variances = (squares + _NEIGHBOURS_WEIGHT * around) / (freedom + _NEIGHBOURS_WEIGHT)
        self._spreads = np.sqrt(variances + _LEAST_VARIANCE_SHARE * pooled)

    def entries(self, without: Collection[int] = ()) -> Entries:
        """As they would be had these frames not been seen."""
        own = np.concatenate([np.arange(0), *(np.arange(*self._starts[frame : frame + 2]) for frame in without)])
        sums, counts = _sums(self._labels[own], self._keys[own], len(self._counts))
        if not (left := self._counts > counts).any():
            return self.entries()
        return Entries(
            (self._sums - sums)[left] * self._kept / (self._counts - counts)[left, None], self._spreads[left]
        )
