"""Roll records written straight into a database, for tests and benchmarks that need no line."""

import sqlite3
from contextlib import closing, contextmanager
from functools import cache

import cv2
import numpy as np

from edge_inspector.records.database import open_for_writing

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

    def call_false(self, defect_id, called_false=True):
        self.execute("UPDATE defects SET called_false = ? WHERE id = ?", (called_false, defect_id))

    def end(self, roll_id):
        self.execute("UPDATE rolls SET ended_at = ? WHERE id = ?", (STARTED_AT + 3600, roll_id))


@contextmanager
def making(folder):
    with closing(open_for_writing(folder)) as connection, connection:
        yield MadeRecords(connection)
