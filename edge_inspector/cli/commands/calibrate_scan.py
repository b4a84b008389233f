"""`edge-inspector calibrate-scan`."""

from pathlib import Path
from typing import Any

import click

from edge_inspector.cli.commands.calibrate import Terminal
from edge_inspector.cli.line_options import config_option
from edge_inspector.errors import InputError


@click.command("calibrate-scan")
@config_option
@click.option("--pixels-only", is_flag=True, help="Only measure the pixels and the dust again, as after cleaning.")
def command(config_path: Path, pixels_only: bool) -> None:
    """Measure a line scan's pixels, dust, scale and travel, and save them."""
    from edge_inspector.cli.scan_calibration import measure_pixels, measure_scale, measure_travel
    from edge_inspector.hardware.devices import Board
    from edge_inspector.settings.loading import load_settings
    from edge_inspector.settings.saving import save_values

    settings = load_settings(config_path)
    if settings.simulation.enabled or not any(camera.line_scan for camera in settings.cameras):
        raise InputError(f"{config_path}: it has no real line-scan camera; for area cameras, run `calibrate`")
    board, technician = Board(), Terminal()
    figures: dict[Any, Any] = {}
    for index, camera in enumerate(settings.cameras):
        if camera.line_scan:
            correction = measure_pixels(camera, board, technician)
            correction.save(camera.line_scan.pixels_file)
            click.echo(f"Saved {camera.line_scan.pixels_file}, with {len(correction.dead)} dead pixels.")
            if not pixels_only:
                scale = measure_scale(camera, correction, board, technician)
                figures |= {("cameras", index, key): value for key, value in scale.items()}
    if figures:
        figures |= measure_travel(settings, board, technician)
        for key, value in figures.items():
            click.echo(f"  {'.'.join(map(str, key))}: {value}")
        save_values(config_path, figures)
        click.echo(f"Saved in {config_path}. Now run `edge-inspector calibrate --marker-only`.")
