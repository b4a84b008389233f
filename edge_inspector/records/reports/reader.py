"""The queries behind the console, the reports and the plant feed. Nothing here writes."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from edge_inspector.errors import InputError
from edge_inspector.records.database import open_for_reading
from edge_inspector.roll.inspected_area import Patch

LARGEST_ID = 2**63 - 1


class NotRecorded(InputError):
    """No roll, defect or snapshot has that id."""


class Roll(NamedTuple):
    id: int
    name: str
    started_at: float
    ended_at: float | None
    length_mm: float
    width_mm: float


class Defect(NamedTuple):
    start_mm: float
    end_mm: float
    left_mm: float
    right_mm: float
    id: int
    roll_id: int
    score: float
    shape: str
    style: str
    camera: str
    found_at: float
    mark: str
    called_false: int

    @property
    def patch(self) -> Patch:
        return Patch(self.start_mm, self.end_mm, self.left_mm, self.right_mm)


class StyleRun(NamedTuple):
    """How the roll was inspected from a place onwards."""

    start_mm: float
    style: str
    bundle_sha256: str
    detector: str
    record_level: float
    trial: int


class InspectorFault(NamedTuple):
    kind: str
    message: str
    start_mm: float
    end_mm: float
    started_at: float
    ended_at: float | None


class Snapshot(NamedTuple):
    x_px: int
    y_px: int
    width_px: int
    height_px: int
    png: bytes


class Event(NamedTuple):
    id: int
    kind: str
    roll_id: int
    defect_id: int | None
    at: float


class Reader:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.row_factory = None
        connection.create_function("folded", 1, _folded, deterministic=True)  # LIKE folds only ASCII

    def roll(self, roll_id: int) -> Roll:
        return self._one(Roll, "rolls", roll_id, f"There is no roll with id {roll_id}.")

    def rolls(self, search: str = "", before: int = LARGEST_ID, limit: int = -1) -> list[Roll]:
        """Newest first."""
        clauses = "rolls WHERE id < ? AND instr(folded(name), ?) ORDER BY id DESC LIMIT ?"
        return self._all(Roll, clauses, before, _folded(search), limit)

    def rolls_called(self, name: str) -> list[Roll]:
        """Those with exactly this name or, failing that, with this name in another case."""
        alike = self._all(Roll, "rolls WHERE folded(name) = ?", _folded(name))
        return [roll for roll in alike if roll.name == name] or alike

    def defect(self, defect_id: int) -> Defect:
        return self._one(Defect, "defects", defect_id, f"There is no defect with id {defect_id}.")

    def defects(self, roll_id: int) -> list[Defect]:
        return self._all(Defect, "defects WHERE roll_id = ? ORDER BY start_mm, id", roll_id)

    def candidates_above(self, roll_id: int, level: float) -> list[Patch]:
        return self._all(Patch, "candidates WHERE roll_id = ? AND score > ?", roll_id, level)

    def coverage(self, roll_id: int) -> list[Patch]:
        return self._all(Patch, "coverage WHERE roll_id = ?", roll_id)

    def style_runs(self, roll_id: int) -> list[StyleRun]:
        return self._all(StyleRun, "styles WHERE roll_id = ? ORDER BY id", roll_id)

    def faults(self, roll_id: int) -> list[InspectorFault]:
        return self._all(InspectorFault, "faults WHERE roll_id = ? ORDER BY id", roll_id)

    def snapshot(self, defect_id: int) -> Snapshot:
        return self._one(Snapshot, "snapshots", defect_id, f"No picture of defect {defect_id} is kept.")

    def pictured(self, roll_id: int) -> set[int]:
        """The roll's defects whose snapshot is still kept."""
        query = "SELECT id FROM defects JOIN snapshots USING (id) WHERE roll_id = ?"
        return {defect_id for (defect_id,) in self._connection.execute(query, (roll_id,))}

    def called_false_by_style(self) -> dict[str, list[int]]:
        """The defects called false whose snapshot is still kept."""
        found: dict[str, list[int]] = {}
        query = "SELECT style, id FROM defects CROSS JOIN snapshots USING (id) WHERE called_false"
        for style, defect_id in self._connection.execute(query):
            found.setdefault(style, []).append(defect_id)
        return found

    def events_after(self, event_id: int, limit: int) -> list[Event]:
        return self._all(Event, "events WHERE id > ? ORDER BY id LIMIT ?", event_id, limit)

    def ended_before(self, event: Event) -> bool:
        """Whether the event's roll had already ended. It goes by order, since a Pi's clock can jump."""
        if self.roll(event.roll_id).ended_at is None:
            return False
        query = "SELECT 1 FROM events WHERE id > ? AND roll_id = ? AND kind = 'roll_ended'"
        return not self._connection.execute(query, (event.id, event.roll_id)).fetchone()

    def last_event_id(self) -> int:
        return self._connection.execute("SELECT coalesce(max(id), 0) FROM events").fetchone()[0]

    def database_id(self) -> str:
        return json.loads(self._connection.execute("SELECT value FROM state WHERE id = 'database_id'").fetchone()[0])

    def _all(self, kind: Any, clauses: str, *values: object) -> list[Any]:
        rows = self._connection.execute(f"SELECT {', '.join(kind._fields)} FROM {clauses}", values)
        return list(map(kind._make, rows))

    def _one(self, kind: Any, table: str, row_id: int, absent: str) -> Any:
        if 0 <= row_id <= LARGEST_ID and (rows := self._all(kind, f"{table} WHERE id = ?", row_id)):
            return rows[0]
        raise NotRecorded(absent)


def _folded(name: str) -> str:
    """The same whatever its case, its outer spaces, and the way a keyboard composes its accents and digits."""
    return normalize("NFKC", name).casefold().strip()


@contextmanager
def reading(folder: Path) -> Iterator[Reader]:
    """All that is read inside the block is from one moment, whatever the line writes meanwhile."""
    with closing(open_for_reading(folder)) as connection:
        try:
            connection.execute("BEGIN")
            yield Reader(connection)
        except sqlite3.DatabaseError as error:
            raise InputError(f"{folder}: cannot read the records: {error}") from None
