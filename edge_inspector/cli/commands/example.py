"""`edge-inspector example`."""

from importlib.resources import files

import click


@click.command("example")
@click.argument("name", type=click.Choice(["pi-loom", "jetson-frame", "simulator", "replay"]))
def command(name: str) -> None:
    """Print a commented config to start from."""
    click.echo(files("edge_inspector.settings").joinpath(f"examples/{name}.yaml").read_text("utf-8"), nl=False)
