"""The options that `run`, `record`, `check` and `calibrate` share. Importing it is quick."""

from collections.abc import Callable
from pathlib import Path

import click


def line_options(command: Callable) -> Callable:
    command = click.option("--simulate", is_flag=True, help="Use the simulated loom in place of the config's devices.")(
        command
    )
    return click.option(
        "--config",
        "config_path",
        type=click.Path(dir_okay=False, path_type=Path),
        envvar="EDGE_INSPECTOR_CONFIG",
        default="/etc/edge-inspector/config.yaml",
        show_default=True,
        help="The line's config file.",
    )(command)


bundle_option = click.option(
    "--bundle", type=click.Path(dir_okay=False, path_type=Path), help="Use this in place of detection.bundle."
)
