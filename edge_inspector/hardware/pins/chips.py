"""Which GPIO chip holds the board's header. Its number changes between kernels, and its label does not."""

import struct
from contextlib import suppress
from pathlib import Path

from edge_inspector.errors import InputError

_HEADERS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835", "tegra234-gpio")  # Pi 5, 4 and 3, and Jetson Orin
_CHIP_INFO = struct.Struct("32s32sI")  # name, label, lines
_GET_CHIP_INFO = 0x8044B401  # GPIO_GET_CHIPINFO_IOCTL
DEVICES = Path("/dev")


def find_chip(chip: int | str | None) -> int:
    """The N of /dev/gpiochipN, for a number, a label, or None for the header. A board with no known header gives 0."""
    if isinstance(chip, int):
        return chip
    numbers = _numbers_by_label()
    if chip is None:
        return next((numbers[label] for label in _HEADERS if label in numbers), 0)
    if chip not in numbers:
        raise InputError(
            f"gpio.chip: no chip is labelled {chip}; those that can be opened: {', '.join(numbers) or 'none'}"
        )
    return numbers[chip]


def _numbers_by_label() -> dict[str, int]:
    import fcntl  # absent on Windows, where the simulator runs too

    numbers = {}
    for path in DEVICES.glob("gpiochip*"):
        with suppress(OSError), path.open("rb") as device:
            name, label, _ = _CHIP_INFO.unpack(fcntl.ioctl(device, _GET_CHIP_INFO, bytes(_CHIP_INFO.size)))
            numbers[label.rstrip(b"\0").decode()] = int(name.rstrip(b"\0").removeprefix(b"gpiochip"))
    return numbers
