"""One quantity along the roll: readings to plot, and the stretches where it is out of tolerance."""

import statistics
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

Quantity = Literal["picks", "ends", "skew", "bow", "width", "shade", "side_shade", "colour"]

NAMES: dict[Quantity, tuple[str, str]] = {  # in words, and its unit
    "picks": ("Picks", " a cm"),
    "ends": ("Ends", " a cm"),
    "skew": ("Skew", "%"),
    "bow": ("Bow", "%"),
    "width": ("Width", " mm"),
    "shade": ("Shade", "%"),
    "side_shade": ("Shade from side to side", "%"),
    "colour": ("Colour difference", ""),
}
READING_EVERY_MM = 250.0
WINDOW = 5  # measurements; most of them must be out of tolerance


class Place(NamedTuple):
    start_mm: float
    end_mm: float
    left_mm: float
    right_mm: float


@dataclass(frozen=True)
class Reading:
    """A smoothed value, and the band that it should lie in."""

    quantity: Quantity
    camera: str  # empty for the width
    along_mm: float
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Stretch:
    """Cloth that is out of tolerance. It is told again, under the same number, as it grows and when it has ended."""

    number: int
    quantity: Quantity
    camera: str
    place: Place
    worst: float
    low: float
    high: float
    doubt: bool  # the lamp may have changed, and not the cloth: only a person can say
    ended: bool = False

    @property
    def message(self) -> str:
        name, unit = NAMES[self.quantity]
        text = f"{name} {self.worst:.1f}{unit}, outside {self.low:.1f} to {self.high:.1f}"
        return f"{text}: the cloth or the lamp has changed" if self.doubt else text


Event = Reading | Stretch


class Gauge:
    def __init__(self, quantity: Quantity, camera: str, low: float, high: float, numbers: Iterator[int]) -> None:
        self.quantity, self.low, self.high = quantity, low, high
        self.stretch: Stretch | None = None  # while it is open
        self._camera, self._numbers = camera, numbers
        self._recent: deque[tuple[Place, float]] = deque(maxlen=WINDOW)
        self._read_mm: float | None = None
        self._since_marked = WINDOW

    @property
    def is_uneasy(self) -> bool:
        """Whether the next few measurements may open a stretch or close one."""
        outs = [self.excess(value) > 0 for _, value in self._recent]
        return len(outs) < WINDOW or (not all(outs) if self.stretch else any(outs))

    def excess(self, value: float) -> float:
        return max(self.low - value, value - self.high)

    def add(self, place: Place, value: float, doubt: bool = False) -> list[Event]:
        """`place` is the cloth that the measurement stands for."""
        self._recent.append((place, value))
        self._since_marked += 1
        smoothed = statistics.median(value for _, value in self._recent)
        outs = [where for where, value in self._recent if self.excess(value) > 0]
        events: list[Event] = []
        if 2 * len(outs) > WINDOW and self.excess(value) > 0:
            worst = smoothed if self.excess(smoothed) > 0 else value
            events.append(self._extend(place._replace(start_mm=outs[0].start_mm), worst, doubt))
        elif not outs and self._since_marked > 1:
            events += self.close()
        middle = self._recent[len(self._recent) // 2][0]
        along_mm = (middle.start_mm + middle.end_mm) / 2
        if self._read_mm is None or abs(along_mm - self._read_mm) >= READING_EVERY_MM:
            self._read_mm = along_mm
            events.append(Reading(self.quantity, self._camera, along_mm, smoothed, self.low, self.high))
        return events

    def mark(self, place: Place, worst: float) -> list[Event]:
        """Cloth that one frame alone shows to be out of tolerance."""
        self._since_marked = 0
        reading = Reading(self.quantity, self._camera, (place.start_mm + place.end_mm) / 2, worst, self.low, self.high)
        return [self._extend(place, worst, False), reading]

    def carry_on(self, to_mm: float) -> list[Event]:
        """Take an open stretch on through cloth that was not measured."""
        stretch = self.stretch
        return [self._extend(stretch.place._replace(end_mm=to_mm), stretch.worst, stretch.doubt)] if stretch else []

    def close(self) -> list[Event]:
        ended, self.stretch = self.stretch, None
        return [replace(ended, ended=True)] if ended else []

    def start_afresh(self) -> list[Event]:
        self._recent.clear()
        return self.close()

    def _extend(self, place: Place, worst: float, doubt: bool) -> Stretch:
        if old := self.stretch:
            starts, ends, lefts, rights = zip(old.place, place, strict=True)
            place = Place(min(starts), max(ends), min(lefts), max(rights))
            self.stretch = replace(old, place=place, worst=max(old.worst, worst, key=self.excess))
        else:
            number = next(self._numbers)
            self.stretch = Stretch(number, self.quantity, self._camera, place, worst, self.low, self.high, doubt)
        return self.stretch
