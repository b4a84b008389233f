"""Writes to the store from a thread of its own, so that slow or full storage never holds up a mark."""

import logging
import sqlite3
import threading
from collections.abc import Callable
from itertools import islice

from edge_inspector.errors import InputError
from edge_inspector.hardware.clock import Clock
from edge_inspector.hardware.worker import Worker
from edge_inspector.records.store import Row, Store

log = logging.getLogger(__name__)

FLUSH_EVERY_S = 5.0
_STALLED_S = 5.0
_MOST_WAITING_ROWS = 100_000
_MOST_WAITING_SNAPSHOTS = 100

Key = tuple[str, int | str]
Change = Row | Callable[[], Row] | None  # a callable is work left to the writing thread


class Journal:
    """Rows wait here, the newest version of each, until they are synced. Ids are given out without asking the disk."""

    def __init__(self, store: Store, clock: Clock, on_synced: Callable[[], None]) -> None:
        self.store = store
        self.synced_ticket = 0
        # Held while rows are put that must be written together.
        self.batch = threading.RLock()
        self._last_ids = store.last_ids()
        self._waiting: dict[Key, Change] = {}
        self._waiting_snapshots = 0
        self._ticket = 0
        self._error: str | None = None
        self._writing = threading.RLock()
        self._on_synced = on_synced
        self._worker = Worker(clock, "records", self._flush_and_rest)
        self._is_started = False

    def start(self) -> None:
        """From now on, `store` belongs to the writing thread."""
        self._is_started = True
        self._worker.start()

    @property
    def trouble(self) -> str | None:
        return "the disk does not answer" if self._worker.busy_s() > _STALLED_S else self._error

    def new_id(self, table: str) -> int:
        with self.batch:
            self._last_ids[table] = self._last_ids.get(table, 0) + 1
            return self._last_ids[table]

    def put(self, table: str, row_id: int | str, change: Change) -> None:
        with self.batch:
            self._waiting_snapshots += table == "snapshots"
            if table != "snapshots" or self._waiting_snapshots <= _MOST_WAITING_SNAPSHOTS:
                self._waiting[table, row_id] = change

    def sync_soon(self) -> int:
        """All that has been put is on storage once `synced_ticket` reaches the number returned."""
        with self.batch:
            self._ticket += 1
            self._worker.wake()
            return self._ticket

    def flush(self) -> None:
        """Write now, in the caller's thread. Rows that cannot be written keep waiting, and `trouble` says why."""
        with self._writing:
            with self.batch:
                changes, self._waiting, self._waiting_snapshots, ticket = self._waiting, {}, 0, self._ticket
            rows = {key: change() if callable(change) else change for key, change in changes.items()}
            self._error = self._write(rows)
            if self._error:
                self.store.make_room()
                rows = {key: row for key, row in rows.items() if key[0] != "snapshots"}
                if self._write(rows):
                    with self.batch:
                        newest = islice(reversed(({**rows, **self._waiting}).items()), _MOST_WAITING_ROWS)
                        self._waiting = dict(reversed(list(newest)))
                    return
            elif not self.store.has_room():
                self._error = "the disk is nearly full"
            self.synced_ticket = ticket
        self._on_synced()

    def set_false(self, defect_id: int, called_false: bool) -> None:
        with self._writing:
            self.flush()
            try:
                found = self.store.set_false(defect_id, called_false)
            except OverflowError:
                found = False
            except sqlite3.Error as error:
                raise InputError(f"the records cannot be written: {error}") from None
        if not found:
            raise InputError(f"there is no defect {defect_id} in the records")

    def close(self) -> None:
        if not self._is_started or self._worker.stop(_STALLED_S):
            with self._writing:
                self.flush()
                self.store.close()
        if self._waiting:
            log.error("%d rows are lost: %s", len(self._waiting), self.trouble)

    def _write(self, rows: dict[Key, Row | None]) -> str | None:
        try:
            if rows:
                self.store.write(rows)
        except sqlite3.Error as error:
            return f"the records cannot be written: {error}"
        return None

    def _flush_and_rest(self) -> float:
        self.flush()
        return FLUSH_EVERY_S
