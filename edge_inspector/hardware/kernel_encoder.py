"""An encoder counted by the kernel's rotary-encoder driver, for rates that Python callbacks cannot follow.

It is read as an absolute axis that rolls over. The kernel holds the count, so no event queue can overflow.
"""

import importlib
from pathlib import Path
from typing import Any, NamedTuple

from edge_inspector.errors import InputError

_ABS_X = 0
_LEAST_STEPS = 10_000  # so that it cannot pass half its range between two readings
_STEPS_PER_CYCLE = 4
INPUT_DEVICES = Path("/sys/class/input")
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


class KeptCount(NamedTuple):
    """The kernel's own count. It goes on while the inspector is not running, and starts again when the board does."""

    boot: str
    counts: float


def import_input_device() -> Any:
    """evdev's `InputDevice` class."""
    try:
        return importlib.import_module("evdev").InputDevice
    except ImportError:
        raise InputError("travel.source: kernel_encoder needs evdev: apt install python3-evdev") from None


class KernelEncoder:
    def __init__(self, path: str, input_device: Any) -> None:
        try:
            self._device = input_device(path)
        except OSError as error:
            raise InputError(f"travel.device: {path}: {error.strerror}; it needs the overlay and group input") from None
        try:
            axis = self._device.absinfo(_ABS_X)
        except OSError:  # it has no absolute axis
            axis = None
        if axis is None or axis.max < _LEAST_STEPS:
            self.close()
            raise InputError(f"travel.device: {path}: give its overlay steps=1000000,rollover and no relative_axis")
        if _steps_per_cycle(path) != _STEPS_PER_CYCLE:
            self.close()
            raise InputError(
                f"travel.device: {path}: add steps-per-period=4 to its overlay and reboot, or shaking cloth is "
                "counted as travel; mm_per_count stays as it is"
            )
        self._steps, self._last, self._counts = axis.max, axis.value, 0
        self._boot = BOOT_ID.read_text().strip()

    def kept_count(self) -> KeptCount:
        """At the last reading."""
        return KeptCount(self._boot, self._last / _STEPS_PER_CYCLE)

    def read_counts(self) -> float:
        value, half = self._device.absinfo(_ABS_X).value, self._steps // 2
        self._counts += (value - self._last + half) % self._steps - half
        self._last = value
        return self._counts / _STEPS_PER_CYCLE

    def close(self) -> None:
        self._device.close()


def _steps_per_cycle(path: str) -> int:
    """From the device tree. A board without one cannot tell, and there the pictures expose a wrong scale."""
    node = INPUT_DEVICES / Path(path).resolve().name / "device/device/of_node"
    if not node.exists():
        return _STEPS_PER_CYCLE
    setting = node / "rotary-encoder,steps-per-period"
    return int.from_bytes(setting.read_bytes(), "big") if setting.exists() else 1
