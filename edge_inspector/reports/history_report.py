"""History as text, CSV, JSON or a page. The text and the page show the same tables."""

from typing import NamedTuple

from edge_inspector.reports.documents import Document, json_bytes
from edge_inspector.reports.history import GROUPINGS
from edge_inspector.reports.spreadsheet import table_bytes
from edge_inspector.reports.tally import INSPECTOR_FAULT
from edge_inspector.reports.wording import CLOCK_NOT_SET, duration, printable

COLUMNS = (
    *("record", "loom", *GROUPINGS, "kind", "metres", "square_metres", "inspected_percent", "unknown_lengths"),
    *("defects", "points", "points_per_100_m2", "share_percent", "stops", "stopped_s"),
)
_HEADS = ("Metres", "Inspected", "Defects", "Points", "Per 100 m2", "Stops", "Stopped", "Most points")
_KIND_HEADS = ("Kind", "Points", "Share", "Defects", "Stops", "Stopped")


class Table(NamedTuple):
    title: str
    heads: tuple[str, ...]
    rows: list[tuple[str, ...]]


def render_history(form: str, history: Document, decimal_comma: bool = False) -> bytes:
    """`form` is html, csv or json."""
    if form == "html":
        from edge_inspector.reports.pages import render_page  # slow to import, and the other forms do without

        return render_page("history.html", title=_title(history), notes=_notes(history), tables=_tables(history))
    if form == "json":
        return json_bytes(history)
    rows = []
    for record, group in (("total", [history["total"]]), *((name, history[f"by_{name}"]) for name in GROUPINGS)):
        for row in group:
            names = {"loom": history["loom"], "style": history["style"]}
            names |= {name: row[name] for name in GROUPINGS if name in row}
            rows.append({"record": record} | names | row)
            rows += [{"record": f"{record} kind"} | names | kind for kind in row["kinds"]]
    return table_bytes(COLUMNS, rows, ("loom", "shift", "style"), decimal_comma)


def describe_history(history: Document) -> str:
    lines = [printable(_title(history)), *_notes(history)]
    for table in _tables(history):
        rows = [tuple(map(printable, row)) for row in (table.heads, *table.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        sides = ["<" if index == 0 or head == _HEADS[-1] else ">" for index, head in enumerate(table.heads)]
        layout = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
        lines += ["", *(layout.format(*row).rstrip() for row in rows)]
    return "\n".join(lines)


def _title(history: Document) -> str:
    days = f"from {history['since']} to {history['until']}" if history["until"] else f"since {history['since']}"
    return ", ".join(filter(None, (history["loom"] or "History", history["style"], days)))


def _notes(history: Document) -> list[str]:
    notes = {
        f"Days start at {history['day_starts']} {history['time_zone']}.": history["by_day"],
        "Nothing was recorded in these days.": not history["by_day"],
        "+ Some cloth passed unmeasured and uninspected: unknown length.": history["total"]["unknown_lengths"],
        CLOCK_NOT_SET: not history["clock_was_set"],
    }
    return [note for note, applies in notes.items() if applies]


def _tables(history: Document) -> list[Table]:
    if not history["by_day"]:
        return []
    tables = [
        Table("In all", ("", *_HEADS), [("All", *_cells(history["total"]))]),
        Table("What cost the most", _KIND_HEADS, [_kind_cells(kind) for kind in history["kinds"]]),
    ]
    for name in reversed(GROUPINGS):
        rows = [(row[name] or "(none)", *_cells(row)) for row in history[f"by_{name}"]]
        tables.append(Table(f"By {name}", (name.capitalize(), *_HEADS), rows))
    return [table for table in tables if table.rows]


def _cells(row: Document) -> tuple[str, ...]:
    percent, rate = row["inspected_percent"], row["points_per_100_m2"]
    return (
        f"{row['metres']:.1f}{'+' if row['unknown_lengths'] else ''}",
        "unknown" if row["unknown_lengths"] else "-" if percent is None else f"{percent:g}%",
        *map(str, (row["defects"], row["points"])),
        "-" if rate is None else f"{rate:.2f}",
        str(row["stops"]),
        duration(row["stopped_s"]),
        ", ".join(f"{kind['kind']} {kind['points']}" for kind in row["kinds"][:3] if kind["points"]),
    )


def _kind_cells(kind: Document) -> tuple[str, ...]:
    name = "inspector's faults" if kind["kind"] == INSPECTOR_FAULT else kind["kind"]
    counts = map(str, (kind["defects"], kind["stops"]))
    return name, str(kind["points"]), f"{kind['share_percent']:.0f}%", *counts, duration(kind["stopped_s"])
