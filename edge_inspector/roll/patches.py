"""Rectangles of cloth, and arithmetic on them."""

from collections.abc import Iterable
from typing import NamedTuple

MEMORY_MM = 100_000.0  # how far the cloth can run backwards and still be recognised


class Patch(NamedTuple):
    """A rectangle of cloth: along it, and across from its left edge."""

    start_mm: float
    end_mm: float
    left_mm: float
    right_mm: float


def length_mm(patch: Patch) -> float:
    return patch.end_mm - patch.start_mm


def width_mm(patch: Patch) -> float:
    return patch.right_mm - patch.left_mm


def area_mm2(patch: Patch) -> float:
    return max(length_mm(patch), 0) * max(width_mm(patch), 0)


def size_mm(patch: Patch) -> float:
    """Its length in either direction."""
    return max(length_mm(patch), width_mm(patch))


def middle_mm(patch: Patch) -> float:
    return (patch.start_mm + patch.end_mm) / 2


def between(patch: Patch, start_mm: float, end_mm: float) -> Patch:
    """The part that lies between two places. Its length is 0 or less if there is none."""
    return Patch(max(patch.start_mm, start_mm), min(patch.end_mm, end_mm), patch.left_mm, patch.right_mm)


def lanes_beside(area: Patch, hidden: Iterable[Patch]) -> list[Patch]:
    """What is left of the area without the lanes in which those lie."""
    lanes, left_mm = [], area.left_mm
    for patch in sorted(hidden, key=lambda patch: patch.left_mm):
        lanes.append(area._replace(left_mm=left_mm, right_mm=min(patch.left_mm, area.right_mm)))
        left_mm = max(left_mm, patch.right_mm)
    return [lane for lane in (*lanes, area._replace(left_mm=left_mm)) if width_mm(lane) > 0]


def moved(patch: Patch, along_mm: float) -> Patch:
    return Patch(patch.start_mm + along_mm, patch.end_mm + along_mm, patch.left_mm, patch.right_mm)


def grown(patch: Patch, along_mm: float, across_mm: float) -> Patch:
    start, end, left, right = patch
    return Patch(start - along_mm, end + along_mm, left - across_mm, right + across_mm)


def around(one: Patch, other: Patch) -> Patch:
    """The smallest rectangle that holds both."""
    return Patch(min(one[0], other[0]), max(one[1], other[1]), min(one[2], other[2]), max(one[3], other[3]))


def common(one: Patch, other: Patch) -> Patch:
    """The part that both hold. Its area is 0 if there is none."""
    return Patch(max(one[0], other[0]), min(one[1], other[1]), max(one[2], other[2]), min(one[3], other[3]))


def touches(one: Patch, other: Patch) -> bool:
    return one[0] <= other[1] and other[0] <= one[1] and one[2] <= other[3] and other[2] <= one[3]


def holds(outer: Patch, inner: Patch) -> bool:
    return around(outer, inner) == outer


def likeness(one: Patch, other: Patch) -> float:
    """Intersection over union."""
    shared = area_mm2(common(one, other))
    return shared / (area_mm2(one) + area_mm2(other) - shared) if shared else 0.0
