"""The defects of the roll and their rows: a track is a candidate until its score passes the record level."""

import time
from dataclasses import dataclass
from typing import NamedTuple

from edge_inspector.detection.results import Box
from edge_inspector.line.journal import Journal
from edge_inspector.line.roll_record import RollRecord
from edge_inspector.line.shot import Shot
from edge_inspector.line.snapshot import take_snapshot
from edge_inspector.line.status import StyleStatus
from edge_inspector.records.store import Row
from edge_inspector.roll.inspected_area import Patch
from edge_inspector.roll.patches import moved
from edge_inspector.roll.tracking import MEMORY_MM, NEAR_MM, YARN_GAP_MM, Sighting, Track, Tracker


class Evidence(NamedTuple):
    shot: Shot
    box: Box
    style: StyleStatus


@dataclass(eq=False)
class Defect:
    id: int
    track: Track
    row: Row
    seen_s: float  # the exposure that first showed it
    told: Patch  # its extent when the plant last heard of it
    serious: bool = False  # at or above the mark level
    called_false: bool = False

    @property
    def place(self) -> str:
        return f"defect {self.id} at {self.row['start_mm'] / 1000:.3f} m, {self.row['left_mm']:.0f} mm across"


class DefectLog:
    def __init__(self, journal: Journal, roll: RollRecord) -> None:
        self.defects: dict[Track, Defect] = {}
        self._journal = journal
        self._roll = roll
        self._tracker = Tracker()
        self._candidate_ids: dict[Track, int] = {}
        self._growing: set[Defect] = set()
        self._restore()

    def is_known(self, sighting: Sighting) -> bool:
        return self._tracker.find(sighting) in self.defects

    def add(self, sightings: list[Sighting]) -> list[tuple[Defect, bool]]:
        """Each defect that was seen, and whether it is new."""
        seen = []
        for track, sighting in self._tracker.add(sightings).items():
            shot, box, style = sighting.evidence
            columns = {**self._roll.on_roll(track.patch)._asdict(), "score": track.score, "shape": track.shape}
            is_new = track not in self.defects
            if is_new and track.score <= style.record_level:
                if track not in self._candidate_ids:
                    self._candidate_ids[track] = self._journal.new_id("candidates")
                self._journal.put("candidates", self._candidate_ids[track], {"roll_id": self._roll.id, **columns})
                continue
            if is_new:
                if track in self._candidate_ids:
                    self._journal.put("candidates", self._candidate_ids.pop(track), None)
                row = {"roll_id": self._roll.id, "style": style.name, "camera": shot.camera.name}
                row |= {"found_at": time.time(), "mark": "none", "revision": 0}
                seen_s = min(one.evidence.shot.time_s for one in sightings if self._tracker.find(one) is track)
                self.defects[track] = Defect(self._journal.new_id("defects"), track, row, seen_s, track.patch)
                self._journal.put("snapshots", self.defects[track].id, take_snapshot(shot.image, box))
            defect = self.defects[track]
            self.update(defect, **columns)
            self._growing.add(defect)
            seen.append((defect, is_new))
        return seen

    def update(self, defect: Defect, **columns: object) -> None:
        defect.row = defect.row | columns
        self._journal.put("defects", defect.id, defect.row)

    def finish_before(self, place_mm: float) -> None:
        """Defects that end well before this place have stopped growing; the plant hears of those that grew."""
        for defect in [defect for defect in self._growing if defect.track.patch.end_mm + YARN_GAP_MM < place_mm]:
            self._growing.remove(defect)
            if any(abs(now - then) > NEAR_MM for now, then in zip(defect.track.patch, defect.told, strict=True)):
                defect.told = defect.track.patch
                self.update(defect, revision=defect.row["revision"] + 1)

    def cut(self) -> None:
        self.finish_before(float("inf"))
        self._tracker.cut(self._roll.end_mm)

    def forget_before(self, place_mm: float) -> list[Defect]:
        self._tracker.forget_before(place_mm)
        self._candidate_ids = {track: n for track, n in self._candidate_ids.items() if track.patch.end_mm >= place_mm}
        return [self.defects.pop(track) for track in list(self.defects) if track.patch.end_mm < place_mm]

    def _restore(self) -> None:
        """Bring back the recent part of the roll, so that what is seen again after a restart is not counted again."""
        roll, select = self._roll, self._journal.store.select
        recent = "WHERE roll_id = ? AND end_mm >= ?", roll.id, roll.end_mm - roll.origin_mm - MEMORY_MM
        for table in ("defects", "candidates"):
            for row in select(f"SELECT * FROM {table} {recent[0]}", *recent[1:]):
                patch = moved(Patch(*(row[edge] for edge in Patch._fields)), roll.origin_mm)
                track = self._tracker.restore(Sighting(patch, row["score"], row["shape"]))
                if table == "candidates":
                    self._candidate_ids[track] = row["id"]
                else:
                    row_id, called_false = row.pop("id"), bool(row.pop("called_false"))
                    self.defects[track] = Defect(row_id, track, row, 0.0, patch, row["mark"] != "none", called_false)
        restored = {defect.id for defect in self.defects.values()}
        for row in select("SELECT * FROM defects WHERE roll_id >= ? AND mark = 'pending'", roll.id - 1):
            if (row_id := row.pop("id")) not in restored:
                del row["called_false"]
                self._journal.put("defects", row_id, row | {"mark": "missed"})
