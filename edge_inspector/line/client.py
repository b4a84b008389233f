"""The line as another process sees it, through a pipe: the one client that the console, MQTT and Modbus share."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from multiprocessing.connection import Connection
from typing import Any, cast

from edge_inspector.errors import InputError
from edge_inspector.line.api import Commands, LineStatus, Picture

log = logging.getLogger(__name__)

FRESH_S = 0.2  # however many tablets ask, the line is asked no more often than this
HUNG_S = 5.0


class LineUnavailable(Exception):
    """The line did not answer, or failed at what it was asked."""


def answer_calls(target: object, pipe: Connection, rest_s: float) -> None:
    """Serve one call at a time until the other end closes. The rest after each bounds what callers cost the line."""
    with pipe, suppress(EOFError, OSError):
        while True:
            number, method, arguments = pipe.recv()
            try:
                result = getattr(target, method)(*arguments)
            except InputError as refusal:
                result = refusal
            except Exception as error:
                log.exception("A call to %s failed", method)
                result = LineUnavailable(f"The line could not do that: {error}")
            pipe.send((number, result))
            time.sleep(rest_s)


class Caller:
    """The other end of `answer_calls`, for any number of threads."""

    def __init__(self, pipe: Connection, timeout_s: float) -> None:
        self._pipe, self.timeout_s = pipe, timeout_s
        self._lock = threading.Lock()
        self._numbers = count()

    def __call__(self, method: str, *arguments: object) -> Any:
        deadline_s = time.monotonic() + self.timeout_s
        if self._lock.acquire(timeout=self.timeout_s):
            try:
                number = next(self._numbers)
                self._pipe.send((number, method, arguments))
                while self._pipe.poll(max(deadline_s - time.monotonic(), 0)):
                    answered, result = self._pipe.recv()
                    if answered != number:  # a late answer to a call that had timed out
                        continue
                    if isinstance(result, Exception):
                        raise result
                    return result
            except (EOFError, OSError):
                raise LineUnavailable("The line has stopped.") from None
            finally:
                self._lock.release()
        raise LineUnavailable("The line does not answer.")


class _ByName:
    def __init__(self, call: Callable[..., Any]) -> None:
        self._call = call

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._call, method)


class LineClient:
    """`ask` and `tell` call a method of the line by name. They are apart so that a slow command holds up no status.

    Give `commands` their arguments by position.
    """

    def __init__(
        self, ask: Callable[..., Any], tell: Callable[..., Any], clock_s: Callable[[], float] = time.monotonic
    ) -> None:
        self._ask, self._tell, self._clock_s = ask, tell, clock_s
        self.commands = cast(Commands, _ByName(self._command))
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

    def _command(self, method: str, *arguments: object) -> Any:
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
