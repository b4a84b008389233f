"""A roll's construction readings, thinned for a plot."""

from collections.abc import Iterable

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
