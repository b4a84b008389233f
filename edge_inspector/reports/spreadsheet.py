"""A roll as CSV: a row for the roll, then one for each piece of the cut plan, uninspected area and defect."""

import csv
import io
import re
from functools import lru_cache

from edge_inspector.reports.documents import Document

COLUMNS = (
    *("record", "loom", "roll", "style", "id", "start_mm", "end_mm", "left_mm", "right_mm", "points"),
    *("verdict", "points_per_100", "points_limit", "unit", "coverage_percent"),
    *("score", "shape", "mark", "called_false", "camera", "time", "kind", "standing"),
)
_MONTH = "jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz]"
# What a spreadsheet may turn into a formula, number, date or truth value.
_MISREAD = re.compile(rf"[\W\d_]|(true|false)\s*$|({_MONTH})[a-z]*[\W\d]*\d\s*$", re.IGNORECASE)
# Where the decimal mark is a comma, a spreadsheet splits at semicolons, and a cell can start in mid-name.
_FORMULA_AFTER_A_BREAK = re.compile(r"""(?<=[;\t\r\n])(?=[\s"]*[=+\-@])""")


@lru_cache(maxsize=256)
def as_text(name: str) -> str:
    """The name, with the apostrophe that keeps it text wherever a spreadsheet would need one."""
    return ("'" if _MISREAD.match(name) else "") + _FORMULA_AFTER_A_BREAK.sub("'", name)


def to_csv(report: Document) -> bytes:
    roll, plan = report["roll"], report["cut_plan"]
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS, extrasaction="ignore")
    writer.writeheader()
    names = {"loom": as_text(report["loom"] or ""), "roll": as_text(roll["name"])}
    whole = {"start_mm": 0, "end_mm": roll["length_mm"], "left_mm": 0, "right_mm": roll["width_mm"]}
    facts = {"id": roll["id"], "style": as_text(", ".join(roll["styles"])), "time": roll["ended_at"]}
    writer.writerow({"record": "roll"} | names | whole | facts | roll["rules"] | roll["grade"])
    limit = {"points_limit": plan["points_limit"]}
    for piece in plan["pieces"]:
        writer.writerow({"record": "piece"} | names | piece | roll["rules"] | limit | piece["grade"])
    for gap in report["not_inspected"]:
        writer.writerow({"record": "not inspected"} | names | gap)
    for stretch in report["unknown_lengths"]:
        writer.writerow({"record": "unknown length"} | names | stretch)
    for defect in report["defects"]:
        facts = {"style": as_text(defect["style"]), "camera": as_text(defect["camera"]), "time": defect["found_at"]}
        writer.writerow({"record": "defect"} | names | defect | facts)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel reads the file in the local code page
