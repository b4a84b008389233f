"""The false marks that a bundle's tail promises, against those on long stretches of good simulated cloth.

usage: promised_rate.py [SQUARE_METRES_A_BUNDLE [MM_PER_PX]] [--whole-view STYLE]

Teaching sees a smaller view than inspection does, unless --whole-view picks one style to teach from whole frames.
"""

import tempfile
from pathlib import Path

import click
import numpy as np

from edge_inspector.detection.inspector import Inspector
from edge_inspector.imaging.images import write_image
from edge_inspector.simulation.stills import still_frame
from edge_inspector.teaching.options import Options
from edge_inspector.teaching.teach import teach

RATES_PER_100_M2 = (100, 10, 1)
BUNDLES = (("twill", 3), ("plain", 4), ("check", 5), ("twill", 6), ("plain", 7), ("stripe", 8))
SIZE = (1456, 1088)


def measure(style, seed, area_m2, mm_per_px, teaching_size):
    """Promised and measured regions at each rate. Every frame is another piece of cloth."""

    def frame(index, size=SIZE):
        return still_frame(style, size, seed * 100_000 + index, mm_per_px=mm_per_px)[0]

    with tempfile.TemporaryDirectory() as folder:
        for index in range(40):
            write_image(Path(folder, f"{index}.bmp"), frame(index, teaching_size))
        inspector = Inspector(teach(Path(folder), Options(mm_per_px=mm_per_px)).bundle)
    levels, frame_m2 = (
        np.array([inspector.mark_level(rate) for rate in RATES_PER_100_M2]),
        np.prod(SIZE) * mm_per_px**2 / 1e6,
    )

    def counts(index):
        return sum(region.score > levels for region in inspector.inspect(frame(100 + index), levels[0]).regions)

    frames = int(np.ceil(area_m2 / frame_m2))
    measured = sum(inspector.each(counts, range(frames), np.prod(SIZE)), np.zeros(len(levels)))
    return np.array([np.array(RATES_PER_100_M2) * frames * frame_m2 / 100, measured])


def show(name, counts):
    print(f"{name:<12}", *(f"{promised:8.1f} /{measured:4.0f}" for promised, measured in counts.T), flush=True)


@click.command(help=__doc__)
@click.argument("area_m2", default=50.0)
@click.argument("mm_per_px", default=0.25)
@click.option("--whole-view")
def main(area_m2, mm_per_px, whole_view):
    print("promised / measured at", *RATES_PER_100_M2, "in 100 m2")
    total = np.zeros((2, len(RATES_PER_100_M2)))
    for style, seed in BUNDLES:
        if whole_view not in (None, style):
            continue
        show(f"{style} {seed}", counts := measure(style, seed, area_m2, mm_per_px, SIZE if whole_view else (768, 576)))
        total += counts
    show("all", total)


if __name__ == "__main__":
    main()
