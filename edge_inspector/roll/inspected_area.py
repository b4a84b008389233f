"""Which part of a roll was inspected, from rectangles that may overlap."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import NamedTuple

from edge_inspector.roll.patches import Patch

SLIVER_MM = 1.0  # a gap this small is rounding, and narrower than any defect


class Slab(NamedTuple):
    """A length of the roll over which the same spans of the width were missed."""

    start_mm: float
    end_mm: float
    missed: tuple[tuple[float, float], ...]
    inspected_width_mm: float


class InspectedArea:
    """The union of `inspected`, within `cloth`."""

    def __init__(self, cloth: Patch, inspected: Iterable[Patch]) -> None:
        self.cloth = cloth
        self.width_mm = max(cloth.right_mm - cloth.left_mm, 0.0)
        self.slabs = _sweep(cloth, inspected) if self.width_mm else []
        self._starts_mm = [slab.start_mm for slab in self.slabs]
        areas_mm2 = ((slab.end_mm - slab.start_mm) * slab.inspected_width_mm for slab in self.slabs)
        self._before_mm2 = list(accumulate(areas_mm2, initial=0.0))

    def up_to_mm2(self, position_mm: float) -> float:
        """The inspected area between the head of the roll and a position."""
        index = bisect_right(self._starts_mm, position_mm) - 1
        if index < 0:
            return 0.0
        slab = self.slabs[index]
        return self._before_mm2[index] + (min(position_mm, slab.end_mm) - slab.start_mm) * slab.inspected_width_mm

    def gaps(self) -> list[Patch]:
        """Rectangles that together are all the cloth not inspected."""
        gaps: list[Patch] = []
        growing: dict[tuple[float, float], float] = {}  # a missed span, and where it began
        for slab in self.slabs:
            for span in [span for span in growing if span not in slab.missed]:
                gaps.append(Patch(growing.pop(span), slab.start_mm, *span))
            for span in slab.missed:
                growing.setdefault(span, slab.start_mm)
        gaps.extend(Patch(start_mm, self.cloth.end_mm, *span) for span, start_mm in growing.items())
        return sorted(gaps)

    def lengths_narrower_than(self, width_mm: float) -> list[tuple[float, float]]:
        """The stretches of the roll over which less than this width, or nothing, was inspected."""
        stretches: list[tuple[float, float]] = []
        for slab in self.slabs:
            if slab.inspected_width_mm < width_mm or not slab.inspected_width_mm:
                joins = stretches and stretches[-1][1] == slab.start_mm
                stretches.append((stretches.pop()[0] if joins else slab.start_mm, slab.end_mm))
        return stretches


def _sweep(cloth: Patch, inspected: Iterable[Patch]) -> list[Slab]:
    waiting = sorted((patch for patch in inspected if patch.end_mm > patch.start_mm), reverse=True)
    edges_mm = {cloth.start_mm, cloth.end_mm}
    edges_mm.update(edge for patch in waiting for edge in patch[:2] if cloth.start_mm < edge < cloth.end_mm)
    slabs: list[Slab] = []
    active: list[Patch] = []
    for start_mm, end_mm in pairwise(sorted(edges_mm)):
        while waiting and waiting[-1].start_mm <= start_mm:
            active.append(waiting.pop())
        active = [patch for patch in active if patch.end_mm > start_mm]
        missed = _missed_spans(cloth, active)
        if slabs and slabs[-1].missed == missed:
            slabs[-1] = slabs[-1]._replace(end_mm=end_mm)
        else:
            width_mm = cloth.right_mm - cloth.left_mm - sum(right - left for left, right in missed)
            slabs.append(Slab(start_mm, end_mm, missed, width_mm))
    return _without_slivers(slabs)


def _missed_spans(cloth: Patch, patches: list[Patch]) -> tuple[tuple[float, float], ...]:
    missed = []
    reached_mm = cloth.left_mm
    for left_mm, right_mm in [*sorted(patch[2:] for patch in patches), (cloth.right_mm, cloth.right_mm)]:
        left_mm = min(left_mm, cloth.right_mm)
        if left_mm - reached_mm > SLIVER_MM or (left_mm, reached_mm) == (cloth.right_mm, cloth.left_mm):
            missed.append((reached_mm, left_mm))
        reached_mm = max(reached_mm, left_mm, right_mm)
    return tuple(missed)


def _without_slivers(slabs: list[Slab]) -> list[Slab]:
    """Give a lone sliver to its neighbour. A run of slivers stays: together they may be a real gap."""
    is_sliver = [slab.end_mm - slab.start_mm <= SLIVER_MM for slab in slabs]
    kept: list[Slab] = []
    for index, slab in enumerate(slabs):
        if sum(is_sliver[max(index - 1, 0) : index + 2]) == 1 and is_sliver[index] and len(slabs) > 1:
            slab = slabs[index - 1 if index else 1]._replace(start_mm=slab.start_mm, end_mm=slab.end_mm)
        if kept and kept[-1].missed == slab.missed:
            slab = slab._replace(start_mm=kept.pop().start_mm)
        kept.append(slab)
    return kept
