"""Calls from the console's process to an object in the line's process, through a pipe."""

import logging
import threading
import time
from contextlib import suppress
from itertools import count
from multiprocessing.connection import Connection
from typing import Any

from edge_inspector.errors import InputError

log = logging.getLogger(__name__)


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
                log.exception("The console's call to %s failed", method)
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
