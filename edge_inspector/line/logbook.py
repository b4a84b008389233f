"""The line's side of the records: rolls and defects become rows as they change, and come back after a restart."""

import base64
import json
import math
import time
from collections.abc import Callable, Iterable
from functools import partial

import cv2
import numpy as np

from edge_inspector.hardware.clock import Clock, clock_is_synchronised
from edge_inspector.hardware.worker import Worker
from edge_inspector.imaging.travel import Strip
from edge_inspector.line.api import Alarm
from edge_inspector.line.travel import Landmark
from edge_inspector.records.database import explained
from edge_inspector.records.reader import Reader
from edge_inspector.records.rows import (
    CandidateRow,
    CoverageRow,
    DefectRow,
    FaultRow,
    FeaturesRow,
    Inspected,
    RollRow,
    StopRow,
    StyleRow,
    UnknownLengthRow,
    WovenRow,
    patch_of,
)
from edge_inspector.records.store import Store
from edge_inspector.records.writer import NotStored, Writer
from edge_inspector.reports.tally import Tallying
from edge_inspector.roll.coverage import (
    MOST_LANES,
    REMEMBERED_MM,
    Coverage,
    Lane,
    Roll,
    Run,
    StyleRun,
    UnknownLength,
    main_style,
)
from edge_inspector.roll.defects import CandidateNoted, Defect, Recorded
from edge_inspector.roll.patches import MEMORY_MM, Patch, area_mm2, moved
from edge_inspector.roll.tracking import Track
from edge_inspector.settings.schema import Settings

FLUSH_EVERY_S = 5.0
_STALLED_S = 5.0
_TALLY_AGAIN_S = 0.2  # while old rolls wait, as after an upgrade
_WOVEN_EVERY_S = 900
_DEFECT_FIELDS = (
    "id",
    "roll_id",
    "score",
    "shape",
    "kind",
    "style",
    "camera",
    "found_at",
    "action",
    "mark",
    "revision",
    "note",
)
_ROLL_FIELDS = [name for name in RollRow._fields if name in Roll.__dataclass_fields__]
_ROWS: dict[type, type] = {
    Roll: RollRow,
    Lane: CoverageRow,
    StyleRun: StyleRow,
    UnknownLength: UnknownLengthRow,
    Defect: DefectRow,
    Track: CandidateRow,
}


