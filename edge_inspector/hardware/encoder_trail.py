"""Where the encoder was at every recent moment, for cameras that take their pictures by travel."""

import threading
from collections import deque

import numpy as np

from edge_inspector.hardware.clock import Clock
from edge_inspector.hardware.pins import ReadCounts
from edge_inspector.hardware.worker import Worker

_READ_EVERY_S = 0.004
_KEPT_READINGS = 1000
_PROMPT_S = 0.0005  # a reading that took longer was interrupted, so its moment is unknown
# Cloth is heavy. What changes faster than this is the encoder's steps and the system's delays, not travel.
_SMOOTHING_S = np.linspace(-0.012, 0.012, 7)


class EncoderTrail:
    """Its `read_counts` takes the place of the encoder's own, which only one thread may call at a time."""

    def __init__(self, read_counts: ReadCounts, mm_per_count: float, clock: Clock) -> None:
        self._read_counts, self._mm_per_count, self._clock = read_counts, mm_per_count, clock
        self._lock = threading.Lock()
        self._readings = deque([(clock.now(), read_counts() * mm_per_count)], maxlen=_KEPT_READINGS)
        self._worker = Worker(clock, "encoder", self._note)
        self._worker.start()

    def read_counts(self) -> float:
        with self._lock:
            return self._read_counts()

    def now_mm(self) -> float:
        return self.read_counts() * self._mm_per_count

    def at(self, times_s: np.ndarray) -> np.ndarray | None:
        """The positions at rising times, once those are well past. None if they are too long ago, or never read."""
        for _ in range(250):
            if self._readings[-1][0] >= times_s[-1] + _SMOOTHING_S[-1]:
                break
            self._clock.sleep(_READ_EVERY_S)
        else:
            return None
        near = []
        for reading in reversed(self._readings.copy()):
            near.append(reading)
            if reading[0] <= times_s[0] + _SMOOTHING_S[0]:
                read_s, read_mm = np.array(near[::-1]).T
                return np.interp(times_s[:, None] + _SMOOTHING_S, read_s, read_mm).mean(axis=1)
        return None

    def close(self) -> None:
        self._worker.stop()

    def _note(self) -> float:
        with self._lock:
            before_s, counts, after_s = self._clock.now(), self._read_counts(), self._clock.now()
        if after_s - before_s < _PROMPT_S or after_s - self._readings[-1][0] > 5 * _READ_EVERY_S:
            self._readings.append(((before_s + after_s) / 2, counts * self._mm_per_count))
        return _READ_EVERY_S
