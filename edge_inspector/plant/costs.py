"""Counters by style and kind, from which Prometheus finds what costs a mill the most.

They follow the records, where a sum can fall: a person calls a defect false, or corrects its kind. Prometheus takes any
fall for a restart from nought. So a ledger keeps, for each sum, all that it has risen and all that it has fallen.
"""

import logging
import math
import secrets
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from prometheus_client.core import CounterMetricFamily, Metric
from prometheus_client.registry import Collector
from pydantic import BaseModel, ValidationError

from edge_inspector.errors import InputError
from edge_inspector.files import write_atomically
from edge_inspector.line.api import LineStatus
from edge_inspector.plant.metrics import PREFIX
from edge_inspector.records.reader import Reader, reading
from edge_inspector.reports import tally
from edge_inspector.reports.tally import CLOTH, INSPECTOR_FAULT, Entry, Figures
from edge_inspector.roll.kinds import USUAL_CAUSES
from edge_inspector.settings.schema import Settings

log = logging.getLogger(__name__)

LEDGER_NAME = "counters.json"
MOST_STYLES = 20  # are exported: those whose figures changed last
_MOST_UNTALLIED_ROLLS = 200  # more would take longer to grade than Prometheus waits
_OF_CLOTH = {
    "metres": ("woven_meters", "Cloth that passed"),
    "square_metres": ("woven_square_meters", "Cloth that passed, less the margins that are not scored"),
    "inspected_m2": ("inspected_square_meters", "Cloth that was inspected"),
}
_OF_KINDS = {
    "defects": ("graded_defects", "Defects that were graded"),
    "points": ("points", "Points that were charged"),
    "stops": ("loom_stops", "Stops of the loom"),
    "stopped_s": ("stopped_seconds", "Time for which the inspector held the loom"),
}
_PEOPLE_CAN_LOWER = ("defects", "points")  # the rest wait at their highest until the sum has caught up


class Ledger(BaseModel):
    """A lost ledger is replaced under a new id, which starts new series: they cannot be taken for a reset."""

    id: str
    database_id: str
    counts: dict[str, dict[str, dict[str, tuple[float, float]]]] = {}  # style, kind, figure: risen and fallen

    def follow(self, sums: dict[str, dict[str, Figures]], in_use: str | None) -> None:
        """The style in use has every series from the start, since Prometheus cannot see a rise from nothing."""
        for style in dict.fromkeys([*self.counts, *sums, *([] if in_use is None else [in_use])]):
            before, now = self.counts.get(style, {}), sums.get(style, {})
            kinds = [*before, *now, *((CLOTH, *USUAL_CAUSES, INSPECTOR_FAULT) if style == in_use else ())]
            after = {kind: _followed(before.get(kind, {}), now.get(kind, Figures()), kind) for kind in kinds}
            if after != before:
                self.counts.pop(style, None)
                self.counts[style] = after
        if in_use is not None:
            self.counts[in_use] = self.counts.pop(in_use)


class CostCollector(Collector):
    """`read_status` gives None while the line does not answer."""

    def __init__(self, settings: Settings, read_status: Callable[[], LineStatus | None]) -> None:
        self._settings, self._read_status = settings, read_status
        self._path = settings.records.folder / LEDGER_NAME
        self._counting = threading.Lock()
        self._stored: tuple[object, list[Entry]] = None, []
        self._complaint = ""

    def collect(self) -> Iterator[Metric]:
        """Nothing is exported that is not on storage, or a restart could go back. Late counts are not lost."""
        if (status := self._read_status()) is None:
            return
        try:
            with self._counting:
                ledger = self._count(status.style.name if status.style else None)
        except (InputError, OSError) as error:
            if self._complaint != str(error):
                log.warning("The counters by style and kind are held back: %s", error)
            self._complaint = str(error)
            return
        self._complaint = ""
        yield from _metrics(ledger, self._settings.name)

    def _count(self, in_use: str | None) -> Ledger:
        with reading(self._settings.records.folder) as reader:
            sums, ledger = self._sums(reader), _load(self._path, reader.database_id())
        before = ledger.model_dump_json()
        ledger.follow(sums, in_use)
        if (after := ledger.model_dump_json()) != before:
            with write_atomically(self._path) as file:
                file.write(after.encode())
        return ledger

    def _sums(self, reader: Reader) -> dict[str, dict[str, Figures]]:
        untallied = tally.untallied_rolls(reader, -math.inf, math.inf)
        if len(untallied) > _MOST_UNTALLIED_ROLLS:
            raise InputError("the line is still tallying its old rolls")
        if (version := (tally.last_stored_id(reader), untallied)) != self._stored[0]:
            self._stored = version, tally.stored_sums(reader, -math.inf, math.inf)
        fresh = [entry for roll_id in untallied for entry in tally.tally_of(reader, roll_id, self._settings.grading)]
        sums: defaultdict[str, dict[str, Figures]] = defaultdict(dict)
        for _, style, kind, figures in (*self._stored[1], *fresh, *tally.stop_sums(reader)):
            sums[style][kind] = tally.summed([sums[style].get(kind, Figures()), figures])
        return sums


def _followed(before: dict[str, tuple[float, float]], now: Figures, kind: str) -> dict[str, tuple[float, float]]:
    after = {}
    for name in _OF_CLOTH if kind == CLOTH else _OF_KINDS:
        (risen, fallen), value = before.get(name, (0.0, 0.0)), round(float(getattr(now, name)), 3)
        risen = max(risen, value + fallen)
        after[name] = risen, risen - value if name in _PEOPLE_CAN_LOWER else 0.0
    return after


def _load(path: Path, database_id: str) -> Ledger:
    with suppress(FileNotFoundError, ValidationError):
        if (ledger := Ledger.model_validate_json(path.read_bytes())).database_id == database_id:
            return ledger
    return Ledger(id=secrets.token_hex(4), database_id=database_id)


def _metrics(ledger: Ledger, loom: str) -> Iterator[Metric]:
    styles = list(ledger.counts.items())[-MOST_STYLES:]
    for figure, (name, meaning) in (_OF_CLOTH | _OF_KINDS).items():
        labels = ["loom", "ledger", "style", *(["kind"] if figure in _OF_KINDS else [])]
        metrics = [CounterMetricFamily(f"{PREFIX}_{name}", meaning, labels=labels)]
        if figure in _PEOPLE_CAN_LOWER:
            metrics.append(
                CounterMetricFamily(f"{PREFIX}_{name}_withdrawn", f"{meaning}, and taken back", labels=labels)
            )
        for style, kinds in styles:
            for kind, counts in kinds.items():
                for metric, count in zip(metrics, counts.get(figure, ()), strict=False):
                    metric.add_metric([loom, ledger.id, style, kind][: len(labels)], count)
        yield from metrics
