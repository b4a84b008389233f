"""From the command line to settings and a board, real or simulated."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from ipaddress import IPv4Address
from pathlib import Path
from typing import Any

from edge_inspector.hardware.clock import Clock
from edge_inspector.hardware.devices import Board
from edge_inspector.settings.loading import load_settings
from edge_inspector.settings.saving import with_values
from edge_inspector.settings.schema import Settings
from edge_inspector.settings.text import Key
from edge_inspector.simulation.clock import VirtualClock
from edge_inspector.simulation.rig import Rig
from edge_inspector.simulation.setup import noting_position, on_the_rig, resume_cloth, weave_cloth


def read_settings(path: Path, simulate: bool, bundle: Path | None = None, records: Path | None = None) -> Settings:
    settings = load_settings(path)
    changes: dict[Key, Any] = {}
    if simulate and not settings.simulation.enabled:
        # A real line's records, and its plant, must never hear of simulated cloth.
        changes[("records", "folder")] = settings.records.folder / "simulated"
        changes |= {("plant", "mqtt"): None, ("simulation", "enabled"): True}
        if settings.modbus:
            changes[("modbus", "host")] = IPv4Address("127.0.0.1")
    if bundle:
        changes[("detection", "bundle")] = bundle.absolute()
    if records:
        changes[("records", "folder")] = records.absolute()
    settings = with_values(settings, changes)
    return on_the_rig(settings) if settings.simulation.enabled else settings


def on_signals(handler: Callable[[int, Any], object] = signal.default_int_handler) -> None:
    """By default, a stop or a lost terminal ends a command as Ctrl-C does, which leaves the outputs safe."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, handler)


@contextmanager
def open_board(settings: Settings, fast: bool = False, with_defects: bool = True) -> Iterator[Board]:
    """A simulated loom stands until `start_loom`. One with defects goes on from where its last run left it."""
    if settings.simulation.enabled:
        cloth, note = weave_cloth(settings, with_defects), settings.records.folder / "simulated-loom"
        position_mm = resume_cloth(cloth, settings, note) if with_defects else None
        with (
            Rig(settings, cloth, VirtualClock() if fast else Clock(), position_mm) as rig,
            noting_position(rig, note) if with_defects else nullcontext(),
        ):
            yield rig
    else:
        yield Board()


def start_loom(board: Board) -> None:
    if isinstance(board, Rig):
        speed_m_per_min = board.truth.simulation.speed_m_per_min or board.truth.cloth.top_speed_m_per_min
        board.loom.drive(speed_m_per_min * 1000 / 60)
