"""The cloth's position over the last few seconds, so that a frame can be placed by the time of its exposure."""

from bisect import bisect_right

_HISTORY_S = 5.0
_LONGEST_GUESS_S = 0.5


class Odometer:
    def __init__(self, time_s: float, position_mm: float = 0.0) -> None:
        self._times_s, self._positions_mm = [time_s], [position_mm]

    @property
    def last_mm(self) -> float:
        return self._positions_mm[-1]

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
