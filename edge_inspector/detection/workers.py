"""Spreads work over the cores.

LiteRT, OpenCV and numpy let go of Python's lock as they work, so threads will do for large frames. A small one is
mostly many short calls, and threads then queue for the lock.
"""

import ctypes
import multiprocessing
import os
import platform
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from typing import Any, Generic, TypeVar

import cv2
from threadpoolctl import threadpool_limits

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_ITEMS_A_MESSAGE = 4
_forked_work: Callable[[list[Any]], list[Any]]


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def keep_freed_memory(largest_mb: int) -> None:
    """Arrays up to this size use the last frame's memory. The kernel would otherwise clear it anew each time."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, largest_mb << 20)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 4 * largest_mb << 20)


@cache
def prepare_process() -> None:
    """The work is shared out above the libraries: more pools of spinning threads would only take its cores."""
    cv2.setNumThreads(1)
    threadpool_limits(1, "blas")
    keep_freed_memory(3)


def _do_forked_work(items: list[Any]) -> list[Any]:
    return _forked_work(items)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)


class Workers:
    """Work that a worker hands on is done by that worker, so whole frames and parts of one can share the threads."""

    def __init__(self, threads: int) -> None:
        self.threads, self._local = threads, threading.local()
        self._pool = self._new_pool(threads)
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
            return map(work, items)
        return self._in_order(self._pool, work, items)

    def all(self, work: Callable[[_Item], _Result], items: list[_Item]) -> list[_Result]:
        return list(self.each(work, items) if len(items) > 1 else map(work, items))

    def each_forked(self, work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
        """Like `each`, in a process a core. Items and results are pickled, and no other thread may be at work."""
        rest = iter(items)
        first = list(islice(rest, _ITEMS_A_MESSAGE * self.threads + 1))
        rest = chain(first, rest)
        if self.threads == 1 or len(first) <= _ITEMS_A_MESSAGE * self.threads or sys.platform != "linux":
            yield from self.each(work, rest)
            return
        messages = iter(lambda: list(islice(rest, _ITEMS_A_MESSAGE)), [])
        with ProcessPoolExecutor(self.threads, multiprocessing.get_context("fork"), self._adopt, (work,)) as pool:
            yield from chain.from_iterable(self._in_order(pool, _do_forked_work, messages))

    def _adopt(self, work: Callable[[Any], Any]) -> None:
        """In a new process. It works on a thread of its own, since the parent's networks have lost their threads."""
        global _forked_work
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=_exit_with_parent, daemon=True).start()
        pool = self._new_pool(1)
        _forked_work = lambda items: pool.submit(lambda: [*map(work, items)]).result()  # noqa: E731

    def _new_pool(self, threads: int) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(threads, "detector", setattr, (self._local, "is_worker", True))

    def _in_order(self, pool: Executor, work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
        begun: deque[Future[_Result]] = deque()
        for item in items:
            begun.append(pool.submit(work, item))
            if len(begun) > 2 * self.threads:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()


class PerThread(threading.local, Generic[_Item]):
    """Holds something that only one thread may use: each makes its own when it first asks."""

    def __init__(self, make: Callable[[], _Item]) -> None:
        self.own = make()
