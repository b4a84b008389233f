"""The defects of the roll and their rows."""

import time
from dataclasses import dataclass
from typing import NamedTuple

from edge_inspector.detection.results import Box
from edge_inspector.line.candidates import CandidateLog
from edge_inspector.line.journal import Journal
from edge_inspector.line.roll_record import RollRecord
from edge_inspector.line.shot import Shot
from edge_inspector.line.snapshot import take_snapshot
from edge_inspector.line.status import StyleStatus
from edge_inspector.records.store import Row
from edge_inspector.roll.inspected_area import Patch
from edge_inspector.roll.patches import holds
from edge_inspector.roll.tracking import NEAR_MM, YARN_GAP_MM, Sighting, Track, Tracker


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


class DefectLog:
    def __init__(self, journal: Journal, roll: RollRecord) -> None:
        self.defects: dict[Track, Defect] = {}
        self._journal = journal
        self._roll = roll
        self._tracker = Tracker()
        self._candidates = CandidateLog(journal, roll)
        self._growing: set[Defect] = set()
        self._restore()

    def describe(self, defect: Defect) -> str:
        return (
            f"defect {defect.id} at {self._roll.spell(defect.row['start_mm'])}, {defect.row['left_mm']:.0f} mm across"
        )

    def is_known(self, sighting: Sighting) -> bool:
        return self._tracker.find(sighting) in self.defects

    def add(self, sightings: list[Sighting]) -> list[tuple[Defect, bool]]:
        """Each defect that was seen, and whether it is new."""
        seen = []
        counted = [sighting for sighting in sightings if self._counts(sighting)]
        for track, sighting in self._tracker.add(counted).items():
            shot, box, style = sighting.evidence
            self._candidates.drop_within(sighting.patch)
            is_new = track not in self.defects
            if is_new:
                row = {"roll_id": self._roll.id, "style": style.name, "camera": shot.camera.name}
                row |= {"found_at": time.time(), "mark": "none", "revision": 0}
                seen_s = min(one.evidence.shot.time_s for one in counted if holds(track.patch, one.patch))
                self.defects[track] = Defect(self._journal.new_id("defects"), track, row, seen_s, track.patch)
                self._journal.put("snapshots", self.defects[track].id, take_snapshot(shot.image, box))
            defect = self.defects[track]
            self.update(defect, **self._roll.columns_of(track))
            self._growing.add(defect)
            seen.append((defect, is_new))
        self._candidates.add([sighting for sighting in sightings if self._tracker.find(sighting) is None])
        return seen

    def update(self, defect: Defect, **columns: object) -> None:
        defect.row = defect.row | columns
        self._journal.put("defects", defect.id, defect.row)

    def note_mark(self, defect: Defect, mark: str) -> None:
        """Synced at once, or a restart after a power cut would make the mark again."""
        self.update(defect, mark=mark)
        self._journal.sync_soon()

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
        self._candidates.cut()

    def forget_before(self, place_mm: float) -> list[Defect]:
        self._tracker.forget_before(place_mm)
        self._candidates.forget_before(place_mm)
        return [self.defects.pop(track) for track in list(self.defects) if track.patch.end_mm < place_mm]

    def _counts(self, sighting: Sighting) -> bool:
        """A faint sighting beside a defect would drag its outline and its mark away, so only a running one joins."""
        if sighting.score > sighting.evidence.style.record_level:
            return True
        track = self._tracker.find(sighting)
        return track is not None and not track.closed and track.runs_on_as(sighting)

    def _restore(self) -> None:
        """Bring back the recent part of the roll, so that what is seen again after a restart is not counted again."""
        for row, sighting in self._roll.recent("defects"):
            track = self._tracker.restore(sighting)
            row_id, called_false = row.pop("id"), bool(row.pop("called_false"))
            self.defects[track] = Defect(row_id, track, row, 0.0, track.patch, row["mark"] != "none", called_false)
        restored = {defect.id for defect in self.defects.values()}
        pending = "SELECT * FROM defects WHERE roll_id >= ? AND mark = 'pending'"
        for row in self._journal.store.select(pending, self._roll.id - 1):
            if (row_id := row.pop("id")) not in restored:
                del row["called_false"]
                self._journal.put("defects", row_id, row | {"mark": "missed"})
