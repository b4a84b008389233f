"""The time and memory of `record`, and of `run` from its start to its end after a few frames, small and large.

python -m benchmarks.line_commands BUNDLE
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from benchmarks.console_pages import make_records
from benchmarks.line_rig import bundle_argument

CONFIG = Path(__file__).parents[1] / "config/simulator.yaml"


def measure(label, *arguments):
    command, start_s = (
        [sys.executable, "-m", "edge_inspector", *map(str, arguments), "--config", CONFIG],
        time.monotonic(),
    )
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    print(f"{label}: {time.monotonic() - start_s:.2f} s, {usage.ru_maxrss / 1024:.0f} MiB", flush=True)


@click.command()
@bundle_argument
def main(bundle):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for frames in (40, 400):
            measure(f"record, {frames} frames", "record", "--out", folder / str(frames), "--frames", frames)
        make_records(folder / "full", rolls=1000, defects=10_000)
        for name in ("empty", "full"):
            options = ("--bundle", bundle, "--records", folder / name, "--fast", "--metres", 0.01)
            measure(f"run, {name} records", "run", *options)


if __name__ == "__main__":
    main()
