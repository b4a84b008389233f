"""Simulated time for real threads. One thread runs at a time, and time jumps ahead when all of them wait.

The line's own threading therefore runs as it does on a board, but repeatably and as fast as the processor allows.
Work takes no simulated time.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from edge_inspector.hardware.clock import Clock, Signal


class _Signal:
    def __init__(self, clock: "VirtualClock") -> None:
        self._clock = clock
        self._is_set = False

    def set(self) -> None:
        self._is_set = True

    def clear(self) -> None:
        self._is_set = False

    def is_set(self) -> bool:
        return self._is_set

    def wait(self, timeout: float) -> bool:
        if not self._is_set:
            self._clock.wait(timeout, self)
        return self._is_set


@dataclass(eq=False)
class _Waiter:
    until_s: float
    signal: Signal | None = None
    turn: threading.Lock = field(default_factory=threading.Lock)

    def __post_init__(self) -> None:
        self.turn.acquire()


class VirtualClock(Clock):
    """Only the thread that made it, and the threads that it starts, may wait on it."""

    def __init__(self) -> None:
        self.on_advance: Callable[[], object] = lambda: None
        self._now_s = 1000.0
        self._waiters: list[_Waiter] = []

    def now(self) -> float:
        return self._now_s

    def signal(self) -> Signal:
        return _Signal(self)

    def sleep(self, duration_s: float) -> None:
        self.wait(duration_s, None)

    def wait(self, timeout_s: float, signal: Signal | None) -> None:
        waiter = _Waiter(self._now_s + max(timeout_s, 1e-6), signal)
        self._waiters.append(waiter)
        self._pass_the_turn()
        waiter.turn.acquire()

    def start_thread(self, name: str, work: Callable[[], None]) -> None:
        waiter = _Waiter(self._now_s)
        self._waiters.append(waiter)

        def take_turns() -> None:
            waiter.turn.acquire()
            try:
                work()
            finally:
                self._pass_the_turn()

        super().start_thread(name, take_turns)

    def _pass_the_turn(self) -> None:
        waiter = next((waiter for waiter in self._waiters if waiter.signal and waiter.signal.is_set()), None)
        waiter = waiter or min(self._waiters, key=lambda waiter: waiter.until_s)
        if not (waiter.signal and waiter.signal.is_set()) and waiter.until_s > self._now_s:
            self._now_s = waiter.until_s
            self.on_advance()
        self._waiters.remove(waiter)
        waiter.turn.release()
