"""The options that `run`, `record`, `check` and `calibrate` share. Importing it is quick."""

from pathlib import Path

import click

config_option = click.option(
    "--config",
    "config_path",
    type=click.Path(dir_okay=False, path_type=Path),
    default="/etc/edge-inspector/config.yaml",
    show_default=True,
    help="The line's config file.",
)
simulate_option = click.option("--simulate", is_flag=True, help="Use the simulated loom in place of the real devices.")
bundle_option = click.option(
    "--bundle", type=click.Path(dir_okay=False, path_type=Path), help="Use this in place of detection.bundle."
)
