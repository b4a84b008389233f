"""The time and peak memory of each command: on a usual input, on one ten times the size, and past the limits.

    python -m benchmarks.speed_commands BUNDLE [start] [pictures] [line] [limits]

BUNDLE is taught on the simulator's cloth. With no part named, all run.
"""

import os
import tempfile
import zipfile
from functools import partial
from pathlib import Path

import click
from PIL import Image

from benchmarks.console_pages import make_records
from benchmarks.line_rig import bundle_argument
from benchmarks.speed_tools import CONFIG, frames, run, typical_run, work_option

CAMERA = (1456, 1088)
CAP_BYTES = 1 << 30
edge_inspector = partial(run, "edge_inspector")


def start(bundle, work, out):
    """Each on so little that its start-up is most of the time."""
    make_records(out / "records", rolls=1, defects=100)
    line = "--config", CONFIG, "--bundle", bundle
    commands = {
        "--help": (),
        "example": ("simulator",),
        "plan": ("--width-mm", 1900, "--top-speed-m-per-min", 1, "--smallest-defect-mm", 0.5),
        "report": ("--config", CONFIG, "--records", out / "records"),
        "backup": (*line, "--records", out / "records", "--out", out / "box.zip"),
        "inspect": (bundle, frames(work, CAMERA, 1, defective_every=1), "--out", out / "results"),
        "run": (*line, "--records", out / "new", "--fast", "--metres", 0.01),
    }
    for name, arguments in commands.items():
        yield name, typical_run("edge_inspector", name, *arguments)


def pictures(bundle, work, out):
    for count in (100, 1000):
        fabric = out / f"fabric-{count}"
        (fabric / "test").mkdir(parents=True)
        for kind, every in (("good", 0), ("hole", 1)):
            made = frames(work, (768, 512), count // 2, 10, defective_every=every)
            os.symlink(made.absolute(), fabric / "test" / kind)
        sets = (fabric / "test" / kind for kind in ("good", "hole"))
        yield f"inspect, {count} frames", edge_inspector("inspect", bundle, *sets, "--out", out / "results")
        yield f"evaluate, {count} frames", run("model_tools", "evaluate", bundle, fabric, "--out", out / "page.html")


def line(bundle, work, out):
    for rolls, defects in ((100, 1000), (1000, 10_000)):
        box = out / str(rolls)
        make_records(box / "records", rolls, defects)
        line = "--config", CONFIG, "--bundle", bundle, "--records", box / "records"
        commands = {
            "report --list": ("report", "--records", box / "records", "--list"),
            "backup": ("backup", *line, "--out", box / "box.zip"),
            "restore": ("restore", box / "box.zip", "--config", box / "new/config.yaml", "--records", box / "new/kept"),
            "run, to its first frames": ("run", *line, "--fast", "--metres", 0.01),
        }
        for name, arguments in commands.items():
            yield f"{name}, {rolls} rolls, {defects} pictures", edge_inspector(*arguments)


def limits(bundle, work, out):
    Image.new("1", (40_000, 40_000)).save(out / "vast.png", compress_level=1)
    with (
        zipfile.ZipFile(out / "bomb.bundle", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("manifest.json", "w") as member,
    ):
        for _ in range(1500):
            member.write(bytes(1 << 20))
    (out / "deep.yaml").write_text("a: " + "[" * 60_000)
    cases = {
        "a picture of 1,600 megapixels": ("inspect", bundle, out / "vast.png", "--out", out / "results"),
        "a bundle that unpacks to 1.5 GiB": (
            "inspect",
            out / "bomb.bundle",
            out / "vast.png",
            "--out",
            out / "results",
        ),
        "a config nested 60,000 deep": ("run", "--config", out / "deep.yaml"),
    }
    for label, arguments in cases.items():
        refusal = edge_inspector(*arguments, cap_bytes=CAP_BYTES, status=1)
        yield f"{label}, under a cap of 1 GiB", f"{refusal}; {refusal.output.splitlines()[0].rpartition(': ')[2]}"


PARTS = {part.__name__: part for part in (start, pictures, line, limits)}


@click.command()
@bundle_argument
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@work_option
def main(bundle, parts, work):
    for name in parts or PARTS:
        with tempfile.TemporaryDirectory() as out:
            for label, figures in PARTS[name](bundle, work, Path(out)):
                print(f"{label}: {figures}", flush=True)


if __name__ == "__main__":
    main()
