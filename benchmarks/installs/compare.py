"""Whether a picture gets the same verdict and score in other environments as in this one, with each detector.

python -m benchmarks.installs.compare BUNDLE PICTURES... --python OTHER/bin/python
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from edge_inspector.detection.names import DETECTORS

PATH = click.Path(exists=True, path_type=Path)


def inspect(python: Path | str, detector: str, paths: list[Path]) -> list[dict]:
    """In an empty folder, so that the environment's own copy of the program runs."""
    with tempfile.TemporaryDirectory() as out:
        command = [python, "-m", "edge_inspector", "inspect", *paths, "--out", out, "--detector", detector]
        finished = subprocess.run([*command, "--threads", "1"], cwd=out, capture_output=True, text=True)
        if finished.returncode:
            raise click.ClickException(f"{python}, {detector}: status {finished.returncode}\n{finished.stderr}")
        return [json.loads(line) for line in Path(out, "results.jsonl").read_text().splitlines()]


@click.command()
@click.argument("bundle", type=PATH)
@click.argument("pictures", type=PATH, nargs=-1, required=True)
@click.option("--python", "pythons", type=PATH, multiple=True, required=True)
@click.option("--detector", "detectors", type=click.Choice(DETECTORS), multiple=True, default=DETECTORS)
def main(bundle: Path, pictures: tuple[Path, ...], pythons: tuple[Path, ...], detectors: tuple[str, ...]) -> None:
    paths = [path.absolute() for path in (bundle, *pictures)]
    for detector in detectors:
        here = inspect(sys.executable, detector, paths)
        print(f"{detector}: {len(here)} pictures, {sum(row['defective'] for row in here)} defective here")
        for python in pythons:
            pairs = list(zip(here, inspect(python.absolute(), detector, paths), strict=True))
            largest = max(abs(one["score"] - other["score"]) for one, other in pairs)
            changed = [(one, other) for one, other in pairs if one["verdict"] != other["verdict"]]
            print(f"  {python}: scores differ by at most {largest:.4f}; {len(changed)} verdicts differ", flush=True)
            for one, other in changed:
                print(f"    {one['image']}: {one['score']:.4f} here, {other['score']:.4f} there")


if __name__ == "__main__":
    main()
