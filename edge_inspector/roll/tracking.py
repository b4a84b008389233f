"""Sightings of one fault, from any number of frames and cameras, become one track."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from edge_inspector.roll.inspected_area import Patch
from edge_inspector.roll.patches import area_mm2, around, grown, holds, length_mm, touches, width_mm

NEAR_MM = 6.0  # sightings this close are one fault
YARN_GAP_MM = 30.0  # a fault in one yarn fades in and out, so it bridges longer gaps along that yarn
MEMORY_MM = 100_000.0  # how far the cloth can run backwards and still be recognised
_YARN_WANDER_MM = 2.0
_CORE_SHARE = 0.5  # of the highest score
_BUCKET_MM = 100.0
_MOST_PARTS = 64


@dataclass(frozen=True, eq=False)
class Sighting:
    patch: Patch
    score: float
    shape: str
    evidence: Any = None  # whatever the caller needs to take a snapshot


@dataclass(eq=False)
class Track:
    patch: Patch
    score: float
    shape: str
    core: Patch  # its strongest sightings, without the faint ones around them
    # Matching goes by these, so that a long fault crossed by a wide one does not swallow all that lies near both.
    parts: list[Patch] = field(default_factory=list)
    closed: bool = False  # it belongs to a roll that has ended

    @classmethod
    def at(cls, sighting: Sighting) -> "Track":
        return cls(sighting.patch, 0.0, sighting.shape, sighting.patch)

    def runs_on_as(self, sighting: Sighting) -> bool:
        """Whether the sighting is more of the same warp yarn."""
        lane = grown(self.patch, math.inf, _YARN_WANDER_MM)
        return self.shape == sighting.shape == "warpwise" and holds(lane, sighting.patch)


class Tracker:
    def __init__(self) -> None:
        self._buckets: defaultdict[int, list[Track]] = defaultdict(list)
        self._cut_mm = -math.inf

    def find(self, sighting: Sighting) -> Track | None:
        """The strongest track that the sighting is part of."""
        furthest = grown(sighting.patch, YARN_GAP_MM, YARN_GAP_MM)
        near = (track for bucket in _buckets(sighting.patch) for track in self._buckets.get(bucket, ()))
        matches = [
            track
            for track in near
            if touches(furthest, track.patch) and any(_joins(sighting, part, track.shape) for part in track.parts)
            if not track.closed or sighting.patch.end_mm <= max(self._cut_mm, track.patch.end_mm) + NEAR_MM
        ]
        return max(matches, key=lambda track: (not track.closed, track.score), default=None)

    def add(self, sightings: Iterable[Sighting]) -> dict[Track, Sighting]:
        """Each open track that is new or was seen again, with its strongest new sighting."""
        seen: dict[Track, Sighting] = {}
        waiting = {sighting: self.find(sighting) for sighting in sorted(sightings, key=lambda one: -one.score)}
        while waiting:
            # Grow tracks before starting one, so that the pieces of a fault join up in whatever order they come.
            sighting = max(waiting, key=lambda one: waiting[one] is not None)
            track = waiting.pop(sighting) or Track.at(sighting)
            if not track.closed:
                self._extend(track, sighting)
                furthest = grown(sighting.patch, YARN_GAP_MM, YARN_GAP_MM)
                for other, joined in waiting.items():
                    if not joined and touches(furthest, other.patch) and _joins(other, sighting.patch, track.shape):
                        waiting[other] = track
                if track not in seen or sighting.score > seen[track].score:
                    seen[track] = sighting
        return seen

    def restore(self, sighting: Sighting) -> Track:
        """A track from the records, kept apart from its neighbours."""
        track = Track.at(sighting)
        self._extend(track, sighting)
        return track

    def take_within(self, area: Patch) -> list[Track]:
        """Remove and return the open tracks that lie wholly in an area."""
        buckets = [self._buckets[bucket] for bucket in _buckets(grown(area, YARN_GAP_MM, 0)) if bucket in self._buckets]
        taken = {track: None for tracks in buckets for track in tracks if not track.closed and holds(area, track.patch)}
        for tracks in buckets:
            tracks[:] = [track for track in tracks if track not in taken]
        return list(taken)

    def cut(self, at_mm: float) -> None:
        """End the roll. A fault that runs on past the cut is a new track in the next roll."""
        self._cut_mm = at_mm
        for tracks in self._buckets.values():
            for track in tracks:
                track.closed = True

    def forget_before(self, position_mm: float) -> None:
        for bucket in [bucket for bucket in self._buckets if (bucket + 1) * _BUCKET_MM < position_mm]:
            del self._buckets[bucket]

    def _extend(self, track: Track, sighting: Sighting) -> None:
        if _CORE_SHARE * sighting.score > track.score:
            track.core = sighting.patch
        elif sighting.score >= _CORE_SHARE * track.score:
            track.core = around(track.core, sighting.patch)
        if sighting.score > track.score:
            track.score, track.shape = sighting.score, sighting.shape
        track.patch = around(track.patch, sighting.patch)
        if length_mm(track.patch) > max(YARN_GAP_MM, 4 * width_mm(track.patch)):
            track.shape = "warpwise"
        for index, part in enumerate(track.parts):
            both = around(part, sighting.patch)
            if area_mm2(both) <= 2 * (area_mm2(part) + area_mm2(sighting.patch)) or index == _MOST_PARTS - 1:
                track.parts[index] = both
                break
        else:
            track.parts.append(sighting.patch)
        for bucket in _buckets(grown(sighting.patch, YARN_GAP_MM, 0)):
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
