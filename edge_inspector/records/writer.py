"""Rows on their way to the store. One thread puts them and another writes, so slow storage never holds up a mark."""

import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import Any

from edge_inspector.errors import InputError
from edge_inspector.records.reader import Reader
from edge_inspector.records.rows import TABLES, DefectRow, EditRow, RollRow, Row, SnapshotRow, StateRow
from edge_inspector.records.store import Key, Store

_MOST_WAITING_ROWS = 100_000
_MOST_WAITING_SNAPSHOTS = 100


class NotStored(InputError):
    """The records refused a change."""


class Writer:
    """The newest version of each row waits here until `flush`. Ids are given out without asking the disk."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.batch = threading.RLock()  # held while rows are put that must be written together
        self.synced_ticket = 0
        self.trouble: str | None = None
        self.lost_rows = 0
        self._state = Reader(store.connection).state()
        self._last_ids = store.last_ids()
        self._waiting: dict[Key, Row | Callable[[], Row] | None] = {}
        self._waiting_snapshots = 0
        self._ticket = 0
        self._writing = threading.RLock()

    @property
    def waiting_rows(self) -> int:
        return len(self._waiting)

    def new_id(self, kind: type) -> int:
        with self.batch:
            self._last_ids[TABLES[kind]] = self._last_ids.get(TABLES[kind], 0) + 1
            return self._last_ids[TABLES[kind]]

    def put(self, row: Row) -> None:
        with self.batch:
            self._waiting[type(row), row.id] = row

    def put_snapshot(self, defect_id: int, compress: Callable[[], SnapshotRow]) -> None:
        """The compression is left to the writing thread."""
        with self.batch:
            self._waiting_snapshots += 1
            if self._waiting_snapshots <= _MOST_WAITING_SNAPSHOTS:
                self._waiting[SnapshotRow, defect_id] = compress

    def delete(self, kind: type, row_id: int) -> None:
        with self.batch:
            self._waiting[kind, row_id] = None

    def recall(self, key: str, default: Any = None) -> Any:
        return self._state.get(key, default)

    def remember(self, key: str, value: Any) -> None:
        """Keep what a restart needs."""
        if self._state.get(key) != value:
            self._state[key] = value
            self.put(StateRow(key, json.dumps(value)))

    def take_ticket(self) -> int:
        """All that has been put is on storage once `synced_ticket` reaches the number returned."""
        with self.batch:
            self._ticket += 1
            return self._ticket

    def flush(self) -> bool:
        """Whether all is written. Rows that cannot be keep waiting, and `trouble` says why."""
        with self._writing:
            with self.batch:
                changes, self._waiting, self._waiting_snapshots, ticket = self._waiting, {}, 0, self._ticket
            rows = {key: change() if callable(change) else change for key, change in changes.items()}
            self.trouble = self._write(rows)
            if self.trouble:
                self.store.make_room()
                rows = {key: row for key, row in rows.items() if key[0] is not SnapshotRow}
                if self._write(rows):
                    self._keep_waiting(rows)
                    return False
            elif not self.store.has_room():
                self.trouble = "the disk is nearly full"
            self.synced_ticket = ticket
            return True

    def require_storage(self, outcome: str) -> None:
        """Write all that waits, or raise an error that ends by saying what became of the command."""
        self.remember("commands", self.recall("commands", 0) + 1)  # so that there is always something to write
        if not self.flush():
            raise NotStored(f"{self.trouble}. {outcome}")

    @contextmanager
    def editing(self) -> Iterator[Reader]:
        """The records as they are now, with every other write held off."""
        with self._writing:
            self.require_storage("Nothing was changed.")
            try:
                yield Reader(self.store.connection)
            except sqlite3.Error as error:
                raise NotStored(f"the records cannot be written: {error}. Nothing was changed.") from None

    def edit(self, row: RollRow | DefectRow, columns: Mapping[str, Any]) -> None:
        """Inside `editing`: store a person's changes, each with what it replaced."""
        changed = {name: value for name, value in columns.items() if value != getattr(row, name)}
        self.store.edit(row, changed, [self._edit_of(row, name, getattr(row, name), changed[name]) for name in changed])

    def add_by_hand(self, row: DefectRow) -> None:
        """Inside `editing`."""
        self.store.edit(row, {}, [row, self._edit_of(row, "added_by_hand", False, True)])

    def derive(self, work: Callable[[sqlite3.Connection], bool]) -> bool:
        """Store what can be worked out again from the records, so that a failure loses nothing. True if more waits."""
        try:
            with self._writing, self.store.connection:
                return work(self.store.connection)
        except (sqlite3.Error, ValueError):
            return False

    def close(self) -> None:
        with self._writing:
            self.flush()
            self.store.close()

    def _edit_of(self, row: RollRow | DefectRow, field: str, before: Any, after: Any) -> EditRow:
        roll_id, defect_id = (row.roll_id, row.id) if isinstance(row, DefectRow) else (row.id, None)
        before = bool(before) if isinstance(after, bool) else before
        change = json.dumps(before), json.dumps(after)
        return EditRow(self.new_id(EditRow), roll_id, defect_id, field, *change, time.time())

    def _keep_waiting(self, rows: Mapping[Key, Row | None]) -> None:
        with self.batch:
            waiting = {**rows, **self._waiting}
            self.lost_rows += (excess := max(len(waiting) - _MOST_WAITING_ROWS, 0))
            self._waiting = dict(islice(waiting.items(), excess, None))

    def _write(self, rows: Mapping[Key, Row | None]) -> str | None:
        try:
            if rows:
                self.store.write(rows)
        except sqlite3.Error as error:
            return f"the records cannot be written: {error}"
        return None
