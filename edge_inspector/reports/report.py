"""A roll's report, in any of its formats."""

import json

from edge_inspector.records.reader import Reader
from edge_inspector.records.rows import ReadingRow
from edge_inspector.reports.documents import report_document
from edge_inspector.reports.graded_roll import CutPlan, GradedRoll
from edge_inspector.reports.readings import reading_document
from edge_inspector.reports.spreadsheet import to_csv
from edge_inspector.settings.schema import Settings


def render_report(
    form: str,
    reader: Reader,
    graded: GradedRoll,
    plan: CutPlan,
    settings: Settings | None,
    most_pictures: int = 60,
    decimal_comma: bool = False,
) -> bytes:
    """`form` is html, csv or json. With `decimal_comma`, the CSV's cells are parted by semicolons."""
    loom, repeat_lengths_mm = (settings.name, settings.repeat_lengths_mm) if settings else (None, {})
    readings = reader.of_roll(ReadingRow, graded.roll.id)
    if form == "html":
        from edge_inspector.reports.printed_page import to_html  # slow to import, and the other forms do without

        return to_html(reader, graded, plan, readings, loom, repeat_lengths_mm, most_pictures)
    report = report_document(graded, plan, loom, repeat_lengths_mm)
    if form == "csv":
        return to_csv(report, graded, plan, readings, repeat_lengths_mm, decimal_comma)
    report["construction"] = list(map(reading_document, readings))
    return json.dumps(report, ensure_ascii=False).encode() + b"\n"
