"""What the console's routes work with."""

import threading
import time
from functools import lru_cache

from flask import current_app

from edge_inspector.console.recordings import Recordings
from edge_inspector.console.style_library import StyleLibrary
from edge_inspector.line.client import LineClient
from edge_inspector.records.reader import reading
from edge_inspector.reports.graded_roll import GradedRoll
from edge_inspector.settings.schema import Settings

REGRADE_S = 2.0


class Backend:
    def __init__(self, settings: Settings, line: LineClient) -> None:
        self.settings, self.line = settings, line
        self.folder = settings.records.folder
        self.library, self.recordings = StyleLibrary(settings), Recordings(settings)
        self.changing = threading.Lock()  # held from checking that a change is allowed until it is made
        self._grading = threading.Lock()
        self._graded = lru_cache(maxsize=2)(self._grade)

    def graded(self, roll_id: int) -> GradedRoll:
        """Tablets share one grading of a roll, until a defect changes or it is a little old."""
        with reading(self.folder) as reader:
            version = reader.roll(roll_id), reader.last_event_id(), time.monotonic() // REGRADE_S
        with self._grading:
            return self._graded(roll_id, version)

    def _grade(self, roll_id: int, _version: object) -> GradedRoll:
        with reading(self.folder) as reader:
            return GradedRoll(reader, roll_id, self.settings.grading)


def backend() -> Backend:
    return current_app.extensions["backend"]
