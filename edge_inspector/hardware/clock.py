"""Time, and the threads that wait on it. The simulation has a clock of its own with the same interface."""

import ctypes
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

_SET_SINCE_BOOT = Path("/run/systemd/timesync/synchronized")
_UNSYNCHRONISED_US = 16_000_000  # the kernel's largest error, at which it starts


class Signal(Protocol):
    """The part of `threading.Event` that the line uses."""

    def set(self) -> None: ...
    def clear(self) -> None: ...
    def is_set(self) -> bool: ...
    def wait(self, timeout: float) -> bool: ...


class Clock:
    """The real one."""

    def now(self) -> float:
        return time.monotonic()

    def signal(self) -> Signal:
        return threading.Event()

    def sleep(self, duration_s: float) -> None:
        time.sleep(max(duration_s, 0))

    def start_thread(self, name: str, work: Callable[[], None]) -> None:
        """A daemon, because a driver that hangs must not keep the process alive."""
        threading.Thread(target=work, name=name, daemon=True).start()


def clock_is_synchronised() -> bool:
    """Whether a time server has set the date since the board started. A Pi with no network cannot know it."""
    if sys.platform != "linux" or _SET_SINCE_BOOT.exists():
        return True
    timex = (ctypes.c_long * 64)()  # struct timex with no modes, which only reads; its fourth word is maxerror
    return ctypes.CDLL(None).adjtimex(timex) >= 0 and timex[3] < _UNSYNCHRONISED_US
