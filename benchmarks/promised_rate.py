"""The false alarms that each bundle's fitted tail promises, against those on the good test frames.

usage: promised_rate.py SETS BUNDLES
"""

import sys
from pathlib import Path

import numpy as np

from edge_inspector.detection.bundle import load_bundle
from edge_inspector.detection.inspector import Inspector
from edge_inspector.imaging.images import find_images, read_image

RATES_PER_MEGAPIXEL = (1, 0.1, 0.01, 0.001)


def main(sets, bundles):
    totals = np.zeros((len(RATES_PER_MEGAPIXEL), 2))
    for good in sorted(Path(sets).glob("*/test/good")):
        name, frames = good.parents[1].name, [read_image(path) for path in find_images([good])]
        inspector = Inspector(load_bundle(Path(bundles, f"{name}.bundle")), threads=1)
        megapixels = sum(frame.size for frame in frames) / 1e6
        counts = [
            (rate * megapixels, sum(len(inspector.inspect(f, floor=inspector.score_at(rate)).regions) for f in frames))
            for rate in RATES_PER_MEGAPIXEL
        ]
        print(f"{name:<12}{megapixels:6.1f} MP ", *(f"{promised:8.2f} /{measured:3}" for promised, measured in counts))
        totals += counts
    for rate, (promised, measured) in zip(RATES_PER_MEGAPIXEL, totals, strict=True):
        print(f"at {rate} a megapixel: promised {promised:.2f}, measured {measured:.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
