"""The `model-tools` program. Heavy libraries are imported inside the commands, so that --help answers at once."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from edge_inspector.command_group import CommandGroup, FiniteRange, detector_option, threads_option
from edge_inspector.errors import InputError
from edge_inspector.quiet import native_chatter_silenced

_PATH = click.Path(path_type=Path)


@click.group(cls=CommandGroup)
@click.version_option(package_name="fabric-inspector")
def main() -> None:
    """Teach the inspector a fabric style, and measure how well it has learned."""


def _require_writable(out: Path, example: str) -> None:
    """Found out before the minutes of work, not after."""
    out.parent.mkdir(parents=True, exist_ok=True)
    if out.is_dir():
        raise InputError(f"{out}: is a folder; --out names a file, such as {out / example}")
    if not os.access(out.parent, os.W_OK):
        raise InputError(f"{out}: cannot write in {out.parent}")


@main.command()
@click.argument("good_dir", type=_PATH)
@click.option("--out", type=_PATH, required=True, help="The bundle file to write.")
@click.option("--style", help="The style's name at the loom.  [default: the recording's, or the bundle's file name]")
@click.option("--mm-per-px", type=FiniteRange(0.001, 100), help="The pictures' scale, if `record` did not take them.")
@click.option("--warp-axis", type=click.Choice(["x", "y"]), help="x if the warp runs across the pictures.")
@click.option("--vouch", "vouched", type=_PATH, multiple=True, help="A picture or folder known to be good. Repeatable.")
@click.option("--grey", is_flag=True, help="Ignore colour, so that the bundle takes grey frames too.")
@click.option("--seed", type=click.IntRange(0, 2**31), default=0, show_default=True)
@click.option("--effort", type=FiniteRange(0.01, 20), default=1.0, show_default=True, help="Scales training.")
@click.option("--preset", type=click.Choice(["default", "paper"]), default="default", help="paper: as published.")
@click.option("--float", "float_networks", is_flag=True, help="Keep the networks in float32, to compare with int8.")
def train(good_dir: Path, out: Path, style: str | None, **choices: Any) -> None:
    """Learn a style from the pictures of good cloth in GOOD_DIR."""
    if not all(map(find_spec, ("tensorflow", "keras", "sklearn"))):
        raise InputError('teaching needs the train extra: in the project\'s folder, run pip install ".[train]"')
    if style is not None and not 0 < len(style) <= 200:
        raise InputError("--style: the name needs 1 to 200 characters")
    _require_writable(out, "style.bundle")
    from edge_inspector.imaging.images import SUFFIXES

    if out.suffix.lower() in SUFFIXES:
        raise InputError(f"{out}: --out names the bundle to write, such as {out.with_suffix('.bundle')}")
    from edge_inspector.detection.bundle import save_bundle
    from model_tools.options import Options
    from model_tools.summary import summary
    from model_tools.survey.photos import read_recording
    from model_tools.survey.teaching_set import survey

    options = Options(style or read_recording(good_dir).style or out.stem[:200], **choices)
    frames = survey(good_dir, options)
    with native_chatter_silenced():  # only now, so that a mistake in the folder is told at once
        from model_tools.teach import teach
    bundle = teach(frames, options)
    save_bundle(bundle, out)
    click.echo("\n".join([*summary(bundle), f"Wrote {click.format_filename(out)}"]))


@main.command()
@click.argument("bundle_path", metavar="BUNDLE", type=_PATH)
@click.argument("fabric_dir", type=_PATH)
@click.option("--out", type=_PATH, help="The page to write.  [default: BUNDLE-evaluation.html, in this folder]")
@detector_option
@threads_option
def evaluate(bundle_path: Path, fabric_dir: Path, out: Path | None, detector: str | None, threads: int | None) -> None:
    """Measure a bundle on FABRIC_DIR: test/good/, test/KIND/ and, if known, ground_truth/KIND/NAME_mask.png."""
    from edge_inspector.detection.bundle import load_bundle
    from edge_inspector.detection.inspector import Inspector
    from edge_inspector.progress import progress
    from model_tools.evaluation.cases import judge, list_samples, measures
    from model_tools.evaluation.page import write_page

    inspector, samples = Inspector(load_bundle(bundle_path), detector, threads), list_samples(fabric_dir)
    out = out or Path(f"{bundle_path.stem}-evaluation.html")
    _require_writable(out, "evaluation.html")
    if out.suffix.lower() not in (".html", ".htm"):  # or a slip could write over the bundle
        raise InputError(f"{out}: --out names the page to write, and must end in .html")
    cases = []
    for sample in progress(samples, "Inspecting", delay_s=2):
        try:
            cases.append(judge(sample, inspector))
        except InputError as error:
            click.echo(f"Error: {error}", err=True)
    faulty = sum(case.sample.faulty for case in cases)
    figures = {"Good images": str(len(cases) - faulty), "Faulty images": str(faulty)}
    if unreadable := len(samples) - len(cases):
        figures["Unreadable, not counted"] = str(unreadable)
    figures |= {name: "-" if value is None else f"{value:.3f}" for name, value in measures(cases).items()}
    click.echo("\n".join(f"{name:<24}{figure:>6}" for name, figure in figures.items()))
    write_page(out, inspector, figures, cases)
    click.echo(f"Wrote {click.format_filename(out)}")
    if unreadable:
        raise SystemExit(1)
