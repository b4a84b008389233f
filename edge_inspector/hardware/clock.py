"""Time, and the threads that wait on it. The simulation has a clock of its own with the same interface."""

import threading
import time
from collections.abc import Callable
from typing import Protocol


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
