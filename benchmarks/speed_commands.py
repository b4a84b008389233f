"""The time and peak memory of each command, on usual inputs, on large ones, and past the limits.

    python -m benchmarks.speed_commands BUNDLE [inspect] [evaluate] [line] [limits] [train]

BUNDLE is taught on the simulator's cloth. With no part named, all run.
"""

import json
import os
import tempfile
import zipfile
from pathlib import Path

import click
from PIL import Image

from benchmarks.console_pages import make_records
from benchmarks.speed_tools import frames, run, work_option
from edge_inspector.detection.names import DETECTORS

CAMERA = (1456, 1088)
CONFIG = Path(__file__).parents[1] / "config/simulator.yaml"
CAP_BYTES = 1 << 30


def inspect(bundle, work, out):
    def on(folder, *options):
        return run("edge_inspector", "inspect", bundle, folder, "--out", out, *options)

    for program in ("edge_inspector", "model_tools"):
        yield f"{program} --help", run(program, "--help")
    yield "inspect, one 1456 x 1088 frame", on(frames(work, CAMERA, 1, faulty_every=1))
    bitmaps = frames(work, CAMERA, 200, 20, ".bmp", faulty_every=10)
    for detector in DETECTORS:
        batch, bench = (
            on(bitmaps, "--detector", detector),
            run("edge_inspector", "bench", bundle, bitmaps, "--json", "--detector", detector),
        )
        speed = 200 * CAMERA[0] * CAMERA[1] / 1e6 / batch.seconds
        share = speed / json.loads(bench.output.splitlines()[-1])["megapixels_per_second"]
        yield f"inspect, 200 BMP files, {detector}", f"{batch}; {speed:.0f} MP/s with start-up, {share:.0%} of bench"
    for count in (1000, 10_000):
        yield f"inspect, {count} PNG files of 256 x 256", on(frames(work, (256, 256), count, 50, faulty_every=10))
    for size in ((8000, 2000), (8000, 6250)):
        for detector in DETECTORS[:2]:
            folder = frames(work, size, 1, faulty_every=1)
            yield f"inspect, one {size[0]} x {size[1]} frame, {detector}", on(folder, "--detector", detector)


def evaluate(bundle, work, out):
    for count in (100, 1000):
        fabric = out / f"fabric-{count}"
        (fabric / "test").mkdir(parents=True)
        for kind, faulty_every in (("good", 0), ("hole", 1)):
            os.symlink(
                frames(work, (768, 512), count // 2, 25, faulty_every=faulty_every).absolute(), fabric / "test" / kind
            )
        yield (
            f"evaluate, {count} frames of 768 x 512",
            run("model_tools", "evaluate", bundle, fabric, "--out", out / "page.html"),
        )


def line(bundle, work, out):
    for count in (40, 400):
        yield (
            f"record, {count} frames",
            run("edge_inspector", "record", "--config", CONFIG, "--out", out / str(count), "--frames", count),
        )
    make_records(out / "full", rolls=1000, defects=10_000)
    for name in ("empty", "full"):
        options = ("--config", CONFIG, "--bundle", bundle, "--records", out / name, "--fast", "--metres", 0.01)
        yield f"run, start to first frames to end, {name} records", run("edge_inspector", "run", *options)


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
        refusal = run("edge_inspector", *arguments, cap_bytes=CAP_BYTES, status=1)
        yield f"{label}, under a cap of 1 GiB", f"{refusal}; {refusal.output.splitlines()[0].rpartition(': ')[2]}"


def train(bundle, work, out):
    for count in (50, 500):
        folder = frames(work, CAMERA, count, suffix=".bmp")
        yield f"train, {count} frames of 1456 x 1088", run("model_tools", "train", folder, "--out", out / "new.bundle")


PARTS = {part.__name__: part for part in (inspect, evaluate, line, limits, train)}


@click.command()
@click.argument("bundle", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@work_option
def main(bundle, parts, work):
    for name in parts or PARTS:
        with tempfile.TemporaryDirectory() as out:
            for label, figures in PARTS[name](bundle, work, Path(out)):
                print(f"{label}: {figures}", flush=True)


if __name__ == "__main__":
    main()
