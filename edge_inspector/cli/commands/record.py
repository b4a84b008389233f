"""`edge-inspector record`."""

from pathlib import Path

import click

from edge_inspector.cli.line_options import config_option, simulate_option
from edge_inspector.command_group import FiniteRange
from edge_inspector.errors import InputError

_PATIENCE_S = 15.0


@click.command("record")
@config_option
@simulate_option
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="Folder for the frames.")
@click.option("--frames", default=40, show_default=True, type=click.IntRange(1), help="How many, from all cameras.")
@click.option("--spacing-mm", type=FiniteRange(0, min_open=True), help="Travel between them.  [default: half a frame]")
def command(config_path: Path, simulate: bool, out: Path, frames: int, spacing_mm: float | None) -> None:
    """Save frames of good cloth to teach from, while the loom runs."""
    from tqdm import tqdm

    from edge_inspector.cli.line_setup import on_signals, open_board, read_settings, start_loom
    from edge_inspector.hardware.devices import open_devices
    from edge_inspector.line.camera import Sensors
    from edge_inspector.line.recording import Recording

    settings = read_settings(config_path, simulate)
    on_signals()
    with (
        open_board(settings, fast=True, with_defects=False) as board,
        open_devices(settings, board) as devices,
        Sensors(settings, devices) as sensors,
    ):
        recording = Recording(out.absolute(), frames, settings, board.clock, spacing_mm)
        start_loom(board)
        well_s = board.clock.now()
        try:
            with tqdm(total=frames, unit="frame", disable=None) as progress:
                for shot in sensors.watch():
                    if shot:
                        recording.offer(shot)
                        while sensors.is_replay and not recording.is_idle:
                            board.clock.sleep(0.002)
                    if not (trouble := sensors.trouble() or recording.trouble):
                        well_s = board.clock.now()
                    elif board.clock.now() - well_s > _PATIENCE_S:
                        raise InputError(trouble)
                    progress.update(recording.status.saved - progress.n)
                    if not recording.status.active:
                        break
        finally:
            recording.stop()
            click.echo(f"Saved {recording.status.saved} frames in {out}")
    if recording.status.error:
        raise InputError(f"{out}: {recording.status.error}")
    click.echo(f"Teach from them with: edge-inspector teach {out} --out STYLE.bundle")
