"""What the speed benchmarks share: timing some work or a command, and simulated frames to run it on."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import click

from edge_inspector.imaging.images import write_image
from edge_inspector.simulation.defects import plant
from edge_inspector.simulation.stills import MM_PER_PX, still_frame

work_option = click.option(
    "--work", type=click.Path(path_type=Path), default="build/speed", help="Keeps the generated frames between runs."
)
CONFIG = Path(__file__).parents[1] / "config/simulator.yaml"
# An installed program is compiled already, whatever this shell says.
_COMPILED = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": os.path.join(tempfile.gettempdir(), "compiled")}
# A child's peak memory starts at its parent's, so a bare interpreter stands in between.
_STOPWATCH = """
import os, resource, sys, time
cap = int(sys.argv[1])
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
start = time.monotonic()
_, status, usage = os.wait4(os.posix_spawn(sys.executable, [sys.executable, *sys.argv[2:]], os.environ), 0)
print(time.monotonic() - start, usage.ru_maxrss * 1024 / 1e6, os.waitstatus_to_exitcode(status))
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def run(program, *arguments, cap_bytes=-1, status=0):
    command = [sys.executable, "-S", "-c", _STOPWATCH, cap_bytes, "-m", program, *arguments]
    result = subprocess.run(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=os.environ | _COMPILED
    )
    output, _, figures = result.stdout.rstrip().rpartition("\n")
    seconds, megabytes, ended = map(float, figures.split())
    if ended != status:
        raise click.ClickException(f"{arguments} ended with {ended:g}: {output[-1000:]}")
    return Run(seconds, megabytes, output)


def timed(work, repeats=3, before=lambda: None):
    times_s = []
    for _ in range(repeats):
        before()
        started_s = time.perf_counter()
        work()
        times_s.append(time.perf_counter() - started_s)
    return f"median {statistics.median(times_s):.2f} s, slowest {max(times_s):.2f} s"


def typical_run(program, *arguments, repeats=3):
    """The median. The first run, which may have to compile the program, is not counted."""
    return statistics.median_low([run(program, *arguments) for _ in range(repeats + 1)][1:])


def frames(work, size, count, different=None, suffix=".png", defective_every=0):
    """A folder of simulated twill. Past `different` frames, they are links to the earlier ones."""
    folder = work / f"{size[0]}x{size[1]}-{count}-{defective_every}{suffix.replace('.', '-')}"
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        path = folder / f"{number:05}{suffix}"
        if path.exists():
            continue
        if different and number >= different:
            os.link(folder / f"{number % different:05}{suffix}", path)
        else:
            is_defective = defective_every and number % defective_every == 0
            defects = [plant("hole", size[1] * MM_PER_PX / 2, size[0] * MM_PER_PX / 2)] if is_defective else []
            write_image(path, still_frame("twill", size, 5000 + number, defects)[0])
    return folder
