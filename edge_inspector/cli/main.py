"""The `edge-inspector` program."""

import importlib
import pkgutil

import click

from edge_inspector.cli import commands
from edge_inspector.command_group import CommandGroup


@click.group(cls=CommandGroup)
@click.version_option(package_name="fabric-inspector")
def main() -> None:
    """Find weaving defects in pictures, or on a running loom."""


for module in pkgutil.iter_modules(commands.__path__):
    main.add_command(importlib.import_module(f"{commands.__name__}.{module.name}").command)
