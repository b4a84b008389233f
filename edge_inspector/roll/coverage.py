"""Where each roll begins and ends, what of it was inspected and by which style, and where its length is unknown.

Everything here is a place on the cloth, which runs on from roll to roll.
"""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from edge_inspector.roll.patches import MEMORY_MM, Patch, area_mm2, around, between, common, grown, touches

UNKNOWN_STANDS_FOR_MM = 50.0  # the room that a stretch of unknown length takes in a roll's positions
LEAST_STYLE_RUN_MM = 5.0  # less new cloth than this is the jitter of a standing loom
MOST_LANES = 64
REMEMBERED_MM = 2 * MEMORY_MM  # a roll outlasts its defects
_WANDER_MM = 2.0  # how far a lane's edges may move from frame to frame and still be one rectangle
_ROUNDING_MM = 0.01


class Named(Protocol):
    @property
    def style(self) -> str: ...


class Run(Named, Protocol):
    """Cloth that one style inspected, live or as it was recorded."""

    @property
    def start_mm(self) -> float: ...

    @property
    def end_mm(self) -> float: ...


Style = TypeVar("Style", bound=Named)  # a style's name, and whatever else is recorded of how it inspected


@dataclass(eq=False)
class Roll:
    id: int
    name: str
    origin_mm: float  # its head
    width_mm: float
    started_at: float
    length_mm: float = 0.0
    margin_mm: float = 0.0  # at each selvedge, which the detector cannot inspect
    ended_at: float | None = None
    clock_was_set: bool = True
    rules: str | None = None  # those that it was graded by when it ended
    styles: frozenset[str] = frozenset()  # those that had inspected it by then

    @property
    def end_mm(self) -> float:
        return self.origin_mm + self.length_mm

    def admits(self, style: str) -> bool:
        """The tail of a finished roll is still in view when the next style starts, and is not that style's to judge."""
        return self.ended_at is None or not self.styles or style in self.styles

    def own(self, patch: Patch) -> Patch:
        """From this roll's head, and within its edges."""
        longest_mm = math.inf if self.ended_at is None else self.length_mm
        start, end = (min(max(place - self.origin_mm, 0.0), longest_mm) for place in patch[:2])
        return Patch(start, end, *(min(max(side, 0.0), self.width_mm) for side in patch[2:]))


@dataclass(eq=False)
class Lane:
    """Frames that follow each other. It never claims more than was seen: it keeps the narrowest of their widths."""

    id: int
    roll: Roll
    first: Patch
    patch: Patch


@dataclass(eq=False)
class StyleRun(Generic[Style]):
    id: int
    roll: Roll
    inspected_by: Style
    start_mm: float
    end_mm: float

    @property
    def style(self) -> str:
        return self.inspected_by.style


@dataclass(eq=False)
class UnknownLength:
    """It is open while nothing measures the cloth, and is withdrawn if the cloth proves not to have moved."""

    id: int
    roll: Roll
    start_mm: float
    end_mm: float
    is_withdrawn: bool = False


Change = Roll | Lane | StyleRun | UnknownLength


