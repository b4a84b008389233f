"""The queries behind the console, the reports, the plant feed and a restart. Nothing here writes."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from edge_inspector.errors import InputError
from edge_inspector.names import folded
from edge_inspector.records import store
from edge_inspector.records.database import explained, open_for_reading
from edge_inspector.records.rows import (
    TABLES,
    CandidateRow,
    DefectRow,
    EventRow,
    MemoryRow,
    RollRow,
    Row,
    SnapshotRow,
    StopRow,
)

LARGEST_ID = 2**63 - 1
R = TypeVar("R", bound=Row)


class NotRecorded(InputError):
    """No roll, defect or snapshot has that id."""


class Reader:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._cursor = connection.cursor()
        self._cursor.row_factory = None
        connection.create_function("folded", 1, folded, deterministic=True)  # LIKE folds only ASCII

    def select(self, kind: type[R], where: str = "1", *values: object) -> list[R]:
        """`where` is SQL, and may go on to order and limit the rows."""
        query = f"SELECT {', '.join(kind._fields)} FROM {TABLES[kind]} WHERE {where}"
        return list(map(partial(tuple.__new__, kind), self._cursor.execute(query, values)))  # quicker than `_make`

    def query(self, sql: str, *values: object) -> list[Any]:
        """For sums and counts."""
        return self._cursor.execute(sql, values).fetchall()

    def of_roll(self, kind: type[R], roll_id: int) -> list[R]:
        return self.select(kind, "roll_id = ? ORDER BY id", roll_id)

    def roll(self, roll_id: int) -> RollRow:
        return self._one(RollRow, roll_id, f"There is no roll with id {roll_id}.")

    def rolls(self, search: str = "", before: int = LARGEST_ID, limit: int = -1) -> list[RollRow]:
        """Newest first."""
        where = "id < ? AND instr(folded(name), ?) ORDER BY id DESC LIMIT ?"
        return self.select(RollRow, where, before, folded(search), limit)

    def rolls_called(self, name: str) -> list[RollRow]:
        """Those with exactly this name or, failing that, with this name in another case."""
        alike = self.select(RollRow, "folded(name) = ?", folded(name))
        return [roll for roll in alike if roll.name == name] or alike

    def defect(self, defect_id: int) -> DefectRow:
        return self._one(DefectRow, defect_id, f"There is no defect with id {defect_id}.")

    def defects(self, roll_id: int) -> list[DefectRow]:
        return self.select(DefectRow, "roll_id = ? ORDER BY start_mm, id", roll_id)

    def candidates_above(self, roll_id: int, level: float) -> list[CandidateRow]:
        return self.select(CandidateRow, "roll_id = ? AND score > ?", roll_id, level)

    def has_lost_readings(self, roll_id: int) -> bool:
        """Whether the oldest readings have gone to make room, up to this roll or past it."""
        query = "SELECT (SELECT max(id) FROM readings) > ? AND roll_id >= ? FROM readings ORDER BY id LIMIT 1"
        return self.query(query, store.MOST_READINGS, roll_id) == [(1,)]

    def stop(self, stop_id: int) -> StopRow:
        return self._one(StopRow, stop_id, f"There is no stop with id {stop_id}.")

    def snapshot(self, defect_id: int) -> SnapshotRow:
        return self._one(SnapshotRow, defect_id, f"No picture of defect {defect_id} is kept.")

    def pictured(self, roll_id: int) -> set[int]:
        """The roll's defects whose snapshot is still kept."""
        query = "SELECT id FROM defects JOIN snapshots USING (id) WHERE roll_id = ?"
        return {defect_id for (defect_id,) in self._cursor.execute(query, (roll_id,))}

    def called_false_by_style(self) -> dict[str, list[int]]:
        """The defects called false whose snapshot is still kept."""
        found: dict[str, list[int]] = {}
        query = "SELECT style, id FROM defects CROSS JOIN snapshots USING (id) WHERE called_false"
        for style, defect_id in self._cursor.execute(query):
            found.setdefault(style, []).append(defect_id)
        return found

    def corrected_kinds(self, style: str) -> list[tuple[list[float], str]]:
        """The features of each defect whose kind a person has corrected, and that kind. Oldest first."""
        query = (
            "SELECT numbers, kind_by_hand FROM defects INDEXED BY defects_corrected CROSS JOIN features USING (id) "
            "WHERE kind_by_hand IS NOT NULL AND folded(style) = ? ORDER BY id"
        )
        return [(json.loads(numbers), kind) for numbers, kind in self._cursor.execute(query, (folded(style),))]

    def memories(self, bundle_sha256: str, most: int) -> list[MemoryRow]:
        """Of the newest calls that still stand."""
        is_called = "(SELECT called_false FROM defects WHERE defects.id = memories.id)"
        return self.select(
            MemoryRow, f"bundle_sha256 = ? AND {is_called} ORDER BY id DESC LIMIT ?", bundle_sha256, most
        )

    def events_after(self, event_id: int, limit: int) -> list[EventRow]:
        return self.select(EventRow, "id > ? ORDER BY id LIMIT ?", event_id, limit)

    def ended_before(self, event: EventRow) -> bool:
        """Whether the event's roll had already ended. It goes by order, since a Pi's clock can jump."""
        if self.roll(event.roll_id).ended_at is None:
            return False
        return not self.select(EventRow, "id > ? AND roll_id = ? AND kind = 'roll_ended'", event.id, event.roll_id)

    def last_event_id(self) -> int:
        return self._cursor.execute("SELECT coalesce(max(id), 0) FROM events").fetchall()[0][0]

    def state(self) -> dict[str, Any]:
        return {key: json.loads(value) for key, value in self._cursor.execute("SELECT id, value FROM state")}

    def database_id(self) -> str:
        return self.state()["database_id"]

    def _one(self, kind: type[R], row_id: int, absent: str) -> R:
        if 0 <= row_id <= LARGEST_ID and (rows := self.select(kind, "id = ?", row_id)):
            return rows[0]
        raise NotRecorded(absent)


@contextmanager
def reading(records: Path) -> Iterator[Reader]:
    """All that is read inside the block is from one moment, whatever the line writes meanwhile."""
    with closing(open_for_reading(records)) as connection, explained(records):
        connection.execute("BEGIN")
        yield Reader(connection)
