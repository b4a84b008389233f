"""Teaches and inspects every fabric through the commands, and leaves results for the sets' own judge.

    accuracy.py SETS OUT [--train] [--half | --dirty] [--detectors A,B] [-- options for teaching]
    score.py SETS OUT/DETECTOR

SETS holds a folder a fabric, in the MVTec layout. The bundles stay in OUT.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import cv2
import numpy as np

from edge_inspector.detection.bundle import load_bundle
from edge_inspector.imaging.images import find_images, read_image, write_image


def call(package, *arguments):
    done = subprocess.run([sys.executable, "-m", package, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)


def halve(fabric, copy):
    for path in find_images([fabric / "train", fabric / "test"]):
        target = copy / path.relative_to(fabric)
        target.parent.mkdir(parents=True, exist_ok=True)
        half = cv2.resize(read_image(path), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        target.write_bytes(cv2.imencode(".png", half)[1].tobytes())  # lossless, under the name that the judge expects


def restore_mask_sizes(results):
    for path in results.glob("masks/*"):
        write_image(path, cv2.resize(read_image(path), None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST))


def soil(fabric, copy):
    """Adds a blank frame, and turned copies of teaching frames with a spot and a line drawn on them."""
    shutil.copytree(fabric / "train", copy / "train")
    (copy / "test").symlink_to(fabric.resolve() / "test")
    first, second = (cv2.flip(read_image(path), -1) for path in find_images([fabric / "train/good"])[:2])
    height, width = first.shape[:2]
    dirty = {
        "blank": np.full_like(first, first.mean()),
        "spot": cv2.circle(first, (width // 3, height // 2), 8, [first.mean() * 0.4] * 3, -1),
        "line": cv2.line(second, (width // 2, 0), (width // 2, height), [second.mean() * 0.5] * 3, 3),
    }
    for name, frame in dirty.items():
        write_image(copy / f"train/good/zz-{name}.png", frame)


@click.command(help=__doc__)
@click.argument("sets", type=Path)
@click.argument("out", type=Path)
@click.argument("train_options", nargs=-1)
@click.option("--train", is_flag=True, help="By `model-tools train`, and not `edge-inspector teach`.")
@click.option("--half", is_flag=True, help="At half resolution.")
@click.option("--dirty", is_flag=True, help="With three bad frames among the teaching ones.")
@click.option("--detectors", help="[default: all]")
@click.option("--only", default="", help="Fabrics with this in their name.")
def main(sets, out, train_options, train, half, dirty, detectors, only):
    for fabric in (test.parent for test in sorted(sets.glob(f"*{only}*/test".replace("**", "*")))):
        with tempfile.TemporaryDirectory() as scratch:
            source, path = Path(scratch) if half or dirty else fabric, out / f"{fabric.name}.bundle"
            if half or dirty:
                (halve if half else soil)(fabric, source)
            command = ("model_tools", "train") if train else ("edge_inspector", "teach")
            call(*command, source / "train/good", "--out", path, *train_options)
            bundle = load_bundle(path)
            for detector in detectors.split(",") if detectors else bundle.detectors:
                results = out / detector / fabric.name
                shutil.rmtree(results, ignore_errors=True)
                call("edge_inspector", "inspect", path, source / "test", "--out", results, "--detector", detector)
                if half:
                    restore_mask_sizes(results)
            print(fabric.name, "left out:", json.dumps(bundle.manifest.teaching.left_out), flush=True)


if __name__ == "__main__":
    main()
