"""A graded roll shared out over the times at which it was woven, so that sums over any period agree with the grades.

Grading a year of rolls takes seconds, so the line stores the tally of each finished roll, and their sums by shift. The
records drop them when a roll changes. What is missing is worked out when it is asked for, with the same result.
"""

import sqlite3
import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from pydantic_core import from_json, to_json

from edge_inspector.records.reader import Reader
from edge_inspector.records.rows import DefectRow, WovenRow
from edge_inspector.reports.days import Timetable
from edge_inspector.reports.graded_roll import GradedRoll
from edge_inspector.settings.grading import GradingSettings
from edge_inspector.settings.shifts import ShiftSettings

CLOTH = ""  # in place of a kind, where the figures are the cloth's
INSPECTOR_FAULT = "fault"  # in place of a kind, for a stop that no defect caused
_LONGEST_TURN_S = 0.02  # an alarm waits for the same thread to store its defect


class Figures(NamedTuple):
    """All of them add up."""

    metres: float = 0.0
    square_metres: float = 0.0  # less the margins that are not scored
    inspected_m2: float = 0.0
    graded_m2: float = 0.0  # what the points count against
    unknown_lengths: int = 0
    defects: int = 0
    points: int = 0
    weighed_points: float = 0.0  # differs from `points` only in a sampled grade
    stops: int = 0
    stopped_s: float = 0.0


class Entry(NamedTuple):
    at: float
    style: str
    kind: str
    figures: Figures


_STORED = Figures._fields[:-2]
# The cloth's figures apart from the kinds': summing only the columns that each has takes half the time.
_SUMS = """
    SELECT style, '', sum(metres), sum(square_metres), sum(inspected_m2), sum(graded_m2), sum(unknown_lengths),
        0, 0, 0.0, 0, 0.0
    FROM tallies WHERE kind = '' AND at >= ?1 AND at < ?2 GROUP BY style
    UNION ALL
    SELECT style, kind, 0.0, 0.0, 0.0, 0.0, 0, sum(defects), sum(points), sum(weighed_points), 0, 0.0
    FROM tallies WHERE kind != '' AND at >= ?1 AND at < ?2 GROUP BY kind, style"""
# A trial's stop held nothing. One that has not ended lasts until ?1.
_STOPS = (
    "SELECT started_at, max(coalesce(ended_at, ?1), started_at) AS until, style, "
    f"CASE cause WHEN 'fault' THEN '{INSPECTOR_FAULT}' ELSE kind END AS kind FROM stops WHERE NOT trial"
)


def summed(figures: list[Figures]) -> Figures:
    return figures[0] if len(figures) == 1 else Figures(*map(sum, zip(*figures, strict=True)))


def tally_of(reader: Reader, roll_id: int, grading: GradingSettings) -> list[Entry]:
    """A defect belongs to the time at which its cloth passed, whenever it was added or changed."""
    graded = GradedRoll(reader, roll_id, grading)
    roll, area, sheet = graded.roll, graded.area, graded.sheet
    woven = reader.of_roll(WovenRow, roll_id) or [WovenRow(0, roll_id, "".join(graded.styles[:1]), roll.started_at, 0)]
    # A row can give length back, and the last ends where the roll does.
    reached_mm = [*accumulate(row.length_mm for row in woven[:-1]), roll.length_mm]
    ends_mm = [max(end_mm, 0.0) for end_mm in accumulate(reversed(reached_mm), min)][::-1]

    def row_at(position_mm: float) -> WovenRow:
        return woven[bisect_right(ends_mm, position_mm, hi=len(woven) - 1)]

    parts: defaultdict[tuple[float, str, str], list[Figures]] = defaultdict(list)
    is_graded = graded.grade.points_per_100 is not None
    for row, start_mm, end_mm in zip(woven, [0.0, *ends_mm], ends_mm, strict=False):
        cloth_m2 = (end_mm - start_mm) * area.width_mm / 1e6
        inspected_m2 = (area.up_to_mm2(end_mm) - area.up_to_mm2(start_mm)) / 1e6
        graded_m2 = inspected_m2 if sheet.is_sampled or not is_graded else cloth_m2
        parts[row.at, row.style, CLOTH].append(Figures((end_mm - start_mm) / 1000, cloth_m2, inspected_m2, graded_m2))
    for stretch in graded.unknown_lengths:
        row = row_at(stretch.start_mm)
        parts[row.at, row.style, CLOTH].append(Figures(unknown_lengths=1))
    for defect, position_mm, figures in _shares(graded):
        parts[row_at(position_mm).at, defect.style, defect.known_kind].append(figures)
    return [Entry(*key, summed(figures)) for key, figures in parts.items()]


