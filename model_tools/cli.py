"""The `model-tools` program. Heavy libraries are imported inside the commands, so that --help answers at once."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from edge_inspector.command_group import CommandGroup
from edge_inspector.errors import InputError

_PATH = click.Path(path_type=Path)


@click.group(cls=CommandGroup)
@click.version_option(package_name="fabric-inspector")
def main() -> None:
    """Teach the inspector a fabric style, and measure how well it has learned."""


def _require_writable(out: Path) -> None:
    """Found out before the minutes of teaching, not after."""
    out.parent.mkdir(parents=True, exist_ok=True)
    if out.is_dir():
        raise InputError(f"{out}: is a folder; --out names the bundle file, such as {out / 'style.bundle'}")
    if not os.access(out.parent, os.W_OK):
        raise InputError(f"{out}: cannot write in {out.parent}")


@main.command()
@click.argument("good_dir", type=_PATH)
@click.option("--out", type=_PATH, required=True, help="The bundle file to write.")
@click.option("--style", help="The style's name at the loom.  [default: the bundle's file name]")
@click.option(
    "--mm-per-px", type=click.FloatRange(0.001, 100), help="The pictures' scale, if `record` did not take them."
)
@click.option("--warp-axis", type=click.Choice(["x", "y"]), help="x if the warp runs across the pictures.")
@click.option("--vouch", "vouched", type=_PATH, multiple=True, help="A picture or folder known to be good. Repeatable.")
@click.option("--grey", is_flag=True, help="Ignore colour, so that the bundle takes grey frames too.")
@click.option("--seed", type=click.IntRange(0, 2**31), default=0, show_default=True)
@click.option("--effort", type=click.FloatRange(0.01, 20), default=1.0, show_default=True, help="Scales training.")
@click.option("--preset", type=click.Choice(["default", "paper"]), default="default", help="paper: as published.")
@click.option("--float", "float_networks", is_flag=True, help="Keep the networks in float32, to compare with int8.")
def train(good_dir: Path, out: Path, style: str | None, **choices: Any) -> None:
    """Learn a style from the pictures of good cloth in GOOD_DIR."""
    if not all(map(find_spec, ("tensorflow", "keras", "sklearn"))):
        raise InputError('teaching needs the train extra: in the project\'s folder, run pip install ".[train]"')
    style = out.stem if style is None else style
    if not 0 < len(style) <= 200:
        raise InputError("--style: the name needs 1 to 200 characters")
    _require_writable(out)
    from edge_inspector.detection.bundle import save_bundle
    from model_tools.options import Options
    from model_tools.teach import teach

    bundle = teach(good_dir, Options(style, **choices))
    save_bundle(bundle, out)
    click.echo(f"Wrote {out}")
