"""What the line's benchmarks share."""

import statistics
import tempfile
from contextlib import contextmanager
from pathlib import Path

import click

from tests.hil.harness import merged, simulated_line

bundle_argument = click.argument("bundle", type=click.Path(exists=True, dir_okay=False, path_type=Path))
# config/simulator.yaml
SIMULATOR = {
    "camera": {"width_px": 768, "height_px": 576, "frames_per_s": 20},
    "cloth": {"width_mm": 96, "top_speed_m_per_min": 30},
    "outputs": {"marker": {"distance_mm": 300}},
}


@contextmanager
def benchmark_line(bundle, **changes):
    with (
        tempfile.TemporaryDirectory() as folder,
        simulated_line(Path(folder), bundle, **merged(SIMULATOR, changes)) as hil,
    ):
        yield hil


def describe_marks(hil):
    score = hil.score()
    errors_mm = list(score.errors_mm.values()) or [float("nan")]
    missed = ", ".join(sorted({defect.kind for defect in score.missed}))
    return (
        f"{len(score.errors_mm)} of {len(hil.rig.cloth.defects)} marked{f' (missed: {missed})' if missed else ''}, "
        f"{len(score.stray_mm)} stray; "
        f"error median {statistics.median(errors_mm):.1f} mm, largest {max(errors_mm):.1f} mm"
    )