def _shares(graded: GradedRoll) -> Iterator[tuple[DefectRow, float, Figures]]:
    """Each metre's points, dealt to its defects. Where the cap bites, the worst are served first."""
    sheet, dealt = graded.sheet, defaultdict[int, int](int)
    for points, defect in sorted(((graded.points(one), one) for one in graded.counted), key=lambda pair: -pair[0]):
        units = sheet.units_of(defect.patch)[0]
        for unit in units:
            in_unit = sheet.points_before[unit + 1] - sheet.points_before[unit]
            share = min(points, in_unit - dealt[unit])
            dealt[unit] += share
            weighed = share and share * (sheet.weighed_before[unit + 1] - sheet.weighed_before[unit]) / in_unit
            figures = Figures(0.0, 0.0, 0.0, 0.0, 0, int(unit == units.start), share, weighed)
            yield defect, max(defect.start_mm, sheet.position_mm(unit)), figures


class Tallying:
    """The line's work of storing tallies, and their sums by shift, a little at a time."""

    def __init__(self, shifts: ShiftSettings) -> None:
        self._timetable, self._is_first_turn = Timetable(shifts), True

    def take_turn(self, connection: sqlite3.Connection) -> bool:
        """Whether there may be more to do. Call it inside a transaction, from the thread that writes the records."""
        reader, until_s = Reader(connection), time.monotonic() + _LONGEST_TURN_S
        if self._is_first_turn:  # the shifts or the time zone may have changed
            connection.execute("DELETE FROM shift_sums")
            self._is_first_turn = False
        while self._tally_newest_roll(connection, reader) or self._sum_next_shift(connection, reader):
            if time.monotonic() >= until_s:
                return True
        return False

    def _tally_newest_roll(self, connection: sqlite3.Connection, reader: Reader) -> bool:
        waiting = "NOT tallied AND ended_at NOT NULL AND rules NOT NULL"
        if not (found := reader.query(f"SELECT id FROM rolls WHERE {waiting} ORDER BY id DESC LIMIT 1")):
            return False
        ((roll_id,),), columns = found, ("roll_id", "at", "style", "kind", *_STORED)
        entries = tally_of(reader, roll_id, GradingSettings())  # it has rules of its own
        connection.executemany(
            f"INSERT INTO tallies ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})",
            [(roll_id, *entry[:3], *entry.figures[: len(_STORED)]) for entry in entries],
        )
        connection.execute("UPDATE rolls SET tallied = 1 WHERE id = ?", (roll_id,))
        return True

    def _sum_next_shift(self, connection: sqlite3.Connection, reader: Reader) -> bool:
        ((summed_to,),) = reader.query("SELECT coalesce(max(ends_at), 0) FROM shift_sums")
        if (at := first_stored(reader, summed_to)) is None:
            return False
        _, _, starts_at, ends_at = self._timetable.period_at(at)
        sums = to_json(reader.query(_SUMS, starts_at, ends_at)).decode()
        connection.execute("INSERT INTO shift_sums VALUES (?, ?, ?)", (ends_at, starts_at, sums))
        return True


def untallied_rolls(reader: Reader, since: float, until: float) -> list[int]:
    """Those that have no stored tally, and may have been woven between these times."""
    in_time = "SELECT 1 FROM woven WHERE roll_id = rolls.id AND at BETWEEN ?1 AND ?2"
    query = f"SELECT id FROM rolls WHERE NOT tallied AND (started_at BETWEEN ?1 AND ?2 OR EXISTS ({in_time}))"
    return [roll_id for (roll_id,) in reader.query(query, since, until)]


def first_stored(reader: Reader, since: float) -> float | None:
    """A defect is tallied at one of its cloth's times, so those are all that there are."""
    return reader.query("SELECT min(at) FROM tallies WHERE kind = '' AND at >= ?", since)[0][0]


def stored_sums(reader: Reader, since: float, until: float) -> list[Entry]:
    """One entry for each style and kind."""
    kept = reader.query("SELECT sums FROM shift_sums WHERE starts_at = ? AND ends_at = ?", since, until)
    rows = from_json(kept[0][0]) if kept else reader.query(_SUMS, since, until)
    return [Entry(since, row[0], row[1], Figures._make(row[2:])) for row in rows]


def last_stored_id(reader: Reader) -> int | None:
    return reader.query("SELECT max(id) FROM tallies")[0][0]


def loom_stops(reader: Reader, since: float, until: float) -> list[tuple[float, float, str, str]]:
    """The start, end, style and kind of each stop that reaches between these times."""
    query = f"SELECT * FROM ({_STOPS}) WHERE started_at < ?3 AND until >= ?2 ORDER BY started_at"
    return reader.query(query, time.time(), since, until)


def stop_sums(reader: Reader) -> list[Entry]:
    """Of all time, one entry for each style and kind."""
    query = f"SELECT style, kind, count(*), total(until - started_at) FROM ({_STOPS}) GROUP BY style, kind"
    rows = reader.query(query, time.time())
    return [Entry(0.0, style, kind, Figures(stops=count, stopped_s=total)) for style, kind, count, total in rows]
