"""The line's figures for Prometheus, gathered when it asks."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily, Metric
from prometheus_client.registry import Collector

from edge_inspector.errors import InputError
from edge_inspector.line.api import LineStatus, State
from edge_inspector.plant.feed import Feed
from edge_inspector.reports.graded_roll import GradedRoll
from edge_inspector.settings.inspection import FaultKind

PREFIX = "fabric_inspector"


class LineCollector(Collector):
    """`read_status` gives None while the line does not answer."""

    def __init__(
        self,
        read_status: Callable[[], LineStatus | None],
        read_roll: Callable[[int], GradedRoll],
        feed: Feed | None,
    ) -> None:
        self._read_status, self._read_roll, self._feed = read_status, read_roll, feed

    def collect(self) -> Iterator[Metric]:
        status = self._read_status()
        yield _gauge("line_up", "1 while the line's loop answers and makes progress", status is not None)
        if self._feed:
            yield _gauge("mqtt_connected", "1 while the broker takes messages", self._feed.is_connected)
            with suppress(InputError):
                yield _gauge(
                    "mqtt_waiting_events", "Events that the broker has yet to take", self._feed.outbox.waiting()
                )
        if status:
            yield from _line_metrics(status)
            with suppress(InputError):  # a failed disk must not hide the fault that it raises
                yield from _roll_metrics(self._read_roll(status.roll_id))


def _line_metrics(status: LineStatus) -> Iterator[Metric]:
    names = {"loom": status.name, "style": status.style.name if status.style else ""}
    yield InfoMetricFamily(PREFIX, "The loom and the style in use", names)
    yield _flags("state", "1 for the line's state", "state", get_args(State), {status.state})
    yield _flags("fault", "1 for each fault now", "kind", get_args(FaultKind), {fault.kind for fault in status.faults})
    yield _gauge("speed_meters_per_second", "Speed of the cloth", status.speed_m_per_min / 60)
    if status.alarm_delay_s is not None:
        yield _gauge("alarm_delay_seconds", "From exposure to alarm, for the last alarm", status.alarm_delay_s)
    for name, total in asdict(status.counters).items():
        name = f"{name[:-2]}_seconds" if name.endswith("_s") else name
        yield CounterMetricFamily(f"{PREFIX}_{name}", f"{name.replace('_', ' ').capitalize()} since the start", total)


def _roll_metrics(graded: GradedRoll) -> Iterator[Metric]:
    yield _gauge("roll_length_meters", "Length of the roll so far", graded.roll.length_mm / 1000)
    yield _gauge("roll_defects", "Defects on the roll that are graded", len(graded.counted))
    yield _gauge("roll_doubtful_defects", "Defects on the roll that wait for a person's call", len(graded.doubtful))
    yield _gauge("roll_unknown_length", "1 if some of the roll passed unmeasured", bool(graded.unknown_lengths))
    if (percent := graded.grade.coverage_percent) is not None:
        yield _gauge("roll_coverage_ratio", "Share of the roll that was inspected", percent / 100)
    if graded.grade.points_per_100 is not None:
        yield _gauge("roll_points_per_100", "Points per 100 square grading units", graded.grade.points_per_100)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"{PREFIX}_{name}", meaning, value)


def _flags(name: str, meaning: str, label: str, choices: tuple[str, ...], chosen: set[str]) -> Metric:
    metric = GaugeMetricFamily(f"{PREFIX}_{name}", meaning, labels=[label])
    for choice in choices:
        metric.add_metric([choice], choice in chosen)
    return metric
