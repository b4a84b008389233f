"""A roll's report, in any of its formats."""

import json

from edge_inspector.records.reader import Reader
from edge_inspector.reports.documents import report_document
from edge_inspector.reports.graded_roll import CutPlan, GradedRoll
from edge_inspector.reports.printed_page import to_html
from edge_inspector.reports.spreadsheet import to_csv
from edge_inspector.settings.schema import Settings


def render_report(
    form: str, reader: Reader, graded: GradedRoll, plan: CutPlan, settings: Settings | None, most_pictures: int = 60
) -> bytes:
    """`form` is html, csv or json."""
    loom, repeat_lengths_mm = (settings.name, settings.repeat_lengths_mm) if settings else (None, {})
    if form == "html":
        return to_html(reader, graded, plan, loom, most_pictures)
    report = report_document(graded, plan, loom, repeat_lengths_mm)
    return to_csv(report) if form == "csv" else json.dumps(report, ensure_ascii=False).encode() + b"\n"
