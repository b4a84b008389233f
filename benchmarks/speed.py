"""`edge-inspector bench` on one thread and on two, for each detector that a bundle has.

python -m benchmarks.speed BUNDLE IMAGE_DIR [BUNDLE IMAGE_DIR ...]
"""

import json
import sys
from pathlib import Path

from benchmarks.speed_tools import run
from edge_inspector.detection.bundle import load_bundle


def bench(bundle, folder, detector, threads):
    options = ("--json", "--seconds", 2, "--detector", detector, "--threads", threads)
    return json.loads(run("edge_inspector", "bench", bundle, folder, *options).output.splitlines()[-1])


def main(*paths):
    print("| Pictures | Detector | MP/s on one thread | On two | One frame alone on two, ms |\n|---|---|---|---|---|")
    for bundle, folder in zip(paths[::2], paths[1::2], strict=True):
        for detector in load_bundle(bundle).detectors:
            one, two = (bench(bundle, folder, detector, threads) for threads in (1, 2))
            speeds = f"{one['megapixels_per_second']:.1f} | {two['megapixels_per_second']:.1f}"
            print(f"| {folder} | `{detector}` | {speeds} | {two['latency_ms']:.1f} |", flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
