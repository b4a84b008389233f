"""What the console's routes work with."""

import sqlite3
import threading
import weakref
from functools import cached_property, lru_cache

from flask import current_app

from edge_inspector.console.recordings import Recordings
from edge_inspector.console.style_library import StyleLibrary
from edge_inspector.line.client import LineClient
from edge_inspector.records.database import explained, open_for_reading
from edge_inspector.records.reader import reading
from edge_inspector.reports.graded_roll import GradedRoll
from edge_inspector.settings.schema import Settings


class Backend:
    def __init__(self, settings: Settings, line: LineClient) -> None:
        self.settings, self.line = settings, line
        self.folder = settings.records.folder
        self.library, self.recordings = StyleLibrary(settings), Recordings(settings)
        self.changing = threading.Lock()  # held from checking that a change is allowed until it is made
        self._grading = threading.Lock()
        self._graded = lru_cache(maxsize=2)(self._grade)

    def graded(self, roll_id: int) -> GradedRoll:
        """Tablets share one grading of a roll, until anything is written to the records."""
        with self._grading, explained(self.folder):
            return self._graded(roll_id, self._watcher.execute("PRAGMA data_version").fetchone()[0])

    @cached_property
    def _watcher(self) -> sqlite3.Connection:
        """Its data version changes with each commit, but only while it stays open."""
        connection = open_for_reading(self.folder)
        weakref.finalize(self, connection.close)
        return connection

    def _grade(self, roll_id: int, _data_version: int) -> GradedRoll:
        with reading(self.folder) as reader:
            return GradedRoll(reader, roll_id, self.settings.grading)


def backend() -> Backend:
    return current_app.extensions["backend"]
