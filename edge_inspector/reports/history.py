"""What the cloth cost over some days: metres, points, stops and a ranking of kinds, by day, shift and style."""

import math
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, timedelta

from edge_inspector.errors import InputError
from edge_inspector.names import folded
from edge_inspector.records.reader import Reader
from edge_inspector.reports.days import FIRST_DAY, LAST_DAY, Period, Timetable
from edge_inspector.reports.documents import Document
from edge_inspector.reports.tally import (
    CLOTH,
    Entry,
    Figures,
    first_stored,
    loom_stops,
    stored_sums,
    summed,
    tally_of,
    untallied_rolls,
)
from edge_inspector.roll.grading import ROUNDING
from edge_inspector.settings.grading import GradingSettings
from edge_inspector.settings.schema import Settings
from edge_inspector.settings.shifts import ShiftSettings

FORMAT_VERSION = 1
GROUPINGS = ("day", "shift", "style")
ByKind = defaultdict[str, list[Figures]]


def history_document(
    reader: Reader, settings: Settings | None, since: date, until: date | None = None, style: str | None = None
) -> Document:
    """Both days are included. Days, shifts and styles in which nothing happened are left out."""
    if until and until < since:
        raise InputError(f"the first day, {since}, is after the last, {until}")
    shifts, grading = (settings.shifts, settings.grading) if settings else (ShiftSettings(), GradingSettings())
    timetable = Timetable(shifts)
    first, last = (min(max(day, FIRST_DAY), LAST_DAY) for day in (since, until or LAST_DAY))
    span = timetable.start_of(first), timetable.start_of(last + timedelta(1))

    days, by_shift, styles = (defaultdict[object, ByKind](lambda: defaultdict(list)) for _ in GROUPINGS)
    for period, (_, own_style, kind, figures) in _entries(reader, grading, timetable, *span):
        if any(figures) and (style is None or folded(own_style) == folded(style)):
            days[period.day][kind].append(figures)
            by_shift[period.shift][kind].append(figures)
            styles[own_style][kind].append(figures)
    whole: ByKind = defaultdict(list)
    for kinds in styles.values():
        for kind, parts in kinds.items():
            parts[:] = [summed(parts)]
            whole[kind] += parts
    total = _figures_document(whole)
    by_style = [{"style": name} | _figures_document(kinds) for name, kinds in styles.items()]
    unset = "SELECT 1 FROM rolls WHERE NOT clock_was_set AND started_at < ?2 AND coalesce(ended_at, ?1) >= ?1 LIMIT 1"
    return {
        "format_version": FORMAT_VERSION,
        "loom": settings and settings.name,
        "since": since.isoformat(),
        "until": until and until.isoformat(),
        "style": style,
        "time_zone": datetime.now().astimezone().tzname(),
        "day_starts": f"{shifts.day_starts:%H:%M}",
        "clock_was_set": not reader.query(unset, *span),
        "total": total,
        "kinds": total["kinds"],
        "by_day": [{"day": str(day)} | _figures_document(days[day]) for day in sorted(days, key=str)],
        "by_shift": [{"shift": name} | _figures_document(by_shift[name]) for name in shifts.starts if name in by_shift],
        "by_style": sorted(by_style, key=lambda row: (-row["points"], row["style"])),
    }


def _entries(
    reader: Reader, grading: GradingSettings, timetable: Timetable, since: float, until: float
) -> Iterator[tuple[Period, Entry]]:
    at = first_stored(reader, since)
    while at is not None and at < until:
        period = timetable.period_at(at)
        for entry in stored_sums(reader, period.starts_at, period.ends_at):
            yield period, entry
        at = first_stored(reader, period.ends_at)
    for roll_id in untallied_rolls(reader, since, until):
        for entry in sorted(tally_of(reader, roll_id, grading)):
            if since <= entry.at < until:
                yield timetable.period_at(entry.at), entry
    yield from _stops(reader, timetable, since, until)


def _stops(reader: Reader, timetable: Timetable, since: float, until: float) -> Iterator[tuple[Period, Entry]]:
    """A stop counts where it began, and its time is shared among the shifts that it lasted through."""
    sums: dict[tuple[Period, str, str], tuple[int, float]] = {}
    for started_at, ended_at, style, kind in loom_stops(reader, since, until):
        at = max(started_at, since)
        while True:
            period = timetable.period_at(at)
            count, stopped_s = sums.get(key := (period, style, kind), (0, 0.0))
            sums[key] = count + (at == started_at), stopped_s + (min(ended_at, period.ends_at) - at)
            at = period.ends_at
            if at >= ended_at or at >= until:
                break
    for (period, style, kind), (count, stopped_s) in sums.items():
        yield period, Entry(period.starts_at, style, kind, Figures(stops=count, stopped_s=stopped_s))


def _figures_document(parts: ByKind) -> Document:
    kinds = {kind: summed(figures) for kind, figures in parts.items()}
    total = summed(list(kinds.values()))
    inspected_percent = total.square_metres and 100 * total.inspected_m2 / total.square_metres
    is_graded = total.graded_m2 > 0 and total.inspected_m2 > 0
    ranked = sorted(kinds.items(), key=lambda pair: (-pair[1].points, -pair[1].stopped_s, -pair[1].defects, pair[0]))
    return {
        "metres": round(total.metres, 2),
        "square_metres": round(total.square_metres, 2),
        "inspected_percent": math.floor((inspected_percent + ROUNDING) * 10) / 10 if total.square_metres else None,
        "unknown_lengths": total.unknown_lengths,
        **_cost_document(total),
        "points_per_100_m2": round(100 * total.weighed_points / total.graded_m2, 2) if is_graded else None,
        "kinds": [
            {"kind": kind, **_cost_document(own), "share_percent": round(100 * own.points / (total.points or 1), 1)}
            for kind, own in ranked
            if kind != CLOTH
        ],
    }


def _cost_document(figures: Figures) -> Document:
    counts = {"defects": figures.defects, "points": figures.points, "stops": figures.stops}
    return counts | {"stopped_s": round(figures.stopped_s, 1)}
