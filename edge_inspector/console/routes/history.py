"""What was woven over a run of days, and what it cost."""

from datetime import date

from flask import Blueprint, Response

from edge_inspector.console.backend import backend
from edge_inspector.console.names import Name
from edge_inspector.console.refusal import Refusal
from edge_inspector.console.routes.exchange import ReportForm, Values, as_report, read
from edge_inspector.records.reader import reading
from edge_inspector.reports.documents import Document
from edge_inspector.reports.history import history_document
from edge_inspector.reports.history_report import render_history

routes = Blueprint("history", __name__, url_prefix="/api")


class Period(Values):
    since: date
    until: date | None = None
    style: Name | None = None


class PeriodReport(Period, ReportForm):
    pass


@routes.get("/history")
def history() -> Document:
    return _document(read(Period))


@routes.get("/history.<any(html, csv, json):form>")
def report(form: str) -> Response:
    asked = read(PeriodReport)
    content = render_history(form, _document(asked), asked.decimal_comma)
    return as_report(content, form, f"history-{asked.since}", asked.inline)


def _document(asked: Period) -> Document:
    if asked.until and asked.until < asked.since:
        raise Refusal("The last day is before the first.", key="until")
    with reading(backend().folder) as reader:
        return history_document(reader, backend().settings, asked.since, asked.until, asked.style)
