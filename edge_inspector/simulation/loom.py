"""The motion of the cloth."""

import math
from collections import deque
from typing import NamedTuple

from edge_inspector.hardware.clock import Clock

ACCELERATION_MM_PER_S2 = 1000.0


class _Move(NamedTuple):
    start_s: float
    from_mm: float
    from_speed: float
    to_speed: float


class Loom:
    """Its position is the place on the cloth that lies under the first camera's centre."""

    def __init__(self, clock: Clock, position_mm: float) -> None:
        self._clock = clock
        self._moves = deque([_Move(clock.now(), position_mm, 0.0, 0.0)], maxlen=32)
        self._set_speed = 0.0
        self._is_held = False

    def drive(self, speed_mm_per_s: float) -> None:
        """Speed up or slow down to this speed. Below 0 is backwards."""
        self._set_speed = speed_mm_per_s
        now_s = self._clock.now()
        self._moves.appendleft(_Move(now_s, *self.motion(now_s), 0.0 if self._is_held else speed_mm_per_s))

    def hold(self, is_held: bool) -> None:
        """The stop relay."""
        if is_held != self._is_held:
            self._is_held = is_held
            self.drive(self._set_speed)

    @property
    def position_mm(self) -> float:
        return self.motion(self._clock.now())[0]

    def motion(self, time_s: float) -> tuple[float, float]:
        """Position and speed, now or a moment ago."""
        moves = self._moves.copy()
        move = next((move for move in moves if move.start_s <= time_s), moves[-1])
        elapsed_s, change = max(time_s - move.start_s, 0.0), move.to_speed - move.from_speed
        ramp_s = min(elapsed_s, abs(change) / ACCELERATION_MM_PER_S2)
        speed = move.from_speed + math.copysign(ACCELERATION_MM_PER_S2 * ramp_s, change)
        return move.from_mm + (move.from_speed + speed) / 2 * ramp_s + move.to_speed * (elapsed_s - ramp_s), speed
