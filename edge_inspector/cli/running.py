"""`edge-inspector run`, wired together."""

import math
from contextlib import ExitStack, suppress
from pathlib import Path

from edge_inspector.cli.line_setup import on_signals, open_board, start_loom
from edge_inspector.cli.run_summary import summarise
from edge_inspector.cli.services import serve
from edge_inspector.errors import InputError
from edge_inspector.hardware.devices import open_devices
from edge_inspector.line.api import Refused
from edge_inspector.line.line import Line, shorten_pauses
from edge_inspector.line.service import notify, write_safe_levels
from edge_inspector.settings.schema import Settings
from edge_inspector.settings.wiring import wired
from edge_inspector.simulation.rig import Rig


def run_line(
    settings: Settings, metres: float | None, fast: bool, safe_levels: Path | None, needs_style: bool = False
) -> list[str]:
    """Run until a signal, the end of a replay, or `metres` of travel. Returns the lines of a summary.

    A service whose bundle cannot be loaded runs on, so that the console can say why. With `needs_style` it is an error.
    """
    if fast and not settings.simulation.enabled:
        raise InputError("--fast runs on simulated time, so it needs --simulate")
    signals: list[int] = []
    on_signals(lambda number, _: signals.append(number))
    if safe_levels:
        write_safe_levels(safe_levels, settings)
    with ExitStack() as stack:
        board = stack.enter_context(open_board(settings, fast))
        services = stack.enter_context(ExitStack())  # they stop last, once the outputs are safe
        devices = stack.enter_context(
            open_devices(settings, board, () if settings.trial else tuple(wired(settings.outputs)))
        )
        line = stack.enter_context(Line(settings, devices))
        if needs_style and line.why_no_style:
            raise InputError(line.why_no_style)
        if not fast:
            services.enter_context(serve(settings, line))
        shorten_pauses()
        notify("READY=1")
        line.run(until=lambda: signals or line.is_ready, for_s=5.0)
        start_loom(board)
        goal_mm = line.status().travelled_mm + (math.inf if metres is None else 1000 * metres)

        def is_done() -> bool:
            return bool(signals) or line.status().travelled_mm >= goal_mm

        while not is_done() and not line.finished:
            # The watchdog hears from the loop itself, and only while none of its threads is stuck.
            if part := line.hung_part():
                raise InputError(f"the {part} thread has hung; only a restart can free it")
            with suppress(OSError):
                notify(f"WATCHDOG=1\nSTATUS={line.status().state}")
            line.run(until=is_done, for_s=1.0)
            if metres is not None and line.status().stop and isinstance(board, Rig):
                with suppress(Refused):
                    line.acknowledge()  # there is no weaver to do it
        notify("STOPPING=1")
    return summarise(line.status(), board if isinstance(board, Rig) else None)
