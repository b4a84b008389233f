"""`edge-inspector inspect`."""

import json
from collections import Counter
from pathlib import Path

import click

from edge_inspector.command_group import FiniteRange, detector_option, threads_option
from edge_inspector.errors import InputError

_OWN_FOLDERS = ("masks", "overlays", "maps")


@click.command("inspect")
@click.argument("bundle_path", metavar="BUNDLE", type=click.Path(path_type=Path))
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The folder for results.jsonl and masks.")
@detector_option
@threads_option
@click.option(
    "--false-alarms-per-100m2",
    "rate",
    type=FiniteRange(1e-6, 1e6),
    help="Put score 1 where good cloth raises this many alarms. The bundle must know its scale.",
)
@click.option("--overlays", is_flag=True, help="Save each picture with its defects outlined.")
@click.option("--maps", is_flag=True, help="Save the score map, and the maps behind it.")
def command(
    bundle_path: Path,
    paths: tuple[Path, ...],
    out: Path,
    detector: str | None,
    threads: int | None,
    rate: float | None,
    overlays: bool,
    maps: bool,
) -> None:
    """Inspect pictures, and folders of them. Exits with 0 if every one could be read, whatever the verdicts."""
    from edge_inspector.cli.batch import Batch
    from edge_inspector.detection.bundle import load_bundle
    from edge_inspector.detection.inspector import Inspector
    from edge_inspector.detection.sensitivity import recording_at
    from edge_inspector.files import write_atomically
    from edge_inspector.imaging.images import find_images
    from edge_inspector.progress import progress

    bundle = load_bundle(bundle_path)
    inspector = Inspector(bundle if rate is None else recording_at(bundle, detector, rate), detector, threads)
    if bundle.manifest.unfit:
        click.echo(
            f"Warning: style {bundle.style} is unfit, so a good verdict is not to be trusted: "
            f"{bundle.manifest.unfit.message}",
            err=True,
        )
    images = find_images(
        paths, skip=[out / folder for folder in _OWN_FOLDERS] if (out / "results.jsonl").exists() else []
    )
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: is a file, and --out names a folder")
    out.mkdir(parents=True, exist_ok=True)
    verdicts: Counter[str] = Counter()
    with write_atomically(out / "results.jsonl") as results:
        for row in progress(Batch(inspector, out, overlays, maps).rows(images), "Inspecting", len(images), delay_s=2):
            results.write(json.dumps(row).encode() + b"\n")
            verdicts["unreadable" if "error" in row else row["verdict"]] += 1
            if "error" in row:
                click.echo(f"Error: {row['error']}", err=True)
            elif row["defective"]:
                why = row["reason"] or f"score {row['score']:.2f}"
                click.echo(f"{click.format_filename(row['image'])}: {row['verdict']} ({why})")
    tally = ", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items()))
    click.echo(f"{tally}. Results are in {click.format_filename(out / 'results.jsonl')}")
    if verdicts["unreadable"]:
        raise SystemExit(1)
