"""Time and peak memory of `teach`, and of `inspect` on one large frame, on simulated cloth. Leaves all in OUT.

usage: teaching.py OUT --prepare, which draws the frames; then teaching.py OUT
"""

import os
import subprocess
import sys
import time
from pathlib import Path

from edge_inspector.imaging.images import write_image
from edge_inspector.simulation.stills import still_frame

STYLES = {"twill": False, "print": True}  # whether in colour


def prepare(out):
    for style, colour in STYLES.items():
        (out / style).mkdir(parents=True)
        for seed in range(40):
            write_image(out / style / f"{seed}.png", still_frame(style, (1456, 1088), seed, colour=colour)[0])
        (out / style / "recording.json").write_text('{"mm_per_px": 0.125}')
        write_image(out / f"{style}-large.png", still_frame(style, (8192, 2000), 99, colour=colour)[0])
    (out / "twill-400").mkdir()
    for seed in range(400):
        write_image(out / "twill-400" / f"{seed}.bmp", still_frame("twill", (1456, 1088), seed)[0])


def timed(label, *arguments):
    start = time.perf_counter()
    command = subprocess.Popen(
        [sys.executable, "-m", "edge_inspector", *map(str, arguments)], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(command.pid, 0)
    print(f"{label}: {time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 1024:.0f} MB, status {status}", flush=True)


def main(out):
    for style in STYLES:
        bundle = out / f"{style}.bundle"
        timed(f"teach {style}", "teach", out / style, "--out", bundle)
        timed(
            f"inspect 8192 x 2000 of {style}", "inspect", bundle, out / f"{style}-large.png", "--out", out / "results"
        )
    timed("teach 400 frames", "teach", out / "twill-400", "--out", out / "twill-400.bundle")


if __name__ == "__main__":
    (prepare if "--prepare" in sys.argv else main)(Path(sys.argv[1]))
