"""The one writer of a records folder. It keeps snapshots and candidates within their budgets."""

import fcntl
import os
import sqlite3
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from edge_inspector.errors import InputError
from edge_inspector.records.database import open_for_writing

Row = dict[str, Any]
Changes = Mapping[tuple[str, int | str], Row | None]  # by table and id; None deletes the row

RESERVE_BYTES = 16 << 20
# Rolls come last, so that a roll's end is announced after its defects.
TABLES = ("defects", "snapshots", "candidates", "coverage", "faults", "styles", "state", "rolls")


class Store:
    """Not thread-safe: `Journal` shares it between threads."""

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
        except BaseException as error:
            os.close(self._claim)
            if isinstance(error, BlockingIOError):
                raise InputError(f"{folder}: another inspector is already writing these records") from None
            raise
        self._snapshot_bytes = self.connection.execute("SELECT total(length(png)) FROM snapshots").fetchone()[0]

    def select(self, query: str, *values: Any) -> list[Row]:
        return [dict(row) for row in self.connection.execute(query, values)]

    def last_ids(self) -> dict[str, int]:
        """The highest id that each table has ever held."""
        return {row["name"]: row["seq"] for row in self.select("SELECT name, seq FROM sqlite_sequence")}

    def write(self, changes: Changes) -> None:
        """Make all the changes and sync them, or make none and raise `sqlite3.Error`."""
        self._keep_reserve()
        snapshot_bytes = self._snapshot_bytes
        with self.connection:
            for (table, row_id), row in sorted(changes.items(), key=lambda change: TABLES.index(change[0][0])):
                if row is None:
                    self.connection.execute(f"DELETE FROM {table} WHERE id = ?", (row_id,))
                    continue
                updates = ", ".join(f"{column} = excluded.{column}" for column in row)
                self.connection.execute(
                    f"INSERT INTO {table} (id, {', '.join(row)}) VALUES (?{', ?' * len(row)}) "
                    f"ON CONFLICT (id) DO UPDATE SET {updates}",
                    (row_id, *row.values()),
                )
                if table == "snapshots":
                    snapshot_bytes += len(row["png"])
            snapshot_bytes -= self._drop_snapshots(snapshot_bytes - self._snapshot_budget)
            self.connection.execute(
                "DELETE FROM candidates WHERE id <= (SELECT max(id) FROM candidates) - ?", (self._most_candidates,)
            )
        self._snapshot_bytes = snapshot_bytes

    def set_false(self, defect_id: int, called_false: bool) -> bool:
        """Whether there is such a defect."""
        with self.connection:
            query = "UPDATE defects SET called_false = ? WHERE id = ?"
            return self.connection.execute(query, (called_false, defect_id)).rowcount > 0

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
