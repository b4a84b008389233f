"""The `edge-inspector` program. Each command imports its heavy libraries itself, so that --help answers at once."""

from importlib import import_module
from pkgutil import iter_modules

import click

from edge_inspector.cli import commands
from edge_inspector.command_group import CommandGroup


@click.group(cls=CommandGroup)
@click.version_option(package_name="fabric-inspector")
def main() -> None:
    """Find weaving defects in pictures, or on a running loom."""


for module in iter_modules(commands.__path__, f"{commands.__name__}."):
    main.add_command(import_module(module.name).command)
