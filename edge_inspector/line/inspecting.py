"""The detector's thread, and the short queue in front of it."""

import logging
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from edge_inspector.detection.results import Inspection
from edge_inspector.hardware.clock import Clock
from edge_inspector.hardware.worker import Worker
from edge_inspector.line.shot import Shot
from edge_inspector.line.style import Style

log = logging.getLogger(__name__)


class Job(NamedTuple):
    shot: Shot
    style: Style
    placed: bool  # whether its position can be trusted


class Result(NamedTuple):
    job: Job
    inspection: Inspection | str  # or what went wrong
    took_s: float


class InspectionQueue:
    def __init__(self, clock: Clock, most_waiting: int, on_result: Callable[[], None]) -> None:
        self.results: deque[Result] = deque()
        self._waiting: deque[Job] = deque(maxlen=most_waiting)
        self._clock = clock
        self._on_result = on_result
        self._is_working = False
        self._last_error: str | None = None
        self.worker = Worker(clock, "detector", self._inspect_next)

    @property
    def is_idle(self) -> bool:
        return not self._waiting and not self._is_working and not self.results

    def submit(self, job: Job) -> bool:
        """Whether there was room. If not, the oldest frame is dropped: the newest can still be marked in time."""
        has_room = len(self._waiting) != self._waiting.maxlen
        self._waiting.append(job)
        self.worker.wake()
        return has_room

    def _inspect_next(self) -> float:
        if not self._waiting:
            return 60.0
        self._is_working = True
        job, start_s = self._waiting.popleft(), self._clock.now()
        inspection: Inspection | str
        try:
            inspection = job.style.inspect(job.shot)
        except Exception as error:  # one bad frame must not end the watch
            inspection = f"the detector failed: {error}"
            if inspection != self._last_error:
                log.exception("the detector failed")
            self._last_error = inspection
        self.results.append(Result(job, inspection, self._clock.now() - start_s))
        self._is_working = False
        self._on_result()
        return 0.0
