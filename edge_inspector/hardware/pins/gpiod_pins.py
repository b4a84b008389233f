"""Any Linux board's GPIO, the Jetson's included, through version 2 of libgpiod's Python binding."""

import importlib
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from edge_inspector.errors import InputError
from edge_inspector.hardware.pins import ReadCounts

_EDGE_BUFFER = 1024  # the most that the kernel keeps for one request
_PHASES = {(True, True): 0, (False, True): 1, (False, False): 2, (True, False): 3}  # by the levels of A and B


class GpiodPins:
    def __init__(self, chip: int) -> None:
        try:
            self._gpiod = importlib.import_module("gpiod")
            self._line = importlib.import_module("gpiod.line")  # version 1 has no such module
        except ImportError:
            raise InputError(
                "gpio.driver: gpiod needs version 2 of the gpiod package: pip install 'gpiod>=2.1'"
            ) from None
        self._path = f"/dev/gpiochip{chip}"
        self._open = ExitStack()

    def output(self, pin: int | str, level: bool) -> Callable[[bool], None]:
        value = self._line.Value
        request = self._request((pin,), direction=self._line.Direction.OUTPUT, output_value=value(int(level)))
        return lambda high: request.set_value(pin, value(int(high)))

    def input(self, pin: int | str, pull_up: bool) -> Callable[[], bool]:
        bias = self._line.Bias.PULL_UP if pull_up else self._line.Bias.PULL_DOWN
        request = self._request((pin,), direction=self._line.Direction.INPUT, bias=bias)
        return lambda: request.get_value(pin) == self._line.Value.ACTIVE

    def encoder(self, pin_a: int | str, pin_b: int | str) -> ReadCounts:
        line = self._line
        request = self._request(
            (pin_a, pin_b), direction=line.Direction.INPUT, bias=line.Bias.PULL_UP, edge_detection=line.Edge.BOTH
        )
        offset_a = request.offsets[0]
        level_a, level_b = (request.get_value(pin) == line.Value.ACTIVE for pin in (pin_a, pin_b))
        quarters = step = seen = 0

        def read_counts() -> float:
            nonlocal level_a, level_b, quarters, step, seen
            while request.wait_edge_events(0):
                for event in request.read_edge_events():
                    phase = _PHASES[level_a, level_b]
                    # A full queue drops its oldest edges. The cloth is taken to have kept its direction.
                    if lost := (event.global_seqno - seen - 1) % 2**32 * step:
                        quarters, phase = quarters + lost, (phase + lost) % 4
                        level_a, level_b = list(_PHASES)[phase]
                    high = event.event_type == self._gpiod.EdgeEvent.Type.RISING_EDGE
                    level_a, level_b = (high, level_b) if event.line_offset == offset_a else (level_a, high)
                    step = (_PHASES[level_a, level_b] - phase + 1) % 4 - 1
                    quarters, seen = quarters + step, event.global_seqno
            return quarters / 4

        return read_counts

    def close(self) -> None:
        self._open.close()

    def _request(self, pins: tuple[int | str, ...], **settings: Any) -> Any:
        config = {pins: self._gpiod.LineSettings(**settings)}
        try:
            request = self._gpiod.request_lines(
                self._path, config, consumer="edge-inspector", event_buffer_size=_EDGE_BUFFER
            )
        except (OSError, ValueError) as error:
            names = " and ".join(map(str, pins))
            raise InputError(f"line {names} of {self._path} cannot be used ({error}); see gpioinfo") from None
        return self._open.enter_context(request)
