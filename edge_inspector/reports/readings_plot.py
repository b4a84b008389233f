"""Each quantity along the roll as SVG, over the band that it should lie in."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby, pairwise

from edge_inspector.records.reader import Reader
from edge_inspector.reports.documents import Document, tenths
from edge_inspector.reports.graded_roll import GradedRoll
from edge_inspector.reports.readings import figure, plotted
from edge_inspector.reports.roll_map import AXIS_PX, MARGIN_PX, draw_tick, ticks_mm

_LABELS_PX, _HEIGHT_PX, _STEP_PX = 58, 64, 3
_LONGEST_JOIN_MM = 2000.0  # a line is not drawn across cloth that was not measured


def draw_readings(reader: Reader, graded: GradedRoll, widths_px: Iterable[int]) -> defaultdict[str, list[str]]:
    """For each quantity that was measured, a plot at each width."""
    plots = defaultdict[str, list[str]](list)
    for width_px in widths_px:
        series = plotted(reader, graded.roll, (width_px - _LABELS_PX - MARGIN_PX) // _STEP_PX)
        for quantity, own in groupby(series, key=lambda one: one["quantity"]):
            plots[quantity].append(_draw(graded, [one["steps"] for one in own], width_px))
    return plots


def _draw(graded: GradedRoll, series: list[list[Document]], width_px: int) -> str:
    """Each camera has a line."""
    length_mm, plot_px = max(graded.roll.length_mm, 1.0), width_px - _LABELS_PX - MARGIN_PX
    steps = [step for one in series for step in one]
    low, high = min(step["low"] for step in steps), max(step["high"] for step in steps)
    bottom, top = min(low, *(step["least"] for step in steps)), max(high, *(step["most"] for step in steps))
    join_mm = _LONGEST_JOIN_MM + 2 * _STEP_PX * length_mm / plot_px

    def x(along_mm: float) -> float:
        return tenths(_LABELS_PX + min(max(along_mm / length_mm, 0), 1) * plot_px)

    def y(value: float) -> float:
        return tenths(MARGIN_PX + (top - value) / ((top - bottom) or 1) * _HEIGHT_PX)

    def points(run: list[Document], *keys: str) -> str:
        return " ".join(f"{x(step['along_mm'])} {y(step[key])}" for step in run for key in keys)

    runs = [run for one in series for run in _unbroken(one, join_mm)]
    bands = "".join(f'<path d="M{points(run, "high")} {points(run[::-1], "low")}z"/>' for run in runs)
    lines = "".join("M" + " ".join(points([step], *_in_order(step)) for step in run) for run in runs)
    strays = "".join(
        f"M{points([step], key)}h0"
        for step in steps
        for key in ("least", "most")
        if not step["low"] <= step[key] <= step["high"]
    )
    labels: dict[float, float] = {}
    for value in (high, low, top, bottom):
        if all(abs(y(value) - taken) >= 15 for taken in labels):
            labels[y(value)] = value
    axis_y = MARGIN_PX + _HEIGHT_PX + 4
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width_px} {axis_y + AXIS_PX}" role="img" '
        'aria-label="Readings along the roll" font-family="sans-serif" font-size="15" fill="#4d5b66" '
        'stroke-linejoin="round" stroke-linecap="round">'
        f'<g fill="#dcebdd" stroke="#a9c7ab">{bands}</g><path d="M{_LABELS_PX} {axis_y}h{plot_px}" stroke="#7d8b96"/>'
        f'<path d="{lines}" fill="none" stroke="#16222b" stroke-width="1.5"/>'
        + (f'<path d="{strays}" stroke="#b3261e" stroke-width="6"/>' if strays else "")
        + "".join(f'<text x="52" y="{at + 5:.0f}" text-anchor="end">{figure(one)}</text>' for at, one in labels.items())
        + "".join(draw_tick(graded, mm, x(mm), axis_y, width_px) for mm in ticks_mm(graded, length_mm, plot_px))
        + "</svg>"
    )


def _in_order(step: Document) -> tuple[str, str]:
    """So that the line leaves a step from the end nearer its last reading."""
    return ("most", "least") if 2 * step["last"] < step["least"] + step["most"] else ("least", "most")


def _unbroken(steps: list[Document], join_mm: float) -> list[list[Document]]:
    runs = [steps[:1]]
    for before, step in pairwise(steps):
        if step["along_mm"] - before["along_mm"] > join_mm:
            runs.append([])
        runs[-1].append(step)
    return runs
