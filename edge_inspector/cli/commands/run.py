"""`edge-inspector run`."""

import logging
from pathlib import Path

import click

from edge_inspector.cli.line_options import bundle_option, config_option, simulate_option
from edge_inspector.command_group import FiniteRange


@click.command("run")
@config_option
@simulate_option
@bundle_option
@click.option(
    "--records", type=click.Path(file_okay=False, path_type=Path), help="Use this in place of records.folder."
)
@click.option("--metres", type=FiniteRange(0, min_open=True), help="Stop after this much cloth.")
@click.option("--fast", is_flag=True, help="Simulate as fast as the processor allows, with no console.")
@click.option(
    "--safe-levels", type=click.Path(dir_okay=False, path_type=Path), help="List the outputs here for safe-outputs.sh."
)
def command(
    config_path: Path,
    simulate: bool,
    bundle: Path | None,
    records: Path | None,
    metres: float | None,
    fast: bool,
    safe_levels: Path | None,
) -> None:
    """Inspect cloth as it runs: alarm, mark, stop and record."""
    from edge_inspector.cli.line_setup import read_settings
    from edge_inspector.cli.running import run_line

    settings = read_settings(config_path, simulate, bundle, records)
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    is_one_job = bundle or metres or fast or settings.cameras[0].driver == "replay"
    needs_style = bool(is_one_job and settings.detection.bundle)
    click.echo("\n".join(run_line(settings, metres, fast, safe_levels, needs_style)))
