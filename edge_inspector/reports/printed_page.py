"""A roll as one HTML page that holds its own map and pictures."""

import base64
import heapq
import html
from contextlib import suppress
from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

from edge_inspector.records.reader import NotRecorded, Reader
from edge_inspector.records.rows import DefectRow
from edge_inspector.reports.graded_roll import CutPlan, GradedRoll
from edge_inspector.reports.pictures import snapshot_jpeg
from edge_inspector.reports.roll_map import draw_map

_templates = Environment(
    loader=PackageLoader("edge_inspector.reports", "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)


def to_html(reader: Reader, graded: GradedRoll, plan: CutPlan, loom: str | None, most_pictures: int) -> bytes:
    """Every defect is listed. Those with the most points, then the highest scores, get a picture."""
    unit, kept = graded.rules.unit, reader.pictured(graded.roll.id)
    pictured = (defect for defect in graded.counted if defect.id in kept)
    pictures = []
    worst = heapq.nlargest(most_pictures, pictured, key=lambda each: (graded.points(each), each.score))
    for defect in sorted(worst, key=lambda each: each.start_mm):
        with suppress(NotRecorded):
            pictures.append((defect, base64.b64encode(snapshot_jpeg(reader.snapshot(defect.id), 256)).decode()))
    page = _templates.get_template("report.html").render(
        graded=graded,
        plan=plan,
        loom=loom,
        pictures=pictures,
        escaped_rows=[_row(graded, defect) for defect in graded.defects],
        map=draw_map(graded, 1000, 90, strips=min(max(round(graded.roll.length_mm / 50_000), 1), 5)),
        along=lambda position_mm: f"{position_mm / unit.length_mm:.2f}",
        when=lambda unix_s: datetime.fromtimestamp(unix_s).astimezone().strftime("%Y-%m-%d %H:%M %Z"),
    )
    return page.encode()


def _row(graded: GradedRoll, defect: DefectRow) -> str:
    """Made here, since the template is slow over a roll's thousands of rows."""
    return (
        f"<tr><td>{defect.id}<td>{defect.start_mm / graded.rules.unit.length_mm:.2f}<td>{defect.left_mm:.1f}"
        f"<td>{defect.end_mm - defect.start_mm:.1f} × {defect.right_mm - defect.left_mm:.1f}"
        f"<td>{html.escape(defect.known_kind)}<td>{defect.score:.2f}<td>{html.escape(defect.mark)}"
        f"<td>{graded.points(defect) if defect.standing == 'counts' else defect.standing}"
    )
