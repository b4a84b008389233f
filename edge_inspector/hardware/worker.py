"""A thread that repeats one job until it is told to stop."""

import logging
from collections.abc import Callable

from edge_inspector.hardware.clock import Clock

log = logging.getLogger(__name__)


class Worker:
    """Calls `job` again and again. It returns how long to rest, and `wake` cuts a rest short."""

    def __init__(
        self, clock: Clock, name: str, job: Callable[[], float], end: Callable[[], None] | None = None
    ) -> None:
        self.name = name
        self._clock = clock
        self._job, self._end = job, end
        self._wake, self._ended = clock.signal(), clock.signal()
        self._stopping = False
        self._busy_since_s: float | None = None

    def start(self) -> None:
        self._clock.start_thread(self.name, self._work)

    def wake(self) -> None:
        self._wake.set()

    def busy_s(self) -> float:
        """How long the present call has taken. It grows without end if the job hangs or has crashed."""
        since_s = self._busy_since_s
        return 0.0 if since_s is None else self._clock.now() - since_s

    def stop(self, patience_s: float = 2.0) -> bool:
        """Whether the thread ended in time. One that did not is left behind."""
        self._stopping = True
        self._wake.set()
        return self._ended.wait(patience_s)

    def _work(self) -> None:
        try:
            while not self._stopping:
                self._wake.clear()
                self._busy_since_s = self._clock.now()
                rest_s = self._job()
                self._busy_since_s = None
                if rest_s > 0 and not self._stopping:
                    self._wake.wait(rest_s)
            if self._end:
                self._end()
        except Exception:
            log.exception("the %s thread crashed", self.name)
        finally:
            self._ended.set()
