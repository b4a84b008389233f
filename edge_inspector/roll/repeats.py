"""The same defect, at one place across the cloth, at a steady period: the print of a damaged roller or pattern."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from edge_inspector.roll.patches import Patch, length_mm, middle_mm, size_mm
from edge_inspector.roll.tracking import runs

LEAST_REPEATS = 4
_SHORTEST_MM, _LONGEST_MM = 20.0, 5000.0
_ACROSS_MM = 6.0  # how far the cloth wanders
_STEADY_MM, _STEADY_SHARE = 4.0, 0.01
_SLIP_SHARE, _MOST_SLIP_MM = 0.035, 10.0  # a wheel's slip comes and goes, and evens out over a long period
_NAMED_WITHIN = 0.03  # cloth slips and shrinks on a roller


class Repeat(NamedTuple):
    period_mm: float
    patch: Patch  # from its first defect to its last
    defect_ids: tuple[int, ...]


def find_repeats(defects: Mapping[int, Patch]) -> list[Repeat]:
    """One defect may be missing between two that were found, and a few strangers may lie among them."""
    lanes: defaultdict[int, list[tuple[float, int]]] = defaultdict(list)
    ordered = sorted((middle_mm(patch), key) for key, patch in defects.items() if length_mm(patch) < _LONGEST_MM)
    for place in ordered:
        own = _lane(defects[place[1]])
        for beside in (own - 1, own, own + 1):
            lanes[beside].append(place)
    repeats: list[Repeat] = []
    taken: set[int] = set()
    for place in ordered:
        if place[1] in taken:
            continue
        lane = lanes[_lane(defects[place[1]])]
        index = bisect_left(lane, place)
        chains = (_chain(defects, lane, index, after) for after in range(index + 1, min(index + 4, len(lane))))
        period_mm, keys = max(chains, key=lambda chain: len(chain[1]), default=(0.0, []))
        if len(keys) > 2:  # if the second was missed, these are only every other one
            halved = _chain(defects, lane, index, bisect_left(lane, (middle_mm(defects[keys[1]]), keys[1])), 2)
            period_mm, keys = halved if len(halved[1]) > len(keys) else (period_mm, keys)
        if len(keys) >= LEAST_REPEATS and taken.isdisjoint(keys):
            taken.update(keys)
            start, end, left, right = zip(*(defects[key] for key in keys), strict=True)
            repeats.append(Repeat(period_mm, Patch(min(start), max(end), min(left), max(right)), tuple(keys)))
    return repeats


def are_alike(one: Patch, other: Patch) -> bool:
    if abs(one.left_mm + one.right_mm - other.left_mm - other.right_mm) / 2 > _ACROSS_MM:
        return False
    small_mm, large_mm = sorted((size_mm(one), size_mm(other)))
    return large_mm <= 2 * small_mm + 4 and runs(one) == runs(other)


def source_of(period_mm: float, lengths_mm: Mapping[str, float]) -> str | None:
    """The roller or pattern whose length is nearest the period, if it is near enough."""
    name = min(lengths_mm, key=lambda name: abs(lengths_mm[name] - period_mm), default=None)
    return name if name is not None and abs(lengths_mm[name] - period_mm) <= _NAMED_WITHIN * period_mm else None


def _lane(patch: Patch) -> int:
    return round((patch.left_mm + patch.right_mm) / 2 / _ACROSS_MM)


def _chain(
    defects: Mapping[int, Patch], lane: list[tuple[float, int]], first: int, second: int, periods: int = 1
) -> tuple[float, list[int]]:
    """The period of two defects that lie so many apart, and all that keep to it from the first on."""
    (first_mm, first_key), (last_mm, second_key) = lane[first], lane[second]
    period_mm, patch = (last_mm - first_mm) / periods, defects[first_key]
    if not _SHORTEST_MM <= period_mm <= _LONGEST_MM or not are_alike(patch, defects[second_key]):
        return period_mm, []
    keys, last, steps = [first_key, second_key], second, 1
    steady_mm, slip_mm = max(_STEADY_MM, _STEADY_SHARE * period_mm), min(_SLIP_SHARE * period_mm, _MOST_SLIP_MM)
    while steps <= 2:
        due_mm, slack_mm = last_mm + steps * period_mm, max(steady_mm, steps * slip_mm)
        near = range(bisect_left(lane, (due_mm - slack_mm,)), bisect_left(lane, (due_mm + slack_mm,)))
        found = next((index for index in near if are_alike(defects[keys[-1]], defects[lane[index][1]])), None)
        if found is None or found - last > 3:  # among many defects, some keep to any period by chance
            steps += 1
            continue
        last, periods, steps = found, periods + steps, 1
        last_mm = lane[last][0]
        keys.append(lane[last][1])
        period_mm = (last_mm - first_mm) / periods
    return period_mm, keys
