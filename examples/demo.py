"""`make demo`: the whole product on simulated cloth, through the commands that users type."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click

from edge_inspector.imaging.images import write_image
from edge_inspector.simulation.defects import DRAWN_KINDS, plant
from edge_inspector.simulation.stills import still_frame

_CONFIG = "config/simulator.yaml"
_FOLDER = Path("demo")


def _call(command: str) -> None:
    click.secho(f"\n$ {command}", bold=True)
    program, *arguments = shlex.split(command)
    subprocess.run([Path(sys.executable).with_name(program), *arguments], check=True)


def _write_trial_cloth(fabric: Path) -> None:
    """Good frames and defective ones with their masks, in the layout that `evaluate` reads."""
    for seed, kind in enumerate((*DRAWN_KINDS, *[None] * 4), 1):
        frame, truth = still_frame("twill", (768, 576), seed, [plant(kind, 36, 48)] if kind else [])
        name = kind or "good"
        pictures = {fabric / "test" / name / f"{seed}.png": frame}
        if kind:
            pictures[fabric / "ground_truth" / name / f"{seed}_mask.png"] = truth
        for path, picture in pictures.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_image(path, picture)


def main() -> None:
    for made in ("good", "cloth", "inspected", "records", "console-records"):  # by an earlier demo
        shutil.rmtree(_FOLDER / made, ignore_errors=True)
    _write_trial_cloth(_FOLDER / "cloth")
    run = f"edge-inspector run --config {_CONFIG} --bundle demo/twill.bundle --records demo/records"
    _call(f"edge-inspector record --config {_CONFIG} --out demo/good")
    _call("edge-inspector teach demo/good --out demo/twill.bundle")
    _call("edge-inspector inspect demo/twill.bundle demo/cloth/test --out demo/inspected --overlays")
    _call("model-tools evaluate demo/twill.bundle demo/cloth --out demo/evaluation.html")
    _call(f"{run} --metres 3 --fast")
    click.echo(
        "\nPictures to look at: demo/inspected/overlays/ and demo/evaluation.html\n"
        "For the console, start the simulated loom and open http://127.0.0.1:8080/\n"
        "  .venv/bin/edge-inspector run --config examples/demo.yaml"
    )


if __name__ == "__main__":
    main()
