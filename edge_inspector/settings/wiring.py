"""The sections that name pins: `gpio`, `travel`, `outputs` and `inputs`."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator
from pydantic_core import PydanticCustomError

from edge_inspector.settings.section import Section


def _spell_pin(pin: Any) -> int | str:
    """A number for `17`, `GPIO17` and `BCM17`; otherwise the name of a libgpiod line, such as `PAC.06`."""
    if number := re.fullmatch(r"(?:GPIO|BCM)? ?(\d{1,4})", str(pin), re.IGNORECASE):
        return int(number[1])
    if isinstance(pin, str) and re.fullmatch(r"[A-Za-z][\w.]*", pin, re.ASCII):
        return pin
    raise PydanticCustomError("pin", "give a GPIO number such as 17 or GPIO17, or a line name such as PAC.06")


def _spell_chip(chip: Any) -> int | str | None:
    """A number for `4`, `gpiochip4` and `/dev/gpiochip4`; otherwise a label, such as `pinctrl-rp1`."""
    if number := re.fullmatch(r"(?:/dev/)?(?:gpiochip)?(\d{1,4})", str(chip)):
        return int(number[1])
    if chip is None or (isinstance(chip, str) and re.match(r"\w", chip)):
        return chip
    raise PydanticCustomError("chip", "give a number such as 0, or a label such as pinctrl-rp1; see gpiodetect")


Pin = Annotated[int | str, BeforeValidator(_spell_pin)]


class GpioSettings(Section):
    driver: Literal["gpiozero", "gpiod", "mock"] = "gpiozero"
    chip: Annotated[int | str | None, BeforeValidator(_spell_chip)] = None  # None finds the header


class TravelSettings(Section):
    source: Literal["encoder", "kernel_encoder", "image", "frames"]
    pin_a: Pin | None = None
    pin_b: Pin | None = None
    device: str | None = None  # kernel_encoder: its /dev/input path
    mm_per_count: float | None = Field(default=None, ge=-5, le=5)  # negative when forward travel counts down

    @property
    def has_encoder(self) -> bool:
        return self.source in ("encoder", "kernel_encoder")

    @model_validator(mode="after")
    def _check(self) -> "TravelSettings":
        needs = {"encoder": ("pin_a", "pin_b", "mm_per_count"), "kernel_encoder": ("device", "mm_per_count")}
        for key in needs.get(self.source, ()):
            if getattr(self, key) is None:
                raise ValueError(f"source {self.source} needs {key}")
        if self.mm_per_count == 0:
            raise ValueError("mm_per_count cannot be 0: give the wheel's circumference over its counts a turn")
        return self


class OutputSettings(Section):
    pin: Pin
    active_high: bool = True
    safe_on: bool = False  # whether the output is on while the inspector is not running

    @property
    def safe_level(self) -> bool:
        return self.safe_on == self.active_high


class RestsOffSettings(OutputSettings):
    """An output that would do harm, or lie, if it were left on."""

    @model_validator(mode="after")
    def _check_rests_off(self) -> "RestsOffSettings":
        if self.safe_on:
            raise ValueError("safe_on would leave this output on for good: remove it, or set active_high instead")
        return self


class BuzzerSettings(RestsOffSettings):
    longest_on_s: float = Field(default=30.0, gt=0)


class HealthySettings(RestsOffSettings):
    pulses_per_s: float | None = Field(default=None, ge=0.1, le=20)  # None holds it steady


class MarkerSettings(RestsOffSettings):
    distance_mm: float = Field(gt=0)  # downstream of the first camera's centre
    delay_s: float = Field(default=0.0, ge=-1, le=2)  # from the signal to ink, less any lag in the frames' times
    on_s: float = Field(default=0.02, ge=0.002, le=2)  # the length of a pulse, which is the longest it is ever on

    @property
    def lead_s(self) -> float:
        """From the signal to the middle of the mark."""
        return self.delay_s + self.on_s / 2


class OutputsSettings(Section):
    lamp: OutputSettings | None = None
    buzzer: BuzzerSettings | None = None
    marker: MarkerSettings | None = None
    stop: OutputSettings | None = None
    healthy: HealthySettings | None = None


class InputSettings(Section):
    pin: Pin
    active_high: bool = False  # the default suits a contact to ground


class InputsSettings(Section):
    acknowledge: InputSettings | None = None
    new_roll: InputSettings | None = None
    loom_running: InputSettings | None = None


def wired(section: OutputsSettings | InputsSettings) -> dict[str, Any]:
    """The outputs or inputs that the config gives a pin, by name."""
    return {name: wire for name, wire in section if wire is not None}
