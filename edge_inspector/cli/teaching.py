"""What `edge-inspector teach` and `model-tools train` share. Light to import, so that --help answers at once."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from edge_inspector.command_group import FiniteRange, threads_option
from edge_inspector.errors import InputError

if TYPE_CHECKING:
    from edge_inspector.teaching.options import Options
    from edge_inspector.teaching.teach import Taught

_PATH = click.Path(path_type=Path)
_Command = TypeVar("_Command", bound=Callable[..., None])
_PARAMETERS = (
    click.argument("good_dir", type=_PATH),
    click.option("--out", type=_PATH, required=True, help="The bundle file to write."),
    click.option(
        "--style", help="The style's name at the loom.  [default: the recording's, or the bundle's file name]"
    ),
    click.option(
        "--mm-per-px", type=FiniteRange(0.001, 100), help="The pictures' scale, if `record` did not take them."
    ),
    click.option("--warp-axis", type=click.Choice(["x", "y"]), help="x if the warp runs across the pictures."),
    click.option(
        "--vouch", "vouched", type=_PATH, multiple=True, help="A picture or folder known to be good. Repeatable."
    ),
    click.option("--lone-line", type=click.Choice(["pattern", "defect"]), help="What a thin line in every frame is."),
    click.option("--grey", is_flag=True, help="Ignore colour, so that the bundle takes grey frames too."),
    click.option("--seed", type=click.IntRange(0, 2**31), default=0, show_default=True),
    threads_option,
)


def teaching_parameters(command: _Command) -> _Command:
    for parameter in reversed(_PARAMETERS):
        command = parameter(command)
    return command


def require_writable(out: Path, example: str) -> None:
    """Found out before the work, not after."""
    out.parent.mkdir(parents=True, exist_ok=True)
    if out.is_dir():
        raise InputError(f"{out}: is a folder; --out names a file, such as {out / example}")
    if not os.access(out.parent, os.W_OK):
        raise InputError(f"{out}: cannot write in {out.parent}")


def _save_picture(picture: bytes, out: Path) -> str:
    path = out.with_name(f"{out.stem}-same-place.png")
    path.write_bytes(picture)
    return click.format_filename(path)


def teach_to_file(teach: "Callable[[Options], Taught]", out: Path, choices: dict[str, Any]) -> None:
    from edge_inspector.detection.bundle import save_bundle
    from edge_inspector.imaging.images import SUFFIXES
    from edge_inspector.teaching.options import Options
    from edge_inspector.teaching.summary import summary
    from edge_inspector.teaching.teaching_set import LoneLineError

    if choices["style"] is not None and not 0 < len(choices["style"]) <= 200:
        raise InputError("--style: the name needs 1 to 200 characters")
    require_writable(out, "style.bundle")
    if out.suffix.lower() in SUFFIXES:
        raise InputError(f"{out}: --out names the bundle to write, such as {out.with_suffix('.bundle')}")
    try:
        bundle, picture = teach(Options(fallback_style=out.stem[:200], **choices))
    except LoneLineError as question:
        raise InputError(
            f"{question} (see {_save_picture(question.picture, out)}). If it is a broken end or another defect, "
            "teach again with --lone-line defect; if it is woven in on purpose, with --lone-line pattern"
        ) from None
    save_bundle(bundle, out)
    shown = [f"What stays put in the view is boxed in {_save_picture(picture, out)}"] if picture else []
    click.echo("\n".join([*summary(bundle), *shown, f"Wrote {click.format_filename(out)}"]))
