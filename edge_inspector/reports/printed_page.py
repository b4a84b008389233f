"""A roll as one HTML page that holds its own map and pictures."""

import base64
import heapq
import html
import math
from collections.abc import Mapping
from contextlib import suppress

from edge_inspector.records.reader import NotRecorded, Reader
from edge_inspector.records.rows import DefectRow, StyleRow
from edge_inspector.reports import wording
from edge_inspector.reports.documents import size_shown
from edge_inspector.reports.graded_roll import CutPlan, GradedRoll
from edge_inspector.reports.pages import render_page
from edge_inspector.reports.pictures import snapshot_jpeg
from edge_inspector.reports.readings import describe_readings
from edge_inspector.reports.readings_plot import draw_readings
from edge_inspector.reports.roll_map import draw_map

WIDE_PX, NARROW_PX = 1000, 400  # a phone gets drawings of its own, whose lettering can be read
_STANDINGS = {"false": "called false", "ignored": "not graded"}


def to_html(
    reader: Reader,
    graded: GradedRoll,
    plan: CutPlan,
    loom: str | None,
    repeat_lengths_mm: Mapping[str, float],
    most_pictures: int,
) -> bytes:
    """Every defect is listed. Those with the most points, then the highest scores, get a picture."""
    kept = reader.pictured(graded.roll.id)
    pictured = (defect for defect in graded.counted + graded.doubtful if defect.id in kept)
    pictures = []
    worst = heapq.nlargest(most_pictures, pictured, key=lambda each: (graded.points(each), each.score))
    for defect in sorted(worst, key=lambda each: each.start_mm):
        with suppress(NotRecorded):
            pictures.append((defect, base64.b64encode(snapshot_jpeg(reader.snapshot(defect.id), 256)).decode()))
    strips = min(max(round(graded.roll.length_mm / 50_000), 1), 5)
    unknown_from_mm = min((stretch.start_mm for stretch in graded.unknown_lengths), default=math.inf)
    changed = {edit.defect_id for edit in graded.edits}
    plots = draw_readings(reader, graded, (WIDE_PX, NARROW_PX))
    return render_page(
        "report.html",
        graded=graded,
        plan=plan,
        loom=loom,
        pictures=pictures,
        runs=_joined(graded.style_runs),
        repeats=[wording.describe_repeat(graded, repeat, repeat_lengths_mm) for repeat in graded.repeats],
        escaped_rows=[_row(graded, one, one.id in changed, one.start_mm > unknown_from_mm) for one in graded.defects],
        maps=[draw_map(graded, WIDE_PX, 90, strips), draw_map(graded, NARROW_PX, 60, strips)],
        along=lambda mm: f"{mm / graded.rules.unit.length_mm:.2f}{'?' if mm > unknown_from_mm else ''}",
        construction=[(words, plots[one]) for one, words in describe_readings(reader, graded.roll.id).items()],
        standings=_STANDINGS,
        wording=wording,
    )


def _joined(runs: list[StyleRow]) -> list[StyleRow]:
    """A buyer is not told of a change of bundle or sensitivity."""
    joined: list[StyleRow] = []
    for run in runs:
        if joined and (joined[-1].style, joined[-1].trial, joined[-1].end_mm) == (run.style, run.trial, run.start_mm):
            run = run._replace(start_mm=joined.pop().start_mm)
        joined.append(run)
    return [run for run in joined if run.end_mm > run.start_mm]


def _row(graded: GradedRoll, defect: DefectRow, is_changed: bool, is_place_unsure: bool) -> str:
    """Made here, since the template is slow over a roll's thousands of rows."""
    standing = defect.standing
    return (
        f"<tr><td>{defect.id}{'*' if is_changed else ''}"
        f"<td>{defect.start_mm / graded.rules.unit.length_mm:.2f}{'?' if is_place_unsure else ''}"
        f"<td>{defect.left_mm:.0f}<td>{size_shown(defect.end_mm - defect.start_mm)}"
        f"<td>{size_shown(defect.right_mm - defect.left_mm)}<td class=words>{html.escape(defect.known_kind)}"
        f"<td class=words>{'yes' if defect.mark == 'marked' else 'no'}"
        f"<td class=words>{_points(graded, defect) if standing == 'counts' else _STANDINGS.get(standing, standing)}"
    )


def _points(graded: GradedRoll, defect: DefectRow) -> str:
    points, units = graded.charged(defect)
    return f"{points} × {len(units)}&nbsp;{graded.rules.unit.symbol}" if len(units) > 1 else str(points)
