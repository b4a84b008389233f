"""The faults that the inspector itself has now."""

import logging
import math
from collections.abc import Callable

from edge_inspector.hardware.clock import Clock
from edge_inspector.line.roll_record import RollRecord
from edge_inspector.line.status import ADVICE, Fault
from edge_inspector.settings.inspection import FaultKind

log = logging.getLogger(__name__)

LINGER_S = 1.0  # a fault outlasts its cause by this much, so that one that comes and goes is recorded once


class Health:
    """A fault is known by its kind and its source, which is a camera's name or the part that reports it."""

    def __init__(self, clock: Clock, roll: RollRecord, on_fault: Callable[[Fault], None]) -> None:
        self._clock = clock
        self._roll = roll
        self._on_fault = on_fault
        self._faults: dict[tuple[FaultKind, str], tuple[Fault, float]] = {}

    @property
    def faults(self) -> tuple[Fault, ...]:
        return tuple(fault for fault, _ in self._faults.values())

    def has(self, kind: FaultKind, source: str = "") -> bool:
        return (kind, source) in self._faults

    def report(self, kind: FaultKind, source: str, message: str | None, for_s: float = math.inf) -> None:
        """Raise a fault, until it is reported as None or for a time."""
        key, now_s = (kind, source), self._clock.now()
        if message is None:
            if key in self._faults:
                fault, until_s = self._faults[key]
                self._faults[key] = fault, min(until_s, now_s + LINGER_S)
            return
        is_new = key not in self._faults
        fault = Fault(kind, message, ADVICE[kind])
        self._faults[key] = fault, now_s + for_s
        if is_new:
            log.warning("fault: %s. %s", message, fault.advice)
            self._roll.open_fault(key, kind, message)
            self._on_fault(fault)

    def expire(self, everything: bool = False) -> None:
        now_s = self._clock.now()
        for key in [key for key, (_, until_s) in self._faults.items() if everything or until_s <= now_s]:
            fault, _ = self._faults.pop(key)
            self._roll.close_fault(key)
            if not everything:
                log.info("cleared: %s", fault.message)
