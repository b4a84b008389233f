"""The line, as the console's process sees it."""

import math
import threading
import time
from collections.abc import Callable
from typing import Any

from edge_inspector.console.remote import LineUnavailable
from edge_inspector.line.status import LineStatus, Picture

FRESH_S = 0.2  # however many tablets ask, the line is asked no more often than this
HUNG_S = 5.0


class LineClient:
    """`ask` and `tell` call a method of the line by name. They are apart so that a slow command holds up no status."""

    def __init__(
        self, ask: Callable[..., Any], tell: Callable[..., Any], clock_s: Callable[[], float] = time.monotonic
    ) -> None:
        self._ask, self._tell, self._clock_s = ask, tell, clock_s
        self._lock = threading.Lock()
        self._answers: dict[tuple[str, ...], tuple[float, Any]] = {}
        self._updated_s: float | None = None
        self._progress_seen_s = clock_s()

    def status(self) -> LineStatus:
        """Raises LineUnavailable when the loop has hung: its last status may well say that it is running."""
        status: LineStatus = self._recent("status")
        if status.updated_s != self._updated_s:
            self._progress_seen_s, self._updated_s = self._clock_s(), status.updated_s
        elif self._clock_s() - self._progress_seen_s > HUNG_S:
            raise LineUnavailable("The line has stopped working.")
        return status

    def status_if_answering(self) -> LineStatus | None:
        try:
            return self.status()
        except LineUnavailable:
            return None

    def fresh_status(self) -> LineStatus:
        self._forget_status()
        return self.status()

    def picture(self, camera: str) -> Picture | None:
        return self._recent("picture", camera)

    def command(self, method: str, *arguments: object) -> Any:
        try:
            return self._tell(method, *arguments)
        finally:
            self._forget_status()

    def _forget_status(self) -> None:
        with self._lock:
            self._answers.pop(("status",), None)

    def _recent(self, *question: str) -> Any:
        with self._lock:
            asked_s, answer = self._answers.get(question, (-math.inf, None))
            if self._clock_s() - asked_s >= FRESH_S:
                try:
                    answer = self._ask(*question)
                except LineUnavailable as error:  # kept too, or every waiting thread would wait out its own timeout
                    answer = error
                self._answers[question] = self._clock_s(), answer
        if isinstance(answer, LineUnavailable):
            raise LineUnavailable(*answer.args)
        return answer