class Logbook:
    """It opens the records, and once started writes them from a thread of its own."""

    def __init__(self, settings: Settings, clock: Clock, on_synced: Callable[[], None]) -> None:
        self._settings, self._on_synced = settings, on_synced
        records = settings.records
        store = Store(records.folder, records.snapshots_mb, records.most_candidates)
        self.worker = Worker(clock, "records", self._flush_and_rest)
        self._tallying = Tallying(settings.shifts)
        self._is_started = False
        self._stop: StopRow | None = None
        try:
            with explained(records.folder):
                self.writer = Writer(store)
                self._restore(Reader(store.connection))
        except BaseException:
            store.close()
            raise
        self._woven: WovenRow | None = None
        self._woven_to = self.coverage.roll.id, self.coverage.roll.length_mm
        self._parked_mm = math.inf

    def start(self) -> None:
        self._is_started = True
        self.worker.start()

    def close(self) -> None:
        if not self._is_started or self.worker.stop(_STALLED_S):
            self.writer.close()
            lost = self.writer.lost_rows + self.writer.waiting_rows
            if lost and self._is_started:
                raise NotStored(f"{lost} rows of the records are lost: {self.writer.trouble or 'the disk was full'}")
        else:
            raise NotStored("the newest rows of the records are lost: the disk does not answer")

    @property
    def trouble(self) -> str | None:
        return "the disk does not answer" if self.worker.busy_s() > _STALLED_S else self.writer.trouble

    def new_id(self, kind: type) -> int:
        return self.writer.new_id(_ROWS[kind])

    def sync_soon(self) -> int:
        """Returns a ticket of the writer's."""
        ticket = self.writer.take_ticket()
        self.worker.wake()
        return ticket

    def rules_for(self, runs: Iterable[Run]) -> str:
        """The config's grading rules, as they are stored, for a roll with these runs."""
        return self._settings.grading.for_style(main_style(runs)).model_dump_json()

    def note_coverage(self, style: str) -> None:
        """Write what has changed. New length is put down to `style`."""
        for change in self.coverage.take_changes():
            if isinstance(change, Roll):
                self.writer.put(RollRow(**{name: getattr(change, name) for name in _ROLL_FIELDS}))
                self._note_woven(change, style)
                continue
            roll, ids = change.roll, (change.id, change.roll.id)
            if isinstance(change, Lane):
                row, is_void = CoverageRow(*ids, *roll.own(change.patch)), not area_mm2(roll.own(change.patch))
                self.writer.delete(CoverageRow, change.id) if is_void else self.writer.put(row)
                continue
            start_mm, end_mm = roll.own(Patch(change.start_mm, change.end_mm, 0, 0))[:2]
            if isinstance(change, StyleRun):
                run = StyleRow(*ids, start_mm, end_mm, *change.inspected_by)
                self.writer.put(run) if end_mm > start_mm else self.writer.delete(StyleRow, change.id)
            elif change.is_withdrawn:
                self.writer.delete(UnknownLengthRow, change.id)
            else:
                self.writer.put(UnknownLengthRow(*ids, start_mm, end_mm))
                self.sync_soon()

    def note_defect(self, event: Recorded) -> DefectRow:
        defect, roll = event.defect, self._roll_of(event.defect)
        mark_mm = None if defect.mark_mm is None else defect.mark_mm - roll.origin_mm
        same = {name: getattr(defect, name) for name in _DEFECT_FIELDS}
        self.writer.put(row := DefectRow(**same, **roll.own(defect.patch)._asdict(), mark_mm=mark_mm))
        if evidence := event.first_seen and event.first_seen.evidence:
            self.writer.put_snapshot(defect.id, partial(evidence.snapshot, defect.id))
            self.writer.put(FeaturesRow(defect.id, json.dumps(evidence.features)))
        return row

    def note_candidate(self, event: CandidateNoted) -> None:
        one, roll = event.candidate, self._roll_of(event.candidate)
        if event.is_dropped:
            self.writer.delete(CandidateRow, one.id)
        else:
            self.writer.put(CandidateRow(one.id, roll.id, *roll.own(one.patch), one.score, one.shape))

    def note_stop(self, alarm: Alarm | None, style: str) -> None:
        """The loom is stopped for this alarm, or with None is free to run."""
        if alarm:
            roll, trial = self.coverage.roll, self._settings.trial
            why = alarm.cause, alarm.kind, alarm.message.encode(errors="replace").decode(), alarm.defect_id
            self._stop = StopRow(self.writer.new_id(StopRow), roll.id, roll.length_mm, style, *why, trial, time.time())
            self.writer.put(self._stop)
        elif self._stop:
            self.writer.put(self._stop._replace(ended_at=time.time()))
            self._stop = None
        self.sync_soon()

    def park(self, position_mm: float, every_mm: float, landmark: Callable[[], Landmark]) -> None:
        """Keep a picture of the cloth, by which a restart can find its place."""
        if abs(self._parked_mm - position_mm) > every_mm:
            self._parked_mm = position_mm
            strip, middle_mm, wheel = landmark()
            png = base64.b64encode(cv2.imencode(".png", strip.pixels)[1].tobytes()).decode()
            self.writer.remember("parked", {"position_mm": middle_mm, "png": png, "wheel": wheel})

    def parked(self) -> Landmark | None:
        parked = self.writer.recall("parked")
        pixels = parked and cv2.imdecode(np.frombuffer(base64.b64decode(parked["png"]), np.uint8), cv2.IMREAD_GRAYSCALE)
        return None if pixels is None else Landmark(Strip(pixels), parked["position_mm"], parked.get("wheel"))

    def _roll_of(self, track: Track) -> Roll:
        roll = self.coverage.find_roll(track.roll_id)
        assert roll is not None
        return roll

    def _note_woven(self, roll: Roll, style: str) -> None:
        roll_id, before_mm = self._woven_to
        if roll.id < roll_id or not (length_mm := roll.length_mm - (before_mm if roll.id == roll_id else 0.0)):
            return
        at, row = time.time() // _WOVEN_EVERY_S * _WOVEN_EVERY_S, self._woven
        if row is None or (row.roll_id, row.style, row.at) != (roll.id, style, at):
            row = WovenRow(self.writer.new_id(WovenRow), roll.id, style, at, 0.0)
        self._woven, self._woven_to = row._replace(length_mm=row.length_mm + length_mm), (roll.id, roll.length_mm)
        self.writer.put(self._woven)

    def _flush_and_rest(self) -> float:
        if self.writer.flush():
            self._on_synced()
            if self.writer.derive(self._tallying.take_turn):
                return _TALLY_AGAIN_S
        return FLUSH_EVERY_S

    def _restore(self, reader: Reader) -> None:
        """Bring back the recent cloth, so that what is seen again after a restart is not counted again."""
        for fault in reader.select(FaultRow, "ended_at IS NULL"):
            self.writer.put(fault._replace(ended_at=time.time()))
        self._stop = next(iter(reader.select(StopRow, "ended_at IS NULL")), None)
        for row in reader.select(RollRow, "ended_at IS NOT NULL AND rules IS NULL"):
            self.writer.put(row._replace(rules=self.rules_for(reader.of_roll(StyleRow, row.id))))
        rolls = self._recent_rolls(reader)
        roll, origins = rolls[-1], {one.id: one.origin_mm for one in rolls}

        def placed(row: CoverageRow | CandidateRow | DefectRow) -> Patch:
            return moved(patch_of(row), origins[row.roll_id])

        def span(row: StyleRow | UnknownLengthRow) -> tuple[float, float]:
            return row.start_mm + roll.origin_mm, row.end_mm + roll.origin_mm

        lanes = reader.select(CoverageRow, "roll_id = ? ORDER BY end_mm DESC LIMIT ?", roll.id, MOST_LANES)
        unknown = reader.of_roll(UnknownLengthRow, roll.id)
        self.is_resumed = bool(len(rolls) > 1 or roll.length_mm or lanes or unknown)
        self.coverage: Coverage[Inspected] = Coverage(
            self.new_id,
            rolls,
            [Lane(row.id, roll, placed(row), placed(row)) for row in lanes],
            [StyleRun(row.id, roll, Inspected(*row[4:]), *span(row)) for row in reader.of_roll(StyleRow, roll.id)],
            [UnknownLength(row.id, roll, *span(row)) for row in unknown],
        )
        recent = "roll_id >= ? AND end_mm + (SELECT origin_mm FROM rolls WHERE id = roll_id) >= ?"
        since = rolls[0].id, roll.end_mm - MEMORY_MM
        self.candidates = [
            Track(id=row.id, roll_id=row.roll_id, patch=placed(row), score=row.score, shape=row.shape)
            for row in reader.select(CandidateRow, recent, *since)
        ]
        rows = sorted(reader.select(DefectRow, f"{recent} AND NOT added_by_hand", *since))
        self.defects = [self._defect(row, origins[row.roll_id]) for row in rows]

    def _recent_rolls(self, reader: Reader) -> list[Roll]:
        """Oldest first. The last is on the loom."""
        where = "id >= (SELECT min(id) FROM rolls WHERE origin_mm + length_mm > ?) ORDER BY id"
        newest = reader.rolls(limit=1)
        rows = reader.select(RollRow, where, newest[0].origin_mm - REMEMBERED_MM) if newest else []
        rolls = [Roll(**{name: getattr(row, name) for name in _ROLL_FIELDS}) for row in rows]
        for roll in rolls:
            roll.styles = frozenset(run.style for run in reader.of_roll(StyleRow, roll.id))
        if not rolls or rolls[-1].ended_at is not None:
            roll_id, head_mm = self.new_id(Roll), rolls[-1].end_mm if rolls else 0.0
            rolls.append(Roll(roll_id, f"Roll {roll_id}", head_mm, self._settings.cloth.width_mm, time.time()))
            rolls[-1].clock_was_set = clock_is_synchronised()
        return rolls

    def _defect(self, row: DefectRow, origin_mm: float) -> Defect:
        return Defect(
            **{name: getattr(row, name) for name in _DEFECT_FIELDS},
            patch=moved(row.patch, origin_mm),
            mark_mm=None if row.mark_mm is None else row.mark_mm + origin_mm,
            false_at_score=row.score if row.called_false else None,
            is_confirmed=bool(row.confirmed),
            signed_off_to_mm=row.end_mm + origin_mm + self._settings.stop.sign_off_mm if row.signed_off else None,
        )
