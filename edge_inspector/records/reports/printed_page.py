"""A roll as one HTML page that holds its own map and pictures."""

import base64
import heapq
from contextlib import suppress
from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

from edge_inspector.records.reports.graded_roll import CutPlan, GradedRoll
from edge_inspector.records.reports.pictures import snapshot_jpeg
from edge_inspector.records.reports.reader import NotRecorded, Reader
from edge_inspector.records.reports.roll_map import draw_map

_templates = Environment(
    loader=PackageLoader("edge_inspector.records.reports", "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)


def to_html(reader: Reader, graded: GradedRoll, plan: CutPlan, loom: str | None, most_pictures: int) -> bytes:
    """Every defect is listed. Those with the most points, then the highest scores, get a picture."""
    unit, kept = graded.rules.unit, reader.pictured(graded.roll.id)
    pictured = (defect for defect in graded.counted if defect.id in kept)
    pictures = []
    for defect in sorted(heapq.nlargest(most_pictures, pictured, key=lambda each: (graded.points(each), each.score))):
        with suppress(NotRecorded):
            pictures.append((defect, base64.b64encode(snapshot_jpeg(reader.snapshot(defect.id), 256)).decode()))
    page = _templates.get_template("report.html").render(
        graded=graded,
        plan=plan,
        loom=loom,
        pictures=pictures,
        map=draw_map(graded, 1000, 90, strips=min(max(round(graded.roll.length_mm / 50_000), 1), 5)),
        along=lambda position_mm: f"{position_mm / unit.length_mm:.2f}",
        when=lambda unix_s: datetime.fromtimestamp(unix_s).astimezone().strftime("%Y-%m-%d %H:%M %Z"),
    )
    return page.encode()
