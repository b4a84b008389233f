"""An encoder counted by the kernel's rotary-encoder driver, for rates that Python callbacks cannot follow.

It is read as an absolute axis that rolls over. The kernel holds the count, so no event queue can overflow.
"""

import importlib
from typing import Any

from edge_inspector.errors import InputError

_ABS_X = 0
_LEAST_STEPS = 10_000  # so that it cannot pass half its range between two readings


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
        self._steps, self._last, self._counts = axis.max, axis.value, 0

    def read_counts(self) -> float:
        value, half = self._device.absinfo(_ABS_X).value, self._steps // 2
        self._counts += (value - self._last + half) % self._steps - half
        self._last = value
        return self._counts

    def close(self) -> None:
        self._device.close()
