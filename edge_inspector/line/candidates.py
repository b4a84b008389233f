"""What scores between the candidate floor and the record level. It is kept, and nothing else is done about it."""

from edge_inspector.line.journal import Journal
from edge_inspector.line.roll_record import RollRecord
from edge_inspector.roll.inspected_area import Patch
from edge_inspector.roll.patches import grown
from edge_inspector.roll.tracking import NEAR_MM, Sighting, Tracker


class CandidateLog:
    def __init__(self, journal: Journal, roll: RollRecord) -> None:
        self._journal, self._roll = journal, roll
        self._tracker = Tracker()
        self._ids = {self._tracker.restore(sighting): row["id"] for row, sighting in roll.recent("candidates")}

    def add(self, sightings: list[Sighting]) -> None:
        for track in self._tracker.add(sightings):
            if track not in self._ids:
                self._ids[track] = self._journal.new_id("candidates")
            self._journal.put("candidates", self._ids[track], {"roll_id": self._roll.id} | self._roll.columns_of(track))

    def drop_within(self, defect: Patch) -> None:
        """Those that were a first glimpse of this defect."""
        for track in self._tracker.take_within(grown(defect, NEAR_MM, NEAR_MM)):
            if track in self._ids:
                self._journal.put("candidates", self._ids.pop(track), None)

    def cut(self) -> None:
        self._tracker.cut(self._roll.end_mm)

    def forget_before(self, place_mm: float) -> None:
        self._tracker.forget_before(place_mm)
        self._ids = {track: row_id for track, row_id in self._ids.items() if track.patch.end_mm >= place_mm}
