"""The `edge-inspector` program. Each command imports its heavy libraries itself, so that --help answers at once."""

import click

from edge_inspector.cli.commands import bench, calibrate, check, example, inspect, record, report, run
from edge_inspector.command_group import CommandGroup


@click.group(cls=CommandGroup)
@click.version_option(package_name="fabric-inspector")
def main() -> None:
    """Find weaving defects in pictures, or on a running loom."""


for module in (bench, calibrate, check, example, inspect, record, report, run):
    main.add_command(module.command)
