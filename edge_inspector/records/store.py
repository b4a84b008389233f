"""A records folder, claimed for writing. It keeps snapshots, candidates and readings within their budgets."""

import fcntl
import os
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from edge_inspector.errors import InputError
from edge_inspector.records.database import DATABASE_NAME, explained, open_for_writing
from edge_inspector.records.rows import BY_HAND, TABLES, Row, SnapshotRow

Key = tuple[type, int | str]  # a kind of row, and an id
RESERVE_BYTES = 16 << 20
MOST_READINGS = 3_000_000
_ORDER = {kind: index for index, kind in enumerate(TABLES)}


class Store:
    """Not thread-safe: `Writer` shares it between threads."""

    def __init__(self, folder: Path, snapshots_mb: float, most_candidates: int) -> None:
        self._snapshot_budget = snapshots_mb * 1e6
        self._most_candidates = most_candidates
        folder.mkdir(parents=True, exist_ok=True)
        self._claim = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(self._claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The reserve is space set aside, so that the records still open and take rows once the disk is full.
            self._reserve = folder / "reserve"
            self._keep_reserve()
            self.connection = open_for_writing(folder)
            with explained(folder / DATABASE_NAME):
                (self._snapshot_bytes,) = self.connection.execute("SELECT total(length(png)) FROM snapshots").fetchone()
        except BaseException as error:
            os.close(self._claim)
            if isinstance(error, BlockingIOError):
                raise InputError(f"{folder}: another inspector is already writing these records") from None
            raise

    def last_ids(self) -> dict[str, int]:
        """The highest id that each table has ever held."""
        return dict(map(tuple, self.connection.execute("SELECT name, seq FROM sqlite_sequence")))

    def write(self, changes: Mapping[Key, Row | None]) -> None:
        """Make all the changes and sync them, or make none and raise `sqlite3.Error`. None deletes a row."""
        self._keep_reserve()
        snapshot_bytes = self._snapshot_bytes
        with self.connection:
            for (kind, row_id), row in sorted(changes.items(), key=lambda change: _ORDER[change[0][0]]):
                if row is None:
                    self.connection.execute(f"DELETE FROM {TABLES[kind]} WHERE id = ?", (row_id,))
                    continue
                self.connection.execute(_UPSERTS[kind], row)
                if isinstance(row, SnapshotRow):
                    snapshot_bytes += len(row.png)
            snapshot_bytes -= self._drop_snapshots(snapshot_bytes - self._snapshot_budget)
            for table, most in (("candidates", self._most_candidates), ("readings", MOST_READINGS)):
                self.connection.execute(f"DELETE FROM {table} WHERE id <= (SELECT max(id) FROM {table}) - ?", (most,))
        self._snapshot_bytes = snapshot_bytes

    def edit(self, row: Row, columns: Mapping[str, object], also: Iterable[Row]) -> None:
        """Change columns of a stored row, and write the others with it or not at all."""
        with self.connection:
            for other in also:
                self.connection.execute(_UPSERTS[type(other)], other)
            if columns:
                query = f"UPDATE {TABLES[type(row)]} SET {', '.join(f'{name} = ?' for name in columns)} WHERE id = ?"
                self.connection.execute(query, (*columns.values(), row.id))

    def make_room(self) -> None:
        """After a failed write: give up the reserve and the oldest snapshots, whose pages new rows can use."""
        with suppress(OSError, sqlite3.Error):
            self._reserve.unlink(missing_ok=True)
            if self.connection.execute("PRAGMA freelist_count").fetchone()[0] < 32:
                with self.connection:
                    freed = self._drop_snapshots(1e6)
                self._snapshot_bytes -= freed

    def has_room(self) -> bool:
        return self._free_bytes() > 2 * RESERVE_BYTES

    def close(self) -> None:
        self.connection.close()
        os.close(self._claim)

    def _free_bytes(self) -> int:
        disk = os.fstatvfs(self._claim)
        return disk.f_bavail * disk.f_frsize

    def _keep_reserve(self) -> None:
        with suppress(OSError):  # a disk that refuses this will refuse the rows too, and that is reported
            free_bytes = self._free_bytes()
            if free_bytes < RESERVE_BYTES / 16:
                self._reserve.unlink(missing_ok=True)
            elif free_bytes > 4 * RESERVE_BYTES and not self._reserve.exists():
                self._reserve.write_bytes(bytes(RESERVE_BYTES))

    def _drop_snapshots(self, excess_bytes: float) -> int:
        """Delete the oldest snapshots, and those of defects called false last, since teaching needs them."""
        freed = 0
        for called_false in (False, True):
            while freed < excess_bytes:
                oldest = self.connection.execute(
                    "SELECT id, length(png) FROM snapshots CROSS JOIN defects USING (id) "
                    "WHERE called_false = ? ORDER BY snapshots.id LIMIT 1",
                    (called_false,),
                ).fetchone()
                if oldest is None:
                    break
                self.connection.execute("DELETE FROM snapshots WHERE id = ?", (oldest[0],))
                freed += oldest[1]
        return freed


def _upsert_of(kind: Any) -> str:
    """A roll's rules, once set, also change only by an edit."""
    values = {name: f"excluded.{name}" for name in kind._fields[1:] if name not in BY_HAND}
    if "rules" in values:
        values["rules"] = "coalesce(rules, excluded.rules)"
    return (
        f"INSERT INTO {TABLES[kind]} ({', '.join(kind._fields)}) VALUES ({', '.join('?' * len(kind._fields))}) "
        f"ON CONFLICT (id) DO UPDATE SET {', '.join(f'{name} = {value}' for name, value in values.items())}"
    )


_UPSERTS = {kind: _upsert_of(kind) for kind in TABLES}
