"""The cloth's position over the last few seconds, so that a frame can be placed by the time of its exposure."""

from bisect import bisect_right
from itertools import pairwise
from statistics import linear_regression

_HISTORY_S = 5.0
_LONGEST_GUESS_S = 0.5
_SHAKE_WINDOW_S = 1.0
_MOST_SHAKE_MM = 4.0
_STEADY_MM_PER_S = 25.0


class Odometer:
    def __init__(self, time_s: float, position_mm: float = 0.0) -> None:
        self._times_s, self._positions_mm = [time_s], [position_mm]

    @property
    def last_mm(self) -> float:
        return self._positions_mm[-1]

    @property
    def last_s(self) -> float:
        return self._times_s[-1]

    def add(self, time_s: float, position_mm: float) -> None:
        if time_s <= self._times_s[-1]:
            self._positions_mm[-1] = position_mm
            return
        self._times_s.append(time_s)
        self._positions_mm.append(position_mm)
        if time_s - self._times_s[0] > 2 * _HISTORY_S:
            stale = max(bisect_right(self._times_s, time_s - _HISTORY_S) - 1, 0)
            del self._times_s[:stale], self._positions_mm[:stale]

    def at(self, time_s: float) -> float:
        """Between readings it interpolates. After the last, it goes on at the last speed for a moment."""
        times, positions = self._times_s, self._positions_mm
        if time_s == times[-1]:
            return positions[-1]
        if time_s > times[-1]:
            return positions[-1] + self.speed_mm_per_s() * min(time_s - times[-1], _LONGEST_GUESS_S)
        after = bisect_right(times, time_s)
        if after == 0:
            return positions[0]
        share = (time_s - times[after - 1]) / (times[after] - times[after - 1])
        return positions[after - 1] + share * (positions[after] - positions[after - 1])

    def speed_mm_per_s(self, over_s: float = 0.06) -> float:
        return (self.last_mm - self.at(self._times_s[-1] - over_s)) / over_s

    def course(self, time_s: float) -> tuple[float, float]:
        """Position and speed to aim by. Cloth that shakes under beat-up is aimed at by the middle of its swing."""
        first = bisect_right(self._times_s, self._times_s[-1] - _SHAKE_WINDOW_S)
        positions = self._positions_mm[first:]
        forwards = [after > before for before, after in pairwise(positions) if after != before]
        if sum(one != other for one, other in pairwise(forwards)) >= 3:
            speed, middle_mm = linear_regression([each - time_s for each in self._times_s[first:]], positions)
            if abs(middle_mm - self.last_mm) <= _MOST_SHAKE_MM:  # or else it is starting or stopping
                return middle_mm, speed
        speed = self.speed_mm_per_s()
        gained = speed - self.speed_mm_per_s(0.16)  # a speed is measured over the past, and lags while it changes
        return self.at(time_s), speed + (0.8 * gained if _STEADY_MM_PER_S < abs(gained) < abs(speed) else 0.0)
