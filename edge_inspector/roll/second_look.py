"""Telling faults in the cloth from dirt on the lens: look again once the cloth has moved.

What has moved with the cloth is a fault. What has stayed in the same pixels is dirt. What is gone, though its place is
still in view, was passing by. Anything that cannot be told counts as a fault.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from edge_inspector.roll.inspected_area import Patch
from edge_inspector.roll.patches import around, common, grown, holds, length_mm, likeness, moved, touches, width_mm
from edge_inspector.roll.tracking import NEAR_MM, Sighting

_ALIKE = 0.3  # intersection over union
_CLEAR_LEAD = 0.15  # by which staying must explain a second look better than moving
_LOOKS_TO_CLEAR = 3


class Look(NamedTuple):
    """One inspected frame, in the cloth's coordinates."""

    position_mm: float
    area: Patch
    sightings: Sequence[Sighting]
    record_level: float


class Settled(NamedTuple):
    """Faults that are now certain, and cloth on which no defect is still in doubt."""

    faults: list[Sighting]
    inspected: list[Patch]


@dataclass
class Dirt:
    patch: Patch  # where it would lie on the cloth at position 0
    strong: bool  # above the record level in both looks: it hides what passes under it
    missed_looks: int = 0


@dataclass
class _Held:
    look: Look
    suspects: list[Sighting]
    strong: bool
    urgent: bool


class SecondLook:
    """For one camera. `distance_mm` is the travel after which a fault and dirt look different."""

    def __init__(self, distance_mm: float, is_known: Callable[[Sighting], bool]) -> None:
        self.distance_mm = distance_mm
        self.dirt: list[Dirt] = []
        self._is_known = is_known
        self._held: list[_Held] = []
        self._last_mm: float | None = None

    def wanted_after_mm(self) -> float | None:
        """Where a new defect was seen that waits for its second look."""
        return next((held.look.position_mm for held in self._held if held.urgent), None)

    def settle(self, look: Look) -> Settled:
        self._review_dirt(look)
        faults: list[Sighting] = []
        areas: list[Patch] = []
        for held in [held for held in self._held if abs(look.position_mm - held.look.position_mm) >= self.distance_mm]:
            self._held.remove(held)
            for suspect in held.suspects:
                faults += self._judge(suspect, held.look, look)
            if held.strong:
                areas.append(held.look.area)
        # Cloth that stands was judged when it came, and a weaver's hand on it is no defect.
        has_moved = self._last_mm is None or abs(look.position_mm - self._last_mm) >= self.distance_mm / 8
        if has_moved and not any(held.strong for held in self._held):
            self._last_mm = look.position_mm
            suspects = [seen for seen in look.sightings if seen not in faults and not self._is_dirt(seen, look)]
            faults += [suspect for suspect in suspects if _runs(suspect, look) and self._is_known(suspect)]
            suspects = [suspect for suspect in suspects if suspect not in faults]
            strong = [suspect for suspect in suspects if suspect.score > look.record_level]
            if suspects:
                self._held.append(_Held(look, suspects, bool(strong), not all(map(self._is_known, strong))))
            if not strong:
                areas.append(look.area)
        return Settled(faults, [lane for area in areas for lane in self._lanes_beside_dirt(area)])

    def give_up(self) -> Settled:
        """No second look will come, so whatever waits for one is a fault."""
        held, self._held = self._held, []
        lanes = [lane for one in held if one.strong for lane in self._lanes_beside_dirt(one.look.area)]
        return Settled([suspect for one in held for suspect in one.suspects], lanes)

    def _judge(self, suspect: Sighting, first: Look, second: Look) -> list[Sighting]:
        """The sightings that show the suspect to be a fault, if it is one."""
        travel_mm = second.position_mm - first.position_mm
        in_view, same_pixels = common(suspect.patch, second.area), moved(suspect.patch, travel_mm)
        nearby = grown(suspect.patch, min(NEAR_MM, self.distance_mm), NEAR_MM)
        lane = grown(nearby, math.inf, 0)
        in_lane = [seen for seen in second.sightings if touches(lane, seen.patch)]
        with_cloth = {seen: likeness(in_view, common(seen.patch, first.area)) for seen in in_lane}
        with_lens = max(in_lane, key=lambda seen: likeness(same_pixels, seen.patch), default=None)
        stayed = likeness(same_pixels, with_lens.patch) if with_lens and _could_be_dirt(suspect, first) else 0.0
        if with_lens and stayed > max(_ALIKE, max(with_cloth.values()) + _CLEAR_LEAD):
            patch = moved(around(same_pixels, with_lens.patch), -second.position_mm)
            self.dirt.append(Dirt(patch, min(suspect.score, with_lens.score) > first.record_level))
            return []
        if holds(grown(second.area, 0, NEAR_MM), nearby) and not any(
            touches(nearby, seen.patch) for seen in with_cloth
        ):
            return []
        return [suspect, *(seen for seen, alike in with_cloth.items() if alike > _ALIKE)]

    def _is_dirt(self, sighting: Sighting, look: Look) -> bool:
        return any(
            holds(self._shadow(dirt, look), sighting.patch) and (dirt.strong or sighting.score <= look.record_level)
            for dirt in self.dirt
        )

    def _shadow(self, dirt: Dirt, look: Look) -> Patch:
        return grown(moved(dirt.patch, look.position_mm), self.distance_mm / 4, self.distance_mm / 4)

    def _review_dirt(self, look: Look) -> None:
        for dirt in self.dirt:
            shadow, least = self._shadow(dirt, look), look.record_level if dirt.strong else 0.0
            is_there = any(seen.score > least and touches(shadow, seen.patch) for seen in look.sightings)
            dirt.missed_looks = 0 if is_there else dirt.missed_looks + 1
        self.dirt = [dirt for dirt in self.dirt if dirt.missed_looks < _LOOKS_TO_CLEAR][-100:]

    def _lanes_beside_dirt(self, area: Patch) -> list[Patch]:
        lanes, left_mm = [], area.left_mm
        for hidden in sorted((dirt.patch for dirt in self.dirt if dirt.strong), key=lambda patch: patch.left_mm):
            lanes.append(area._replace(left_mm=left_mm, right_mm=min(hidden.left_mm, area.right_mm)))
            left_mm = max(left_mm, hidden.right_mm)
        return [lane for lane in (*lanes, area._replace(left_mm=left_mm)) if width_mm(lane) > 0]


def _could_be_dirt(sighting: Sighting, look: Look) -> bool:
    """Bars across the web can follow each other into the same pixels."""
    return not _runs(sighting, look) and width_mm(sighting.patch) <= width_mm(look.area) / 2


def _runs(sighting: Sighting, look: Look) -> bool:
    """A broken end stays in the same pixels too, so nothing shaped like one is ever called dirt."""
    length = length_mm(sighting.patch)
    return length > length_mm(look.area) / 2 or length > max(4 * width_mm(sighting.patch), 8.0)
