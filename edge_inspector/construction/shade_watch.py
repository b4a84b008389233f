"""One camera's shade along the roll, and what is known of its lamp."""

import math
import statistics
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from edge_inspector.construction.gauge import WINDOW, Event, Gauge, Place, Quantity
from edge_inspector.construction.shade import BANDS, Shade, brightness, colour_difference
from edge_inspector.construction.taught import Taught
from edge_inspector.settings.construction import Tolerances

SPREADS = 3.0  # no tolerance is narrower than so many of the taught cloth's own
_BAND_SPREADS = 5.0
_LIGHTING_FRAMES = 15


@dataclass
class Lamp:
    """How this camera's light differs from that of teaching, in logarithms. It outlasts a restart."""

    level: list[float]  # as people's answers have put it
    side: list[float] | None = None
    references: dict[str, list[float]] = field(default_factory=dict)  # each as it was in that light


def _percent(log: float) -> float:
    return 100 * math.expm1(log)


class ShadeWatch:
    def __init__(
        self, camera: str, taught: Taught, tolerances: Tolerances, numbers: Iterator[int], saved: dict[str, Any] | None
    ) -> None:
        def gauge(quantity: Quantity, tolerance: float, spread: float) -> Gauge:
            limit = max(tolerance, SPREADS * spread)
            return Gauge(quantity, camera, 0.0 if quantity == "colour" else -limit, limit, numbers)

        self._taught = taught
        self._lamp = Lamp(**saved) if saved else Lamp([0.0] * len(taught.level))
        self._level = gauge("shade", tolerances.shade_percent, 100 * taught.level_spread)
        self._bars = gauge("shade", tolerances.shade_percent, 0)  # for those that come while the level is in doubt
        self._side = gauge("side_shade", tolerances.side_shade_percent, 100 * taught.side_spread)
        self._colour = gauge("colour", tolerances.colour_difference, taught.colour_spread)
        self._bar_percent = max(tolerances.shade_percent, 100 * _BAND_SPREADS * taught.band_spread)
        self._lighting: deque[np.ndarray] = deque(maxlen=_LIGHTING_FRAMES)  # bands: what stays put is the lens's
        self._changes: deque[np.ndarray] = deque(maxlen=WINDOW + 2)
        self._sides: deque[np.ndarray] = deque(maxlen=WINDOW)
        self._drift = np.zeros(len(taught.level))  # of the lamp, by a reference
        self._frames_untold = WINDOW
        self._bars_go_on = False

    @property
    def gauges(self) -> tuple[Gauge, ...]:
        return self._level, self._bars, self._side, self._colour

    def saved(self) -> dict[str, Any]:
        return asdict(self._lamp)

    def learn_lighting(self, shades: Sequence[Shade]) -> None:
        self._lighting.extend(shade.bands for shade in shades)

    def add(self, place: Place, shade: Shade, references: dict[str, np.ndarray], spoilt: np.ndarray) -> list[Event]:
        """`references` are the levels of whatever fixed things are in view. `spoilt` bands hold a wide defect."""
        seen = shade.level - self._taught.level - self._lamp.level
        is_told = self._follow_lamp(seen, references)
        change = seen - self._drift
        percent = _percent(brightness(change))
        events = self._find_bar(place, shade, brightness(change), spoilt)
        if spoilt.mean() > 0.3:
            return events
        self._changes.append(change)
        # A background may itself get dirty, so it never condemns cloth that looks as it always did.
        is_sure = is_told and ("patch" in references or self._level.excess(_percent(brightness(seen))) > 0)
        events += self._level.add(place, percent, doubt=not is_sure)
        side = np.zeros_like(change)
        if shade.side is not None:
            if self._lamp.side is None:
                self._lamp.side = [math.copysign(self._taught.side, brightness(shade.side))] * len(change)
            self._sides.append(side := shade.side - self._lamp.side)
            events += self._side.add(place, _percent(brightness(side)), doubt=True)  # one end of a lamp can dim
        if len(change) == 3:
            looks_changed = self._colour.excess(colour_difference(self._taught.level, seen)) > 0 if is_told else False
            is_bar = self._level.stretch is not None and not self._level.stretch.doubt
            is_sure = is_bar or (is_told and ("patch" in references or looks_changed))
            along, across = (colour_difference(self._taught.level, one) for one in (change, side))
            is_sure &= self._colour.excess(along) > 0
            events += self._colour.add(place, max(along, across), doubt=not is_sure)
        return events

    def answer(self, gauge: Gauge, lamp: bool) -> list[Event]:
        """A person has said what changed in the gauge's open stretch."""
        assert gauge.stretch is not None
        if not lamp:
            gauge.stretch = replace(gauge.stretch, doubt=False)
            return [gauge.stretch]

        def lamps_part(changes: deque[np.ndarray]) -> np.ndarray:
            change = np.median(list(changes)[-3:], axis=0)
            return change - brightness(change) if gauge is self._colour else np.full_like(change, brightness(change))

        if gauge is not self._level and self._sides:
            self._lamp.side = (self._lamp.side + lamps_part(self._sides)).tolist()
        if gauge is not self._side and self._changes:
            change = lamps_part(self._changes)
            self._lamp.level = (self._lamp.level + change).tolist()
            self._changes = deque((old - change for old in self._changes), maxlen=self._changes.maxlen)
        return gauge.start_afresh()

    def _follow_lamp(self, seen: np.ndarray, references: dict[str, np.ndarray]) -> bool:
        """Whether a reference tells the lamp's drift. One is first trusted while the cloth looks right."""
        known = self._lamp.references
        looks_right = self._level.excess(_percent(brightness(seen - self._drift))) < 0
        if looks_right and not (self._level.stretch or self._colour.stretch):
            known |= {name: (level - self._drift).tolist() for name, level in references.items() if name not in known}
        drifts = [level - known[name] for name, level in references.items() if name in known]
        self._frames_untold = 0 if drifts else self._frames_untold + 1
        if drifts:
            self._drift = np.mean(drifts, axis=0)
        return self._frames_untold < WINDOW

    def _find_bar(self, place: Place, shade: Shade, level: float, spoilt: np.ndarray) -> list[Event]:
        """A lamp lights a whole frame at once, so a change within one is the cloth's."""
        events = self._bars.close() if not self._bars_go_on else []
        self._bars_go_on = False
        if len(self._lighting) < WINDOW:
            return events
        bands = shade.bands - np.sort(self._lighting, axis=0)[len(self._lighting) // 2]
        self._lighting.append(shade.bands)
        clear = bands[~spoilt]
        if not clear.size or 100 * np.ptp(clear) < max(0.6 * self._bar_percent, 700 * self._taught.band_spread):
            return events
        before = statistics.median(map(brightness, self._changes)) if self._changes else level + float(np.median(bands))
        bands += level
        in_doubt = self._level.stretch is not None and self._level.stretch.doubt
        barred = (100 * abs(np.expm1(bands - before)) > self._bar_percent) & ~spoilt
        barred &= in_doubt | (abs(bands) > abs(before))  # the way back to the right shade is no bar
        if not barred.any():
            return events
        first, last = np.flatnonzero(barred)[[0, -1]].tolist()
        shares = (shade.rim + (1 - 2 * shade.rim) * band / BANDS for band in (first, last + 1))
        start_mm, end_mm = (place.start_mm + share * (place.end_mm - place.start_mm) for share in shares)
        worst = float(bands[barred][abs(bands[barred] - before).argmax()])
        self._bars_go_on = in_doubt
        gauge = self._bars if in_doubt else self._level
        return events + gauge.mark(Place(start_mm, end_mm, *place[2:]), _percent(worst - in_doubt * before))
