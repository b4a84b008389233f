"""The faults that the inspector itself has now, and their rows."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from edge_inspector.hardware.clock import Clock
from edge_inspector.line.api import ADVICE, Fault
from edge_inspector.records.rows import FaultRow
from edge_inspector.records.writer import Writer
from edge_inspector.roll.coverage import Roll
from edge_inspector.settings.inspection import FaultKind

log = logging.getLogger(__name__)

LINGER_S = 1.0  # a fault outlasts its cause by this much, so that one that comes and goes is recorded once


@dataclass
class _Raised:
    fault: Fault
    row: FaultRow
    until_s: float
    is_cured: bool = False


class Health:
    """A fault is known by its kind and its source, which is a camera's name or the part that reports it."""

    def __init__(self, clock: Clock, writer: Writer, roll: Callable[[], Roll], on_fault: Callable[[], None]) -> None:
        self._clock, self._writer, self._roll, self._on_fault = clock, writer, roll, on_fault
        self._raised: dict[tuple[FaultKind, str], _Raised] = {}

    @property
    def faults(self) -> tuple[Fault, ...]:
        return tuple(raised.fault for raised in self._raised.values())

    @property
    def uncured(self) -> list[Fault]:
        return [raised.fault for raised in self._raised.values() if not raised.is_cured]

    @property
    def lasting(self) -> list[Fault]:
        """Those whose cause is still there. The rest tell of something that happened."""
        return [raised.fault for raised in self._raised.values() if raised.until_s == math.inf]

    def has(self, kind: FaultKind, source: str = "") -> bool:
        return (kind, source) in self._raised

    def report(self, kind: FaultKind, message: str | None, camera: str = "", for_s: float = math.inf) -> None:
        """Raise a fault, until it is reported as None or for a time."""
        key, now_s = (kind, camera), self._clock.now()
        raised = self._raised.get(key)
        if message is None:
            if raised and raised.until_s == math.inf:
                raised.until_s, raised.is_cured = now_s + LINGER_S, True
            return
        fault = Fault(kind, f"{camera}: {message}" if camera else message, ADVICE[kind], camera or None)
        self._raised[key] = _Raised(fault, raised.row if raised else self._open_row(kind, fault.message), now_s + for_s)
        if raised is None:
            log.warning("fault: %s. %s", fault.message, fault.advice)
            self._on_fault()

    def excuse_past_events(self) -> None:
        """Someone has seen them, so they stop the loom no more."""
        for raised in self._raised.values():
            raised.is_cured |= raised.until_s < math.inf

    def note_restart(self, start_mm: float) -> None:
        """It is over by the time that it is known."""
        message = "an unknown length of cloth passed while the inspector was not running"
        log.warning(message)
        self._close_row(self._open_row("restart", message)._replace(start_mm=start_mm))

    def update(self, closing: bool = False) -> None:
        """End the faults whose time is up, and stretch the rows of the rest along the roll."""
        now_s, roll = self._clock.now(), self._roll()
        for key, raised in list(self._raised.items()):
            if closing or raised.until_s <= now_s:
                self._close_row(self._raised.pop(key).row)
                if not closing:
                    log.info("cleared: %s", raised.fault.message)
            elif raised.row.end_mm != roll.length_mm:
                raised.row = raised.row._replace(end_mm=roll.length_mm)
                self._writer.put(raised.row)

    def follow_cut(self, ended: Roll) -> None:
        for raised in self._raised.values():
            self._writer.put(raised.row._replace(end_mm=ended.length_mm, ended_at=time.time()))
            raised.row = self._open_row(raised.row.kind, raised.row.message)

    def _open_row(self, kind: str, message: str) -> FaultRow:
        roll, at_mm = self._roll(), self._roll().length_mm
        message = message.encode(errors="replace").decode()  # it may quote a file name that is not text
        row = FaultRow(self._writer.new_id(FaultRow), roll.id, kind, message, at_mm, at_mm, time.time())
        self._writer.put(row)
        return row

    def _close_row(self, row: FaultRow) -> None:
        self._writer.put(row._replace(end_mm=self._roll().length_mm, ended_at=time.time()))
