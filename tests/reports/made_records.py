"""Roll records written straight into a database, for tests and benchmarks that need no line."""

import sqlite3
from contextlib import closing, contextmanager
from functools import cache

import cv2
import numpy as np

from edge_inspector.records.database import open_for_writing
from edge_inspector.reports.tally import Tallying
from edge_inspector.settings.shifts import ShiftSettings

STARTED_AT = 1_800_000_000.0


@cache
def snapshot_png():
    noise = np.random.default_rng(0).normal(128, 20, (256, 256))
    return cv2.imencode(".png", noise.astype(np.uint8))[1].tobytes()


class MadeRecords:
    def __init__(self, connection: sqlite3.Connection):
        self.execute = connection.execute

    def insert(self, table, **values):
        query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return self.execute(query, tuple(values.values())).lastrowid

    def roll(self, name="A1", length_mm=100_000, width_mm=1000, style="twill", inspected=None):
        roll_id = self.insert("rolls", name=name, started_at=STARTED_AT, length_mm=length_mm, width_mm=width_mm)
        levels = {"candidate_floor": 0.7, "record_level": 1, "mark_level": 1.2}
        bundle = {"style": style, "bundle_sha256": "ab" * 32, "detector": "segmenter"}
        self.insert("styles", roll_id=roll_id, start_mm=0, end_mm=length_mm, trial=0, **bundle, **levels)
        for start, end, left, right in [(0, length_mm, 0, width_mm)] if inspected is None else inspected:
            self.insert("coverage", roll_id=roll_id, start_mm=start, end_mm=end, left_mm=left, right_mm=right)
        return roll_id

    def defect(self, roll_id, start_mm, length_mm=5, left_mm=100, score=2.0, style="twill", pictured=False, **others):
        place = {"start_mm": start_mm, "end_mm": start_mm + length_mm, "left_mm": left_mm, "right_mm": left_mm + 5}
        facts = {"score": score, "shape": "spot", "style": style, "camera": "camera", "found_at": STARTED_AT + 60}
        defect_id = self.insert("defects", roll_id=roll_id, **place, **facts, **others)
        if pictured:
            self.insert("snapshots", id=defect_id, x_px=108, y_px=108, width_px=40, height_px=40, png=snapshot_png())
        return defect_id

    def candidate(self, roll_id, start_mm, score):
        place = {"start_mm": start_mm, "end_mm": start_mm + 5, "left_mm": 300, "right_mm": 305}
        self.insert("candidates", roll_id=roll_id, score=score, shape="spot", **place)

    def stop(self, roll_id, started_at, length_s, **others):
        """With no length, the loom still stands."""
        facts = {"position_mm": 500, "style": "twill", "cause": "defect", "kind": "end", "message": "A broken end"}
        times = {"started_at": started_at, "ended_at": None if length_s is None else started_at + length_s}
        return self.insert("stops", roll_id=roll_id, **times, **facts | {"trial": 0} | others)

    def call_false(self, defect_id, called_false=True):
        self.execute("UPDATE defects SET called_false = ? WHERE id = ?", (called_false, defect_id))

    def end(self, roll_id):
        self.execute("UPDATE rolls SET ended_at = ? WHERE id = ?", (STARTED_AT + 3600, roll_id))


def eventful_roll(made):
    """Something of everything that a report shows."""
    roll = made.roll("Roll 12", 120_000, 1800, inspected=[(0, 70_000, 16, 1784), (72_000, 120_000, 16, 1784)])
    facts = "order_number = '4711', customer = 'Weber & Söhne; Köln', margin_mm = 16, clock_was_set = 0"
    made.execute(f"UPDATE rolls SET {facts} WHERE id = ?", (roll,))
    made.insert("unknown_lengths", roll_id=roll, start_mm=100_000, end_mm=100_000)
    for number in range(5):
        made.defect(roll, 10_000 + 288 * number, left_mm=700, kind="stain", pictured=True)
    hole = made.defect(roll, 30_000, 30, kind="hole", points_by_hand=3, pictured=True, mark="marked")
    false = made.defect(roll, 40_000, left_mm=1500, called_false=1)
    made.defect(roll, 45_000, 75.04, left_mm=1200, kind="knot")
    made.defect(roll, 50_000, left_mm=300, action="doubt", pictured=True)
    made.defect(roll, 60_000, 2500, 900, kind="picks", note="Picks 18.2 a cm, outside 19.2 to 20.8")
    made.defect(roll, 110_000, 1234.5, 1700, kind="end")
    edits = (hole, "points_by_hand", "null", "3"), (false, "called_false", "false", "true")
    for defect_id, field, before, after in (*edits, (None, "name", '"Roll 1"', '"Roll 12"')):
        made.insert("edits", roll_id=roll, defect_id=defect_id, field=field, before=before, after=after, at=STARTED_AT)
    made.stop(roll, STARTED_AT + 900, 4000, position_mm=111_000, message="A broken end has run for 1000 mm")
    for along_mm in (*range(0, 70_000, 250), *range(78_000, 120_000, 250)):
        picks = 18.2 if 60_000 <= along_mm < 62_500 else 20 + along_mm % 7 / 50
        for quantity, value, low, high in (("picks", picks, 19.2, 20.8), ("width", 1800 + along_mm % 9, 1773, 1827)):
            place = {"roll_id": roll, "quantity": quantity, "camera": "", "along_mm": along_mm}
            made.insert("readings", **place, value=value, low=low, high=high)
    made.end(roll)
    return roll


@contextmanager
def making(folder):
    with closing(open_for_writing(folder)) as connection, connection:
        yield MadeRecords(connection)


def tally_all(folder):
    """As the line does with each roll that ends."""
    with closing(open_for_writing(folder)) as records, records:
        tallying = Tallying(ShiftSettings())
        while tallying.take_turn(records):
            pass
