"""A Raspberry Pi's header, or mock pins, through gpiozero."""

import os
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

import gpiozero
from gpiozero.pins.mock import MockFactory, MockPin

from edge_inspector.errors import InputError
from edge_inspector.hardware.pins import ReadCounts


class GpiozeroPins:
    """The factory is always named, so gpiozero never picks another one when the first fails."""

    def __init__(self, factory: Any) -> None:
        self._factory = factory
        self._open = ExitStack()
        self._open.callback(factory.close)

    def output(self, pin: int | str, level: bool) -> Callable[[bool], None]:
        device = self._claim(gpiozero.OutputDevice, pin, initial_value=level)
        return lambda high: device.on() if high else device.off()

    def input(self, pin: int | str, pull_up: bool) -> Callable[[], bool]:
        device = self._claim(gpiozero.InputDevice, pin, pull_up=pull_up)
        return lambda: bool(device.pin.state)

    def encoder(self, pin_a: int | str, pin_b: int | str) -> ReadCounts:
        device = self._claim(gpiozero.RotaryEncoder, pin_a, pin_b, max_steps=0)  # by default it stops at 16
        return lambda: device.steps

    def close(self) -> None:
        self._open.close()

    def _claim(self, kind: Any, *pins: int | str, **options: Any) -> Any:
        try:
            return self._open.enter_context(kind(*pins, pin_factory=self._factory, **options))
        except Exception as error:  # lgpio's errors share no base with gpiozero's
            names = " and ".join(f"GPIO{pin}" for pin in pins)
            raise InputError(f"{names} cannot be used ({error}); is the service running?") from None


class ForgetfulPin(MockPin):
    """A mock pin whose history does not grow without end."""

    def _change_state(self, value: bool) -> bool:
        del self.states[:-100]
        return super()._change_state(value)


def mock_factory(pin_class: type[MockPin] = ForgetfulPin) -> MockFactory:
    return MockFactory(pin_class=pin_class)


def lgpio_factory(chip: int) -> Any:
    """The one factory that works on every Pi."""
    home = os.getcwd()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)  # importing lgpio makes a pipe in the working directory
            import lgpio
            from gpiozero.pins.lgpio import LGPIOFactory, LGPIOPin
        factory = LGPIOFactory(chip)
    except Exception as error:
        raise InputError(
            f"gpio.driver: gpiozero needs a Raspberry Pi, python3-lgpio and group gpio ({error})"
        ) from None
    finally:
        with suppress(OSError):  # under `sudo -u`, the way back may be closed
            os.chdir(home)

    class SteadyPin(LGPIOPin):
        """gpiozero's own pin goes low before it takes its first level, and floats once closed. Relays notice both."""

        def output_with_state(self, state: bool) -> None:
            lgpio.gpio_claim_output(self.factory._handle, self._number, int(state))

        def close(self) -> None:
            if self.factory._handle is not None and self.function != "output":
                super().close()

    factory.pin_class = SteadyPin
    return factory
