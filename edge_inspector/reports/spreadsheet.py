"""CSV that spreadsheets read rightly. A roll's has a row for the roll, then one for each thing on it."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from edge_inspector.construction.gauge import Quantity
from edge_inspector.reports import wording
from edge_inspector.reports.documents import Document
from edge_inspector.reports.graded_roll import CutPlan, GradedRoll

COLUMNS = (
    *("record", "loom", "roll", "style", "id", "start_mm", "end_mm", "left_mm", "right_mm", "points"),
    *("verdict", "points_per_100", "points_limit", "unit", "coverage_percent"),
    *("score", "shape", "mark", "called_false", "camera", "time", "kind", "standing"),
    *(
        "order_number",
        "customer",
        "doubtful_count",
        "margin_mm",
        "defect_id",
        "period_mm",
        "source",
        "length_s",
        "note",
    ),
)
_TYPED = ("loom", "roll", "style", "camera", "order_number", "customer", "source", "note")
_MONTH = "jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz]"
# What a spreadsheet may turn into a formula, number, date or truth value.
_MISREAD = re.compile(rf"[\W\d_]|(true|false)\s*$|({_MONTH})[a-z]*[\W\d]*\d\s*$", re.IGNORECASE)
# A spreadsheet that expects the other separator splits at it, and a cell can then start in mid-name.
_FORMULA_AFTER = {mark: re.compile(rf"""(?<=[{mark}\t\r\n])(?=[\s"]*[=+\-@])""") for mark in (";", ",;")}


@lru_cache(maxsize=256)
def as_text(name: str, decimal_comma: bool = False) -> str:
    """The name, with the apostrophe that keeps it text wherever a spreadsheet would need one."""
    return ("'" if _MISREAD.match(name) else "") + _FORMULA_AFTER[",;" if decimal_comma else ";"].sub("'", name)


def table_bytes(columns: Sequence[str], rows: Iterable[Document], typed: Collection[str], decimal_comma: bool) -> bytes:
    """`typed` are the columns that hold people's own words."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=";" if decimal_comma else ",")
    if decimal_comma:  # Gnumeric takes the separator from before a line's first quote; with none, it splits at commas
        text.write(";".join((columns[0], f'"{columns[1]}"', *columns[2:])) + "\r\n")
    else:
        writer.writerow(columns)
    typed_at = [index for index, column in enumerate(columns) if column in typed]
    for row in rows:
        cells = list(map(row.get, columns))
        for index in typed_at:
            if cells[index]:
                cells[index] = as_text(cells[index], decimal_comma)
        if decimal_comma:
            cells = [str(cell).replace(".", ",") if isinstance(cell, float) else cell for cell in cells]
        writer.writerow(cells)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel reads the file in the local code page


def to_csv(
    report: Document,
    graded: GradedRoll,
    plan: CutPlan,
    construction: Mapping[Quantity, str],
    repeat_lengths_mm: Mapping[str, float],
    decimal_comma: bool,
) -> bytes:
    roll = report["roll"]
    names = {"loom": report["loom"], "roll": roll["name"]} | {key: roll[key] for key in ("order_number", "customer")}
    rows = list(_rows(report, graded, plan, repeat_lengths_mm))
    rows += [("construction", {"kind": quantity, "note": words}) for quantity, words in construction.items()]
    return table_bytes(COLUMNS, (row | names | {"record": record} for record, row in rows), _TYPED, decimal_comma)


def _rows(
    report: Document, graded: GradedRoll, plan: CutPlan, repeat_lengths_mm: Mapping[str, float]
) -> Iterator[tuple[str, Document]]:
    roll = report["roll"]
    notes = *wording.why_not_a_pass(graded), *wording.cautions(graded), wording.why_nothing_is_kept(graded, plan)
    whole = {"start_mm": 0, "end_mm": roll["length_mm"], "left_mm": 0, "right_mm": roll["width_mm"]}
    facts = {"style": ", ".join(roll["styles"]), "time": roll["ended_at"], "note": " ".join(filter(None, notes))}
    yield "roll", roll | whole | facts | roll["rules"] | roll["grade"]
    for piece in report["cut_plan"]["pieces"]:
        yield "piece", piece | roll["rules"] | {"points_limit": plan.points_limit} | piece["grade"]
    for gap in report["not_inspected"]:
        yield "not inspected", gap
    for stretch in report["unknown_lengths"]:
        yield "unknown length", stretch
    for defect in report["defects"]:
        yield "defect", defect | {"time": defect["found_at"]}
    for repeat, document in zip(graded.repeats, report["repeats"], strict=True):
        yield "repeat", document | {"note": wording.describe_repeat(graded, repeat, repeat_lengths_mm)}
    for stop in report["stops"]:
        note = f"Trial, not stopped: {stop['message']}" if stop["trial"] else stop["message"]
        yield "stop", stop | {"start_mm": stop["position_mm"], "time": stop["started_at"], "note": note}
    for edit, document in zip(graded.edits, report["edits"], strict=True):
        yield "changed by hand", document | {"time": document["at"], "note": wording.describe_edit(edit)}
