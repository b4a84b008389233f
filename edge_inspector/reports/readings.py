"""A roll's construction readings, in words, as JSON, and thinned for a plot."""

from collections.abc import Iterable
from typing import Any

from edge_inspector.construction.gauge import NAMES
from edge_inspector.records.rows import ReadingRow
from edge_inspector.reports.documents import Document


def plotted(readings: Iterable[ReadingRow], length_mm: float, steps: int) -> list[Document]:
    """One series for each quantity and camera. Each step keeps its least and most, so no excursion is thinned away."""
    step_mm = max(length_mm, 1.0) / steps
    series: dict[tuple[str, str], dict[int, list[ReadingRow]]] = {}
    for one in readings:
        series.setdefault((one.quantity, one.camera), {}).setdefault(int(one.along_mm / step_mm), []).append(one)
    return [
        {"quantity": quantity, "camera": camera, "steps": [_step(by_step[step]) for step in sorted(by_step)]}
        for (quantity, camera), by_step in series.items()
    ]


def _step(readings: list[ReadingRow]) -> Document:
    values, last = [one.value for one in readings], readings[-1]
    figures = {"least": min(values), "most": max(values), "last": last.value, "low": last.low, "high": last.high}
    return {"along_mm": round(last.along_mm, 1)} | {name: round(value, 2) for name, value in figures.items()}


def reading_document(reading: ReadingRow) -> Document:
    _, _, quantity, camera, along_mm, value, low, high = reading
    figures = {"value": round(value, 2), "low": round(low, 2), "high": round(high, 2)}
    return {"quantity": quantity, "camera": camera, "along_mm": round(along_mm, 1), **figures}


def by_quantity(readings: Iterable[ReadingRow]) -> dict[str, list[ReadingRow]]:
    """Every quantity is there, and those that were not measured come last."""
    found: dict[str, list[ReadingRow]] = {quantity: [] for quantity in NAMES}
    for one in readings:
        found[one.quantity].append(one)
    return dict(sorted(found.items(), key=lambda pair: not pair[1]))


def describe_readings(quantity: Any, readings: list[ReadingRow]) -> str:
    name, unit = NAMES[quantity]
    if not readings:
        return f"{name}: not measured"
    least, most = min(one.value for one in readings), max(one.value for one in readings)
    bands = {(figure(low), figure(high)) for low, high in {(one.low, one.high) for one in readings}}
    tolerance = "tolerance {} to {}".format(*min(bands)) if len(bands) == 1 else "the tolerance varies"
    outside = sum(not one.low <= one.value <= one.high for one in readings)
    verdict = f"{outside} of {len(readings)} readings outside it" if outside else "all readings within it"
    return f"{name}: {figure(least)} to {figure(most)}{unit} ({tolerance}, {verdict})"


def figure(value: float) -> str:
    return f"{round(value, 1) + 0.0:.1f}"  # adding nought turns -0.0 into 0.0
