"""`edge-inspector example`."""

from importlib.resources import files

import click

_FOLDER = files("edge_inspector.settings").joinpath("examples")
_NAMES = sorted(path.name.removesuffix(".yaml") for path in _FOLDER.iterdir() if path.name.endswith(".yaml"))


@click.command("example")
@click.argument("name", type=click.Choice(_NAMES))
def command(name: str) -> None:
    """Print a commented config to start from."""
    click.echo(_FOLDER.joinpath(f"{name}.yaml").read_text("utf-8"), nl=False)
