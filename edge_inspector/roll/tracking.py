"""Which sightings, from any number of frames and cameras, are the same thing in the cloth."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from edge_inspector.roll.patches import Patch, area_mm2, around, grown, holds, length_mm, touches, width_mm

NEAR_MM = 6.0  # sightings this close are one defect
YARN_GAP_MM = 30.0  # a defect in one yarn fades in and out, so it bridges longer gaps along that yarn
STANDS_OUT = 2.0  # times the score of what it lies on
_YARN_WANDER_MM = 2.0
_BUCKET_MM = 100.0
_MOST_PARTS = 64

# Above the candidate floor, the record level and the mark level.
Level = Literal["candidate", "doubtful", "sure"]


@dataclass(frozen=True, eq=False)
class Sighting:
    patch: Patch
    score: float
    shape: str
    level: Level = "sure"
    kind: str = "other"
    style: str = ""
    camera: str = ""
    seen_s: float = 0.0
    evidence: Any = None  # handed on to whoever keeps the records
    core: Patch | None = None  # the part that reaches the mark level, if that is not all of it
    note: str = ""


def runs(patch: Patch) -> bool:
    """Whether it is long and thin along the warp."""
    return length_mm(patch) > max(YARN_GAP_MM, 4 * width_mm(patch))


def in_lane(running: Patch, other: Patch) -> bool:
    return holds(grown(running, math.inf, max(_YARN_WANDER_MM, width_mm(running) / 2)), other)


@dataclass(eq=False, kw_only=True)
class Track:
    """The outline of all the sightings of one thing."""

    id: int
    roll_id: int
    patch: Patch
    score: float
    shape: str
    # Matching goes by these, so that a bent or slanting defect does not swallow all that lies in its box.
    parts: list[Patch] = field(default_factory=list)
    usual_score: float = 0.0  # of its latest sightings

    def takes(self, sighting: Sighting) -> bool:
        """What merely touches a running defect is not part of it."""
        seen = sighting.patch
        if not touches(grown(seen, YARN_GAP_MM, YARN_GAP_MM), self.patch):
            return False
        if runs(self.patch):
            is_alike = sighting.shape == "warpwise" or runs(seen) or sighting.score <= STANDS_OUT * self.usual_score
            if not (is_alike and in_lane(self.patch, seen)):
                return False
        elif runs(seen):
            is_alike = self.shape == "warpwise" or self.score <= STANDS_OUT * sighting.score
            if not (is_alike and in_lane(seen, self.patch)):
                return False
        return any(_joins(sighting, part, self.shape) for part in self.parts)

    def extend(self, sighting: Sighting) -> None:
        if sighting.score > self.score:
            self.score, self.shape = sighting.score, sighting.shape
        self.usual_score = self.usual_score**0.7 * sighting.score**0.3
        self.patch = around(self.patch, sighting.patch)
        if runs(self.patch):
            self.shape = "warpwise"
        for index, part in enumerate(self.parts):
            both = around(part, sighting.patch)
            if area_mm2(both) <= 2 * (area_mm2(part) + area_mm2(sighting.patch)) or index == _MOST_PARTS - 1:
                self.parts[index] = both
                return
        self.parts.append(sighting.patch)


T = TypeVar("T", bound=Track)


class Tracker(Generic[T]):
    """Tracks, found by their place on the cloth. `roll_of` gives the roll that a sighting must match on, if any."""

    def __init__(self, roll_of: Callable[[Patch], int | None] = lambda patch: None) -> None:
        self.tracks: dict[int, T] = {}
        self._roll_of = roll_of
        self._buckets: defaultdict[int, list[T]] = defaultdict(list)

    def keep(self, track: T) -> None:
        track.parts, track.usual_score = [track.patch], track.score
        self.tracks[track.id] = track
        self._file(track, track.patch)

    def find(self, sighting: Sighting) -> T | None:
        """A running track before any other, and then the strongest."""
        matches = [track for track in self.near(sighting.patch) if self._takes(track, sighting)]
        return max(matches, key=lambda track: (runs(track.patch), track.score), default=None)

    def near(self, patch: Patch) -> list[T]:
        near = (track for bucket in _buckets(patch) for track in self._buckets.get(bucket, ()))
        return [track for track in dict.fromkeys(near) if track.id in self.tracks]

    def add(self, sightings: Iterable[Sighting], start: Callable[[Sighting], T]) -> dict[T, list[Sighting]]:
        """Each track that is new or was seen again, with its new sightings."""
        seen: defaultdict[T, list[Sighting]] = defaultdict(list)
        waiting = {sighting: self.find(sighting) for sighting in sorted(sightings, key=lambda one: -one.score)}
        while waiting:
            # Grow tracks before starting one, so that the pieces of a defect join up in whatever order they come.
            sighting = max(waiting, key=lambda one: waiting[one] is not None)
            if (track := waiting.pop(sighting)) is None:
                self.keep(track := start(sighting))
            track.extend(sighting)
            self._file(track, sighting.patch)
            seen[track].append(sighting)
            for other, joined in waiting.items():
                if not joined and self._takes(track, other):
                    waiting[other] = track
        return seen

    def remove(self, track: T) -> None:
        del self.tracks[track.id]

    def forget_before(self, place_mm: float) -> None:
        self.tracks = {key: track for key, track in self.tracks.items() if track.patch.end_mm >= place_mm}
        for bucket in [bucket for bucket in self._buckets if (bucket + 1) * _BUCKET_MM < place_mm]:
            del self._buckets[bucket]

    def _takes(self, track: T, sighting: Sighting) -> bool:
        return track.takes(sighting) and self._roll_of(sighting.patch) in (None, track.roll_id)

    def _file(self, track: T, patch: Patch) -> None:
        for bucket in _buckets(grown(patch, YARN_GAP_MM, 0)):
            if track not in self._buckets[bucket]:
                self._buckets[bucket].append(track)


def _joins(sighting: Sighting, part: Patch, shape: str) -> bool:
    if {shape, sighting.shape} == {"warpwise", "weftwise"}:  # not the same yarn
        return touches(grown(sighting.patch, NEAR_MM, NEAR_MM), part)
    return touches(_reach(sighting.patch, sighting.shape), part) or touches(sighting.patch, _reach(part, shape))


def _reach(patch: Patch, shape: str) -> Patch:
    return grown(patch, *(YARN_GAP_MM if shape == way else NEAR_MM for way in ("warpwise", "weftwise")))


def _buckets(patch: Patch) -> range:
    return range(math.floor(patch.start_mm / _BUCKET_MM), math.floor(patch.end_mm / _BUCKET_MM) + 1)
