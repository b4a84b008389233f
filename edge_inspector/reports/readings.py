"""A roll's construction readings, in words, as JSON, and thinned for a plot. They are many, so SQLite sums them."""

from itertools import groupby
from typing import NamedTuple

from edge_inspector.construction.gauge import NAMES, Quantity
from edge_inspector.records.reader import Reader
from edge_inspector.records.rows import RollRow
from edge_inspector.reports.documents import Document, hundredths, tenths


class _Band(NamedTuple):
    """The readings that were held to one tolerance."""

    low: float
    high: float
    least: float
    most: float
    readings: int
    outside: int


def plotted(reader: Reader, roll: RollRow, steps: int) -> list[Document]:
    """One series for each quantity and camera. Each step keeps its least and most, so no excursion is thinned away."""
    query = """
        SELECT quantity, camera, along_mm, least, most, value, low, high FROM (
            SELECT max(id) AS id, min(value) AS least, max(value) AS most, CAST(along_mm / ?2 AS INTEGER) AS step
            FROM readings WHERE roll_id = ?1 GROUP BY step, quantity, camera
        ) JOIN readings USING (id) ORDER BY quantity, camera, step"""
    rows = reader.query(query, roll.id, max(roll.length_mm, 1.0) / steps)
    return [
        {"quantity": quantity, "camera": camera, "steps": [_step(*row[2:]) for row in own]}
        for (quantity, camera), own in groupby(rows, key=lambda row: row[:2])
    ]


def _step(along_mm: float, *figures: float) -> Document:
    names = "least", "most", "last", "low", "high"
    return {"along_mm": tenths(along_mm)} | dict(zip(names, map(hundredths, figures), strict=True))


def reading_documents(reader: Reader, roll_id: int) -> list[Document]:
    query = "SELECT quantity, camera, along_mm, value, low, high FROM readings WHERE roll_id = ? ORDER BY id"
    return [
        {
            "quantity": quantity,
            "camera": camera,
            "along_mm": tenths(along_mm),
            "value": hundredths(value),
            "low": hundredths(low),
            "high": hundredths(high),
        }
        for quantity, camera, along_mm, value, low, high in reader.query(query, roll_id)
    ]


def describe_readings(reader: Reader, roll_id: int) -> dict[Quantity, str]:
    """A line for every quantity, with those that have no readings last. Empty if none has."""
    query = """
        SELECT quantity, low, high, min(value), max(value), count(*), sum(value NOT BETWEEN low AND high)
        FROM readings WHERE roll_id = ? GROUP BY quantity, low, high"""
    rows = reader.query(query, roll_id)
    bands = {quantity: [_Band(*row[1:]) for row in rows if row[0] == quantity] for quantity in NAMES if rows}
    return {
        quantity: _describe(quantity, bands[quantity]) for quantity in sorted(bands, key=lambda one: not bands[one])
    }


def _describe(quantity: Quantity, bands: list[_Band]) -> str:
    name, unit = NAMES[quantity]
    if not bands:
        return f"{name}: not measured"
    lows, highs, leasts, mosts, readings, outside = zip(*bands, strict=True)
    limits = set(zip(map(figure, lows), map(figure, highs), strict=True))
    tolerance = "tolerance {} to {}".format(*min(limits)) if len(limits) == 1 else "the tolerance varies"
    verdict = f"{sum(outside)} of {sum(readings)} readings outside it" if any(outside) else "all readings within it"
    return f"{name}: {figure(min(leasts))} to {figure(max(mosts))}{unit} ({tolerance}, {verdict})"


def figure(value: float) -> str:
    return f"{tenths(value):.1f}"
