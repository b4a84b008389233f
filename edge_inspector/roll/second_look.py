"""Telling defects in the cloth from dirt on the lens: look again once the cloth has moved.

What has moved with the cloth is a defect. What has stayed in the same pixels is dirt. What is gone, though its place
is still in view, was passing by. Anything that cannot be told counts as a defect.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from edge_inspector.roll.patches import (
    Patch,
    area_mm2,
    around,
    common,
    grown,
    holds,
    lanes_beside,
    length_mm,
    likeness,
    moved,
    touches,
    width_mm,
)
from edge_inspector.roll.tracking import NEAR_MM, Sighting

_ALIKE = 0.3  # intersection over union
_CLEAR_LEAD = 0.15  # by which staying must explain a second look better than moving
_LOOKS_TO_CLEAR = 3
_PLACES = 8  # looks that are kept apart within the distance of a second look


class Look(NamedTuple):
    """One inspected frame, in the cloth's coordinates."""

    position_mm: float
    area: Patch
    sightings: Sequence[Sighting]


class Settled(NamedTuple):
    """Sightings that are now certain, and cloth on which none is still in doubt."""

    sightings: list[Sighting]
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
    is_of_standing_cloth: bool


class SecondLook:
    """For one camera. `distance_mm` is the travel after which a defect and dirt look different."""

    def __init__(self, distance_mm: float, is_known: Callable[[Sighting], bool]) -> None:
        self.distance_mm = distance_mm
        self.dirt: list[Dirt] = []
        self._is_known = is_known
        self._held: list[_Held] = []
        self._visited_mm: deque[float] = deque(maxlen=2 * _PLACES)

    def __len__(self) -> int:
        """The looks that wait."""
        return len(self._held)

    def wanted_after_mm(self) -> float | None:
        """Where a new defect was seen that waits for its second look."""
        return next((held.look.position_mm for held in self._held if held.urgent), None)

    def settle(self, look: Look) -> Settled:
        self._review_dirt(look)
        certain: list[Sighting] = []
        areas: list[Patch] = []
        for held in [held for held in self._held if abs(look.position_mm - held.look.position_mm) >= self.distance_mm]:
            self._held.remove(held)
            for suspect in held.suspects:
                certain += self._judge(suspect, held, look)
            if held.strong:
                areas.append(held.look.area)
        # Of cloth that stands or rocks, the first look and the latest are kept: a drip stays, and a hand goes away.
        stands = any(self._is_at(look, place_mm) for place_mm in self._visited_mm)
        if stands:
            self._held = [
                one for one in self._held if not (one.is_of_standing_cloth and self._is_at(look, one.look.position_mm))
            ]
        else:
            self._visited_mm.append(look.position_mm)
        suspects = [seen for seen in look.sightings if seen not in certain and not self._is_dirt(seen, look)]
        certain += [suspect for suspect in suspects if _runs(suspect, look) and self._is_known(suspect)]
        suspects = [suspect for suspect in suspects if suspect not in certain]
        strong = [suspect for suspect in suspects if _is_strong(suspect)]
        if suspects:
            self._held.append(_Held(look, suspects, bool(strong), not all(map(self._is_known, strong)), stands))
        if not strong:
            areas.append(look.area)
        return Settled(certain, [lane for area in areas for lane in self._lanes_beside_dirt(area)])

    def give_up(self) -> Settled:
        """No second look will come, so whatever waits for one is a defect."""
        held, self._held = self._held, []
        lanes = [lane for one in held if one.strong for lane in self._lanes_beside_dirt(one.look.area)]
        return Settled([suspect for one in held for suspect in one.suspects], lanes)

    def _is_at(self, look: Look, place_mm: float) -> bool:
        return abs(look.position_mm - place_mm) < self.distance_mm / _PLACES

    def _judge(self, suspect: Sighting, held: _Held, second: Look) -> list[Sighting]:
        """The sightings that show the suspect to be a defect, if it is one."""
        first = held.look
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
            self.dirt.append(Dirt(patch, _is_strong(suspect) and _is_strong(with_lens)))
            return []
        would_show = holds(grown(second.area, 0, NEAR_MM), nearby)
        if held.is_of_standing_cloth:  # a hand reaches in from the edge of the view
            would_show |= area_mm2(in_view) > area_mm2(suspect.patch) / 2 and length_mm(in_view) > self.distance_mm
        if would_show and not any(touches(nearby, seen.patch) for seen in with_cloth):
            return []
        return [suspect, *(seen for seen, alike in with_cloth.items() if alike > _ALIKE)]

    def _is_dirt(self, sighting: Sighting, look: Look) -> bool:
        return any(
            holds(self._shadow(dirt, look), sighting.patch) and (dirt.strong or not _is_strong(sighting))
            for dirt in self.dirt
        )

    def _shadow(self, dirt: Dirt, look: Look) -> Patch:
        return grown(moved(dirt.patch, look.position_mm), self.distance_mm / 4, self.distance_mm / 4)

    def _review_dirt(self, look: Look) -> None:
        for dirt in self.dirt:
            shadow = self._shadow(dirt, look)
            there = (seen for seen in look.sightings if touches(shadow, seen.patch))
            is_there = any(_is_strong(seen) or not dirt.strong for seen in there)
            dirt.missed_looks = 0 if is_there else dirt.missed_looks + 1
        self.dirt = [dirt for dirt in self.dirt if dirt.missed_looks < _LOOKS_TO_CLEAR][-100:]

    def _lanes_beside_dirt(self, area: Patch) -> list[Patch]:
        return lanes_beside(area, (dirt.patch for dirt in self.dirt if dirt.strong))


def _is_strong(sighting: Sighting) -> bool:
    return sighting.level != "candidate"


def _could_be_dirt(sighting: Sighting, look: Look) -> bool:
    """Bars across the web can follow each other into the same pixels."""
    return not _runs(sighting, look) and width_mm(sighting.patch) <= width_mm(look.area) / 2


def _runs(sighting: Sighting, look: Look) -> bool:
    """A broken end stays in the same pixels too, so nothing shaped like one is ever called dirt."""
    length = length_mm(sighting.patch)
    return length > length_mm(look.area) / 2 or length > max(4 * width_mm(sighting.patch), 8.0)
