"""The roll under the camera: its row, its coverage, its faults and its styles, and what a restart needs."""

import json
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from edge_inspector.errors import InputError
from edge_inspector.line.journal import Journal
from edge_inspector.line.status import StyleStatus
from edge_inspector.records.database import read_state
from edge_inspector.records.store import Row
from edge_inspector.roll.coverage import Coverage
from edge_inspector.roll.grading import METRE, YARD
from edge_inspector.roll.inspected_area import Patch
from edge_inspector.roll.patches import area_mm2, moved
from edge_inspector.roll.tracking import MEMORY_MM, Sighting, Track
from edge_inspector.settings.schema import Settings

LONGEST_NAME = 200


class RollRecord:
    """Takes places on the cloth, and writes them as millimetres from the roll's head, which is at `origin_mm`."""

    def __init__(self, journal: Journal, settings: Settings) -> None:
        self._journal = journal
        self._settings = settings
        self._state = read_state(journal.store.connection)
        self._coverage = Coverage(partial(journal.new_id, "coverage"))
        self._faults: dict[Any, tuple[int, Row]] = {}
        for fault in journal.store.select("SELECT * FROM faults WHERE ended_at IS NULL"):
            journal.put("faults", fault.pop("id"), fault | {"ended_at": time.time()})
        open_rolls = journal.store.select("SELECT * FROM rolls WHERE ended_at IS NULL ORDER BY id DESC LIMIT 1")
        self.is_resumed = bool(open_rolls)
        if open_rolls:
            self.id, self._row = open_rolls[0].pop("id"), open_rolls[0]
            self.origin_mm: float = self.recall("origin_mm", 0.0)
        else:
            # The roll starts where every camera can see it.
            self._begin(None, max(-camera.downstream_mm - camera.view_length_mm / 2 for camera in settings.cameras))

    @property
    def name(self) -> str:
        return self._row["name"]

    @property
    def end_mm(self) -> float:
        return self.origin_mm + self._row["length_mm"]

    def spell(self, along_mm: float) -> str:
        """In the unit that the console and the reports use."""
        unit = YARD if self._settings.grading.unit == "yards" else METRE
        return f"{along_mm / unit.length_mm:.3f} {unit.symbol}"

    def recall(self, key: str, default: Any = None) -> Any:
        return self._state.get(key, default)

    def remember(self, key: str, value: Any) -> None:
        if self._state.get(key) != value:
            self._state[key] = value
            self._journal.put("state", key, {"value": json.dumps(value)})

    def start_at(self, origin_mm: float) -> None:
        """Move the head of a roll that has no length yet."""
        self.origin_mm = origin_mm
        self.remember("origin_mm", origin_mm)

    def extend_to(self, place_mm: float) -> None:
        if place_mm > self.end_mm:
            self._update(length_mm=place_mm - self.origin_mm)
            for key in self._faults:
                self._update_fault(key, end_mm=self._row["length_mm"])

    def on_roll(self, patch: Patch) -> Patch:
        """In the roll's millimetres, and within its edges."""
        start, end, *sides = moved(patch, -self.origin_mm)
        left, right = (min(max(side, 0.0), self._row["width_mm"]) for side in sides)
        return Patch(max(start, 0.0), max(end, 0.0), left, right)

    def columns_of(self, track: Track) -> Row:
        return {**self.on_roll(track.patch)._asdict(), "score": track.score, "shape": track.shape}

    def recent(self, table: str) -> Iterator[tuple[Row, Sighting]]:
        """The stored defects or candidates that the cloth could still run back over."""
        query = f"SELECT * FROM {table} WHERE roll_id = ? AND end_mm >= ?"
        for row in self._journal.store.select(query, self.id, self._row["length_mm"] - MEMORY_MM):
            patch = moved(Patch(*(row[edge] for edge in Patch._fields)), self.origin_mm)
            yield row, Sighting(patch, row["score"], row["shape"])

    def cover(self, area: Patch) -> None:
        if area_mm2(patch := self.on_roll(area)):
            row_id, whole = self._coverage.add(patch)
            self._journal.put("coverage", row_id, {"roll_id": self.id, **whole._asdict()})

    def note_style(self, style: StyleStatus) -> None:
        row = {
            "roll_id": self.id,
            "start_mm": self._row["length_mm"],
            "style": style.name,
            "trial": self._settings.trial,
        }
        columns = ("bundle_sha256", "detector", "candidate_floor", "record_level", "mark_level")
        self._journal.put("styles", self._journal.new_id("styles"), row | {key: getattr(style, key) for key in columns})

    def open_fault(self, key: Any, kind: str, message: str) -> None:
        at_mm = self._row["length_mm"]
        message = message.encode(errors="replace").decode()  # it may quote a file name that is not text
        row = {"roll_id": self.id, "kind": kind, "message": message, "start_mm": at_mm, "end_mm": at_mm}
        self._faults[key] = self._journal.new_id("faults"), row
        self._update_fault(key, started_at=time.time())

    def close_fault(self, key: Any) -> None:
        self._update_fault(key, ended_at=time.time())
        del self._faults[key]

    def next_roll(self, name: str | None) -> None:
        """End this roll where its record ends, and start the next there."""
        if name is not None and (len(name) > LONGEST_NAME or any(_is_control(letter) for letter in name)):
            raise InputError(f"a roll's name is one line of at most {LONGEST_NAME} characters")
        ahead = [moved(patch, self.origin_mm) for patch in self._coverage.beyond(self._row["length_mm"])]
        faults = {key: (row["kind"], row["message"]) for key, (_, row) in self._faults.items()}
        for key in faults:
            self.close_fault(key)
        self._update(ended_at=time.time())
        self._coverage = Coverage(partial(self._journal.new_id, "coverage"))
        self._begin(name and name.strip(), self.end_mm)
        for area in ahead:
            self.cover(area)
        for key, (kind, message) in faults.items():
            self.open_fault(key, kind, message)

    def _begin(self, name: str | None, origin_mm: float) -> None:
        self.id = self._journal.new_id("rolls")
        self._row = {"name": name or f"Roll {self.id}", "started_at": time.time(), "ended_at": None}
        self._update(length_mm=0.0, width_mm=self._settings.cloth.width_mm)
        self.start_at(origin_mm)

    def _update(self, **columns: Any) -> None:
        self._row = self._row | columns
        self._journal.put("rolls", self.id, self._row)

    def _update_fault(self, key: Any, **columns: Any) -> None:
        row_id, row = self._faults[key]
        self._faults[key] = row_id, row | columns
        self._journal.put("faults", row_id, row | columns)


def _is_control(letter: str) -> bool:
    return letter < " " or "\x7f" <= letter <= "\x9f" or "\ud800" <= letter <= "\udfff"
