"""The real line and the real console on the simulated loom, with simulated time kept in a thread of its own."""

import queue
import threading
from concurrent.futures import Future
from contextlib import contextmanager

from edge_inspector.cli.services import serve
from tests.console.client import Console
from tests.hil.harness import simulated_line


class Weaving(threading.Thread):
    """Only one thread may drive the simulated clock, so tests and the console hand their work to this one."""

    def __init__(self, *arguments, **changes):
        super().__init__()
        self._line = simulated_line(*arguments, **changes)
        self._jobs = queue.Queue()
        self._ready = Future()
        self.is_hung = False

    def __enter__(self):
        self.start()
        self.hil = self._ready.result()
        return self

    def __exit__(self, *_):
        self._jobs.put(None)
        self.join()

    def do(self, work, *arguments):
        done = Future()
        self._jobs.put((work, arguments, done))
        return done.result(timeout=120)

    def weave_mm(self, length_mm):
        self.do(lambda: (self.hil.run_mm(length_mm), self.hil.halt()))

    def run(self):
        try:
            with self._line as hil:
                self._ready.set_result(hil)
                while job := self._next_job(hil):
                    work, arguments, done = job
                    try:
                        done.set_result(work(*arguments))
                    except Exception as error:
                        done.set_exception(error)
        except Exception as error:
            self._ready.set_exception(error)

    def _next_job(self, hil):
        while True:
            try:
                return self._jobs.get(timeout=0.1)
            except queue.Empty:
                if not self.is_hung:
                    hil.run_for(0.1)


class _LineOnItsThread:
    def __init__(self, weaving):
        self._weaving = weaving
        self.status, self.picture = weaving.hil.line.status, weaving.hil.line.picture

    def __getattr__(self, command):
        return lambda *arguments: self._weaving.do(getattr(self._weaving.hil.line, command), *arguments)


@contextmanager
def served(weaving):
    with serve(weaving.hil.settings, _LineOnItsThread(weaving)) as address:
        yield Console(address)
