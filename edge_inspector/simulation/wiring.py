"""The far ends of the wires: the measuring wheel, the contacts, and whatever the outputs drive."""

import math
import threading
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from edge_inspector.hardware.pins.gpiozero_pins import ForgetfulPin, GpiozeroPins, mock_factory
from edge_inspector.settings.schema import Settings
from edge_inspector.settings.wiring import wired

_QUADRATURE = ((True, True), (False, True), (False, False), (True, False))  # A leads B
_KERNEL_STEPS = 1_000_000
_SLIP_WAVE_MM = 300.0


class Wheel:
    """It slips by an amount that wanders, so running back over the same cloth does not undo the error."""

    def __init__(self, mm_per_count: float, slip: float) -> None:
        self.is_stuck = False
        self.mm_per_count = mm_per_count
        self.counts = 0.0
        self._slip = slip
        self._worn_mm = 0.0

    def roll(self, travel_mm: float) -> None:
        if not self.is_stuck:
            self._worn_mm += abs(travel_mm)
            lost = self._slip * (1 + math.sin(self._worn_mm / _SLIP_WAVE_MM)) / 2
            self.counts += travel_mm * (1 - lost) / self.mm_per_count

    def input_device(self, path: str, catch_up: Callable[[], object]) -> Any:
        """As evdev shows the kernel's driver, with steps-per-period=4."""

        def absinfo(axis: int) -> SimpleNamespace:
            catch_up()
            return SimpleNamespace(value=math.floor(4 * self.counts) % _KERNEL_STEPS, min=0, max=_KERNEL_STEPS)

        return SimpleNamespace(absinfo=absinfo, close=lambda: None)


class Header(GpiozeroPins):
    """gpiozero's mock pins, wired as the config says. `on_output` hears of each output that is set, by name."""

    def __init__(self, settings: Settings, wheel: Wheel, on_output: Callable[[str, bool], None]) -> None:
        outputs = {f"GPIO{wire.pin}": (name, wire.active_high) for name, wire in wired(settings.outputs).items()}

        class WiredPin(ForgetfulPin):
            def _set_state(self, value: bool) -> None:
                super()._set_state(value)
                if self.info.name in outputs:
                    name, active_high = outputs[self.info.name]
                    on_output(name, bool(value) == active_high)

        factory = mock_factory(WiredPin)
        super().__init__(factory)
        self._contacts = {
            name: (factory.pin(wire.pin), wire.active_high) for name, wire in wired(settings.inputs).items()
        }
        travel = settings.travel
        self._channels = [factory.pin(pin) for pin in (travel.pin_a, travel.pin_b) if travel.source == "encoder"]
        self._wheel = wheel
        self._quarters = 4 * round(wheel.counts)
        self._is_plugged = True
        self._lock = threading.Lock()

    def drive(self, closed_contacts: set[str]) -> None:
        """Bring the inputs up to date, one edge at a time."""
        with self._lock:
            if not self._is_plugged:
                return
            for name, (pin, active_high) in self._contacts.items():
                _drive(pin, (name in closed_contacts) == active_high)
            goal = math.floor(4 * self._wheel.counts)
            while self._channels and self._quarters != goal:
                self._quarters += 1 if goal > self._quarters else -1
                for pin, level in zip(self._channels, _QUADRATURE[self._quarters % 4], strict=True):
                    _drive(pin, level)

    def close(self) -> None:
        with self._lock:
            self._is_plugged = False
        super().close()


def _drive(pin: Any, high: bool) -> None:
    if pin.state != high:
        pin.drive_high() if high else pin.drive_low()
