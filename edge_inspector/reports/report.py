"""A roll's report, in any of its formats."""

from edge_inspector.records.reader import Reader
from edge_inspector.reports.documents import json_bytes, report_document
from edge_inspector.reports.graded_roll import CutPlan, GradedRoll
from edge_inspector.reports.readings import describe_readings, reading_documents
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
    if form == "html":
        from edge_inspector.reports.printed_page import to_html  # slow to import, and the other forms do without

        return to_html(reader, graded, plan, loom, repeat_lengths_mm, most_pictures)
    report = report_document(graded, plan, loom, repeat_lengths_mm)
    if form == "csv":
        return to_csv(report, graded, plan, describe_readings(reader, graded.roll.id), repeat_lengths_mm, decimal_comma)
    return json_bytes(report | {"construction": reading_documents(reader, graded.roll.id)})
