"""`edge-inspector calibrate`."""

import math
import os
from pathlib import Path
from typing import Any

import click

from edge_inspector.cli.line_options import config_option
from edge_inspector.errors import InputError


class Terminal:
    """The technician, at a keyboard."""

    def tell(self, text: str) -> None:
        click.echo(text)

    def wait_for(self, task: str) -> None:
        click.prompt(f"{task}. Then press Enter", default="", show_default=False, prompt_suffix=" ")

    def ask_mm(self, question: str, default: float | None = None) -> float:
        return click.prompt(f"{question} (mm)", default=default, value_proc=_millimetres)

    def show(self, name: str, picture: Any) -> None:
        from edge_inspector.imaging.images import write_image

        path = Path(f"{name}.png").absolute()
        write_image(path, picture)
        click.echo(f"Open {path}")


def _millimetres(text: Any) -> float:
    try:
        value = float(str(text).lower().removesuffix("mm").replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise click.UsageError("type a number of millimetres")
    return value


@click.command("calibrate")
@config_option
@click.option(
    "--target", type=click.Path(dir_okay=False, path_type=Path), help="Only write the target to print, as PDF."
)
@click.option("--ruler", is_flag=True, help="Read the scale off a ruler, with no printed target.")
@click.option("--marker-only", is_flag=True, help="Only make the test marks.")
def command(config_path: Path, target: Path | None, ruler: bool, marker_only: bool) -> None:
    """Measure the scale, the travel and the marker's place, and save them in the config."""
    from edge_inspector.cli.line_setup import on_signals
    from edge_inspector.hardware.devices import Board
    from edge_inspector.line.calibration.guide import Guide
    from edge_inspector.line.calibration.target import write_target
    from edge_inspector.settings.loading import load_settings
    from edge_inspector.settings.saving import save_values

    if target:
        write_target(target)
        click.echo(f"Print {target} at its actual size.")
        return
    settings = load_settings(config_path)
    if settings.simulation.enabled or settings.cameras[0].driver == "replay":
        raise InputError(f"{config_path}: only a real rig can be calibrated")
    if not os.access(config_path.resolve().parent, os.W_OK):
        raise InputError(f"{config_path}: the figures could not be saved here; run this with sudo")
    on_signals()
    guide = Guide(settings, Board(), Terminal())
    if not marker_only:
        guide.measure_cameras(ruler)
    guide.measure_marker()
    save_values(config_path, guide.figures)
    click.echo(f"Saved in {config_path}. If mm_per_px has changed, record and teach each style again.")
