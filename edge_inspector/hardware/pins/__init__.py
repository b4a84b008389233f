"""GPIO drivers. Levels here are electrical: True is high."""

from collections.abc import Callable
from typing import Protocol

ReadCounts = Callable[[], float]  # an encoder's quadrature cycles since it was opened


class Pins(Protocol):
    def output(self, pin: int | str, level: bool) -> Callable[[bool], None]:
        """Claim a pin, already at `level`, and return what sets it."""

    def input(self, pin: int | str, pull_up: bool) -> Callable[[], bool]: ...

    def encoder(self, pin_a: int | str, pin_b: int | str) -> ReadCounts:
        """It counts up when A leads B."""

    def close(self) -> None:
        """Give the pins back. Outputs keep their levels where the board allows it."""
