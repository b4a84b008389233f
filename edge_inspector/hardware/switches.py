"""Outputs and inputs in terms of on and off, whatever their polarity."""

import math
import threading

from edge_inspector.hardware.clock import Clock
from edge_inspector.hardware.pins import Pins
from edge_inspector.hardware.worker import Worker
from edge_inspector.settings.wiring import HealthySettings, InputSettings, OutputSettings

DEBOUNCE_S = 0.03


class Output:
    """Starts and ends at its safe level. A thread of its own ends each pulse, even if the caller has hung.

    One with `pulses_per_s` beats while it is on. A frozen board holds its last level, but it cannot beat.
    """

    def __init__(self, name: str, settings: OutputSettings, pins: Pins, clock: Clock) -> None:
        self._settings = settings
        self._clock = clock
        self._write = pins.output(settings.pin, settings.safe_level)
        self.is_on = settings.safe_on
        self._off_at_s = math.inf
        pulses_per_s = settings.pulses_per_s if isinstance(settings, HealthySettings) else None
        self._half_beat_s = 0.5 / pulses_per_s if pulses_per_s else math.inf
        self._is_active, self._flip_at_s = self.is_on, math.inf
        self._lock = threading.Lock()
        self.worker = Worker(clock, f"{name} output", self._keep_time)
        self.worker.start()

    def set(self, on: bool, for_s: float = math.inf) -> None:
        with self._lock:
            before_s = self._due_s()
            self._off_at_s = self._clock.now() + for_s if on else math.inf
            self._switch(on)
            if self._due_s() < before_s:
                self.worker.wake()

    def make_safe(self) -> None:
        self.set(self._settings.safe_on)

    def close(self) -> None:
        self.make_safe()
        self.worker.stop()

    def _switch(self, on: bool) -> None:
        if on != self.is_on:
            self._drive(on)
            self.is_on = on
            self._flip_at_s = self._clock.now() + self._half_beat_s if on else math.inf

    def _drive(self, active: bool) -> None:
        self._write(active == self._settings.active_high)
        self._is_active = active

    def _due_s(self) -> float:
        return min(self._off_at_s, self._flip_at_s)

    def _keep_time(self) -> float:
        with self._lock:
            if self._clock.now() >= self._off_at_s:
                self._off_at_s = math.inf
                self._switch(False)
            elif self._clock.now() >= self._flip_at_s:
                self._flip_at_s = self._clock.now() + self._half_beat_s
                self._drive(not self._is_active)
            return min(self._due_s() - self._clock.now(), 60)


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