class Coverage(Generic[Style]):
    """`rolls` are the recent ones, oldest first; `lanes`, `runs` and `unknown` are those of the last."""

    def __init__(
        self,
        new_id: Callable[[type], int],
        rolls: list[Roll],
        lanes: Iterable[Lane] = (),
        runs: Iterable[StyleRun[Style]] = (),
        unknown: Iterable[UnknownLength] = (),
    ) -> None:
        self._new_id = new_id
        self._rolls = rolls
        self._lanes = deque(lanes, maxlen=MOST_LANES)
        self._runs = list(runs)
        self._covered_to_mm = max((lane.patch.end_mm for lane in self._lanes), default=-math.inf)
        self._open: UnknownLength | None = None
        self._trusted_from_mm = -math.inf  # cloth that runs back past here is not where it seems to be
        for stretch in unknown:
            if stretch.end_mm > stretch.start_mm:
                self._trusted_from_mm = stretch.end_mm
            else:
                self._open = stretch
        self._changes: dict[Change, None] = {self.roll: None}

    @property
    def roll(self) -> Roll:
        """The one on the loom."""
        return self._rolls[-1]

    @property
    def runs(self) -> list[StyleRun[Style]]:
        return self._runs

    def find_roll(self, roll_id: int) -> Roll | None:
        return next((roll for roll in self._rolls if roll.id == roll_id), None)

    def roll_at(self, place_mm: float) -> Roll:
        place_mm = max(place_mm, self._trusted_from_mm)
        return next((roll for roll in reversed(self._rolls) if roll.origin_mm <= place_mm), self._rolls[0])

    def split(self, patch: Patch) -> Iterator[tuple[Roll, Patch]]:
        """The part that lies on each roll."""
        end_mm, first = math.inf, self.roll_at(patch.start_mm)
        for roll in reversed(self._rolls):
            part = between(patch, -math.inf if roll is first else roll.origin_mm, end_mm)
            if part.end_mm > part.start_mm:
                yield roll, part
            if roll is first:
                return
            end_mm = roll.origin_mm

    def take_changes(self) -> list[Change]:
        changes, self._changes = list(self._changes), {}
        return changes

    def start_at(self, place_mm: float) -> None:
        """Move the head of a roll that has no length yet."""
        self.roll.origin_mm = place_mm
        self._changes[self.roll] = None

    def extend_to(self, place_mm: float) -> None:
        if place_mm > self.roll.end_mm:
            self.roll.length_mm = place_mm - self.roll.origin_mm
            self._changes[self.roll] = None

    def cover(self, area: Patch, style: Style, margin_mm: float = 0.0) -> float:
        """Note cloth as inspected. `margin_mm` is what had to be left out at a selvedge.

        Returns the area, in square millimetres, that is new to its lane.
        """
        new_mm2 = 0.0
        area = between(area, self._trusted_from_mm, math.inf)
        for roll, part in self.split(area):
            if not roll.admits(style.style):
                continue
            if margin_mm > roll.margin_mm:
                roll.margin_mm = margin_mm
                self._changes[roll] = None
            if area_mm2(roll.own(part)):
                new_mm2 += self._add_to_lane(roll, between(part, roll.origin_mm, math.inf))
        start_mm = max(area.start_mm, self._covered_to_mm, self.roll.origin_mm)
        if self._runs and self._runs[-1].inspected_by == style and area.end_mm > start_mm:
            self._runs[-1].end_mm = self._covered_to_mm = area.end_mm
            self._changes[self._runs[-1]] = None
        elif area.end_mm > start_mm + LEAST_STYLE_RUN_MM:
            self._add_run(style, start_mm, area.end_mm)
            self._covered_to_mm = area.end_mm
        return new_mm2

    def lose_measure(self, front_mm: float) -> None:
        """Cloth may be passing unmeasured. `front_mm` is the furthest place that any camera has had in view."""
        if self._open is None:
            place_mm = max(front_mm, self.roll.end_mm, self._covered_to_mm)
            self._open = UnknownLength(self._new_id(UnknownLength), self.roll, place_mm, place_mm)
            self._changes[self._open] = None

    def regain_measure(self) -> None:
        """The cloth is where it was thought to be."""
        if self._open:
            self._open.is_withdrawn = True
            self._changes[self._open], self._open = None, None

    def skip_unknown_length(self, stood_since_cut: bool = False) -> float:
        """The cloth has moved by a length that nobody knows. Returns the place at which it is to go on.

        If it has stood since the last roll ended, all of that length lies on the last roll.
        """
        assert self._open is not None
        resume_mm = max(self._open.start_mm, self.roll.end_mm) + UNKNOWN_STANDS_FOR_MM
        if stood_since_cut and not self.roll.length_mm:
            self.regain_measure()
        else:
            self._close_unknown_length(resume_mm)
        self._trusted_from_mm = resume_mm
        return resume_mm

    def end_roll(self, rules: str, next_name: str | None, width_mm: float, at: float, clock_is_set: bool) -> None:
        """Cut the cloth at the roll's end. What was inspected beyond it goes to the next roll."""
        was_unmeasured = self._open is not None
        if self._open:
            self._close_unknown_length(self._open.start_mm)
        ended, runs, roll_id = self.roll, self._runs, self._new_id(Roll)
        cut_mm, ended.ended_at, ended.rules = ended.end_mm, at, rules
        ended.styles = frozenset(run.style for run in runs)
        ended.clock_was_set &= clock_is_set
        self._rolls = [roll for roll in self._rolls if roll.end_mm > cut_mm - REMEMBERED_MM]
        self._rolls.append(
            Roll(roll_id, next_name or f"Roll {roll_id}", cut_mm, width_mm, at, clock_was_set=clock_is_set)
        )
        self._changes |= {ended: None, self.roll: None}
        self._runs = []
        for lane in [lane for lane in self._lanes if lane.roll is ended and lane.patch.end_mm > cut_mm]:
            self.roll.margin_mm = ended.margin_mm
            self._add_to_lane(self.roll, between(lane.patch, cut_mm, math.inf))
            self._changes[lane] = None
        for run in [run for run in runs if run.end_mm > cut_mm]:
            if run.end_mm > cut_mm + LEAST_STYLE_RUN_MM:
                self._add_run(run.inspected_by, max(run.start_mm, cut_mm), run.end_mm)
            self._changes[run] = None
        if was_unmeasured:
            self.lose_measure(cut_mm)

    def _close_unknown_length(self, end_mm: float) -> None:
        assert self._open is not None
        self._open.end_mm = end_mm
        self.extend_to(end_mm)
        self._changes[self._open], self._open = None, None

    def _add_run(self, style: Style, start_mm: float, end_mm: float) -> None:
        self._runs.append(StyleRun(self._new_id(StyleRun), self.roll, style, start_mm, end_mm))
        self._changes[self._runs[-1]] = None

    def _add_to_lane(self, roll: Roll, area: Patch) -> float:
        for lane in self._lanes:
            wander_mm = max(abs(area.left_mm - lane.first.left_mm), abs(area.right_mm - lane.first.right_mm))
            if lane.roll is roll and wander_mm <= _WANDER_MM and touches(grown(lane.patch, _ROUNDING_MM, 0), area):
                self._lanes.remove(lane)
                new_mm2 = area_mm2(area) - area_mm2(common(lane.patch, area))
                lane.patch = Patch(*around(lane.patch, area)[:2], *common(lane.patch, area)[2:])
                break
        else:
            lane, new_mm2 = Lane(self._new_id(Lane), roll, area, area), area_mm2(area)
        self._lanes.appendleft(lane)
        self._changes[lane] = None
        return new_mm2


def main_style(runs: Iterable[Run]) -> str | None:
    """The one that inspected most."""
    lengths: Counter[str] = Counter()
    for run in runs:
        lengths[run.style] += round(run.end_mm - run.start_mm)
    return max(lengths, key=lengths.__getitem__, default=None)
