"""A roll's report, in any of its formats."""

import json

from edge_inspector.records.reports.documents import report_document
from edge_inspector.records.reports.graded_roll import CutPlan, GradedRoll
from edge_inspector.records.reports.printed_page import to_html
from edge_inspector.records.reports.reader import Reader
from edge_inspector.records.reports.spreadsheet import to_csv


def render_report(
    form: str, reader: Reader, graded: GradedRoll, plan: CutPlan, loom: str | None, most_pictures: int = 60
) -> bytes:
    """`form` is html, csv or json."""
    if form == "html":
        return to_html(reader, graded, plan, loom, most_pictures)
    report = report_document(graded, plan, loom)
    return to_csv(report) if form == "csv" else json.dumps(report, ensure_ascii=False).encode() + b"\n"
