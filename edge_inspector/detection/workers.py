"""Spreads work over the cores. LiteRT, OpenCV and numpy let go of Python's lock as they work, so threads will do."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Generic, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """Work that a worker hands on is done by that worker, so whole frames and parts of one can share the threads."""

    def __init__(self, threads: int) -> None:
        self.threads, self._local = threads, threading.local()
        self._pool = ThreadPoolExecutor(threads, "detector", setattr, (self._local, "is_worker", True))
        self._busy: set[int] = set()  # threads

    @contextmanager
    def on_a_frame(self) -> Iterator[None]:
        """While there is a frame for every core, each does its own parts: handing them on would only cost time."""
        self._busy.add(threading.get_ident())
        try:
            yield
        finally:
            self._busy.discard(threading.get_ident())

    @property
    def is_worker(self) -> bool:
        return hasattr(self._local, "is_worker")

    def each(self, work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
        """In order, with only a few begun ahead."""
        if self.threads <= max(len(self._busy), 1) or self.is_worker:
            yield from map(work, items)
            return
        begun: deque[Future[_Result]] = deque()
        for item in items:
            begun.append(self._pool.submit(work, item))
            if len(begun) > 2 * self.threads:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()

    def all(self, work: Callable[[_Item], _Result], items: list[_Item]) -> list[_Result]:
        return list(self.each(work, items) if len(items) > 1 else map(work, items))


class PerThread(threading.local, Generic[_Item]):
    """Holds something that only one thread may use: each makes its own when it first asks."""

    def __init__(self, make: Callable[[], _Item]) -> None:
        self.own = make()
