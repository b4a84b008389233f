"""The `model-tools` program. Heavy libraries are imported inside the commands, so that --help answers at once."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from edge_inspector.cli.teaching import require_writable, teach_to_file, teaching_parameters
from edge_inspector.command_group import CommandGroup, FiniteRange, detector_option, threads_option
from edge_inspector.errors import InputError
from edge_inspector.quiet import native_chatter_silenced

_PATH = click.Path(path_type=Path)


@click.group(cls=CommandGroup)
@click.version_option(package_name="fabric-inspector")
def main() -> None:
    """Teach the inspector a fabric style, and measure how well it has learned."""


@main.command()
@teaching_parameters
@click.option("--effort", type=FiniteRange(0.01, 20), default=1.0, show_default=True, help="Scales training.")
@click.option("--preset", type=click.Choice(["default", "paper"]), default="default", help="paper: as published.")
@click.option("--float", "float_networks", is_flag=True, help="Keep the networks in float32, to compare with int8.")
def train(good_dir: Path, out: Path, **choices: Any) -> None:
    """Learn a style from the good cloth in GOOD_DIR as `edge-inspector teach` does, and add the papers' methods."""
    if not all(map(find_spec, ("tensorflow", "keras", "sklearn"))):
        raise InputError('training needs the train extra: in the project\'s folder, run pip install ".[train]"')
    from edge_inspector.teaching.options import Options
    from edge_inspector.teaching.teach import Taught
    from edge_inspector.teaching.teaching_set import survey

    def run(options: Options) -> Taught:
        frames = survey(good_dir, options)
        with native_chatter_silenced():  # only now, so that a mistake in the folder is told at once
            from model_tools import train as training
        return training.train(frames, options)

    teach_to_file(run, out, choices)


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
    from model_tools.evaluation.cases import judge, measures
    from model_tools.evaluation.layout import list_samples
    from model_tools.evaluation.page import write_page

    inspector, samples = Inspector(load_bundle(bundle_path), detector, threads), list_samples(fabric_dir)
    out = out or Path(f"{bundle_path.stem}-evaluation.html")
    require_writable(out, "evaluation.html")
    if out.suffix.lower() not in (".html", ".htm"):  # or a slip could write over the bundle
        raise InputError(f"{out}: --out names the page to write, and must end in .html")
    cases = []
    for sample in progress(samples, "Inspecting", delay_s=2):
        try:
            cases.append(judge(sample, inspector))
        except InputError as error:
            click.echo(f"Error: {error}", err=True)
    defective = sum(case.sample.defective for case in cases)
    figures = {"Good images": str(len(cases) - defective), "Defective images": str(defective)}
    if unreadable := len(samples) - len(cases):
        figures["Unreadable, not counted"] = str(unreadable)
    figures |= {name: "-" if value is None else f"{value:.3f}" for name, value in measures(cases).items()}
    click.echo("\n".join(f"{name:<24}{figure:>6}" for name, figure in figures.items()))
    write_page(out, inspector, figures, cases)
    click.echo(f"Wrote {click.format_filename(out)}")
    if unreadable:
        raise SystemExit(1)
