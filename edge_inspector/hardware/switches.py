"""Outputs and inputs in terms of on and off, whatever their polarity."""

import math
import threading

from edge_inspector.hardware.clock import Clock
from edge_inspector.hardware.pins import Pins
from edge_inspector.hardware.worker import Worker
from edge_inspector.settings.wiring import InputSettings, OutputSettings

DEBOUNCE_S = 0.03


class Output:
    """Starts and ends at its safe level. A thread of its own ends each pulse, even if the caller has hung."""

    def __init__(self, name: str, settings: OutputSettings, pins: Pins, clock: Clock) -> None:
        self._settings = settings
        self._clock = clock
        self._write = pins.output(settings.pin, settings.safe_level)
        self.is_on = settings.safe_on
        self._off_at_s = math.inf
        self._lock = threading.Lock()
        self._timer = Worker(clock, f"{name} output", self._end_pulse)
        self._timer.start()

    def set(self, on: bool, for_s: float = math.inf) -> None:
        with self._lock:
            before_s, self._off_at_s = self._off_at_s, self._clock.now() + for_s if on else math.inf
            self._switch(on)
            if self._off_at_s < before_s:
                self._timer.wake()

    def make_safe(self) -> None:
        self.set(self._settings.safe_on)

    def close(self) -> None:
        self.make_safe()
        self._timer.stop()

    def _switch(self, on: bool) -> None:
        if on != self.is_on:
            self._write(on == self._settings.active_high)
            self.is_on = on

    def _end_pulse(self) -> float:
        with self._lock:
            if self._clock.now() >= self._off_at_s:
                self._off_at_s = math.inf
                self._switch(False)
            return min(self._off_at_s - self._clock.now(), 60)


class Input:
    """A debounced contact. It is pulled to its off level, so a broken wire reads as off."""

    def __init__(self, settings: InputSettings, pins: Pins) -> None:
        self._active_high = settings.active_high
        self._read = pins.input(settings.pin, pull_up=not settings.active_high)
        self.is_on = self.read()
        self._changing_since_s: float | None = None

    def read(self) -> bool:
        return self._read() == self._active_high

    def poll(self, now_s: float) -> bool:
        """Whether it has just come on."""
        if self.read() == self.is_on:
            self._changing_since_s = None
        elif self._changing_since_s is None:
            self._changing_since_s = now_s
        elif now_s - self._changing_since_s >= DEBOUNCE_S:
            self.is_on, self._changing_since_s = not self.is_on, None
            return self.is_on
        return False
