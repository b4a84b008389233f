"""How verdicts hold up in a real shed: changed light, frames that are wrong all over, edges and vast defects.

usage: shed.py SETS BUNDLES [DETECTOR]

SETS holds a folder a fabric, in the MVTec layout, and whole good strips under edges/. BUNDLES holds NAME.bundle.
"""

import sys
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from edge_inspector.detection.bundle import load_bundle
from edge_inspector.detection.inspector import Inspector
from edge_inspector.imaging.images import find_images, read_image


def lit(frame, gain):
    return np.clip(frame * gain, 0, 255).round().astype(np.uint8)


def vast_stain(frame):
    """A quarter darker, over three quarters of the frame."""
    gain = np.ones(frame.shape, np.float32)
    gain[len(frame) // 8 :, frame.shape[1] // 7 :] = 0.75
    return lit(frame, gain)


LIGHTS = {
    "gain 0.7": lambda frame: lit(frame, 0.7),
    "gain 1.3": lambda frame: lit(frame, 1.3),
    "ramp 0.8 to 1.2": lambda frame: lit(
        frame, np.linspace(0.8, 1.2, frame.shape[1]).reshape(-1, *[1] * (frame.ndim - 2))
    ),
}
SPOILT = {
    "black": np.zeros_like,
    "white": lambda frame: np.full_like(frame, 255),
    "blur 2 px": lambda frame: cv2.GaussianBlur(frame, (0, 0), 2),
    "blur 5 px": lambda frame: cv2.GaussianBlur(frame, (0, 0), 5),
    "vast stain": vast_stain,
}


def outcomes(inspector, frames):
    return Counter(found.reason or found.verdict for found in map(inspector.inspect, frames))


def edge_outcomes(inspector, strips):
    for strip in strips:
        found = inspector.inspect(strip)
        yield "edges: good strip", found.reason or found.verdict
        if found.cloth.x:  # the inspected part starts 96 px inside the edge
            place = (found.cloth.x + 54, len(strip) // 2)
            marked = inspector.inspect(cv2.circle(strip.copy(), place, 5, int(strip[place[::-1]]) // 3, -1))
            yield "edges: spot 150 px inside", "found" if marked.mask()[place[::-1]] else "missed"


def main(sets, bundles, detector=None):
    fabrics = [test.parent for test in sorted(Path(sets).glob("*/test"))]
    good = {fabric: [read_image(path) for path in find_images([fabric / "test/good"])] for fabric in fabrics}
    totals = {}
    for fabric in fabrics:
        inspector, rows = Inspector(load_bundle(Path(bundles, f"{fabric.name}.bundle")), detector), {}
        frames = [read_image(path) for path in find_images([fabric / "test"])]
        before = [inspector.inspect(frame).verdict for frame in frames]
        for name, change in LIGHTS.items():
            after = [inspector.inspect(change(frame)).verdict for frame in frames]
            rows[name] = Counter("same" if a == b else f"{b} to {a}" for b, a in zip(before, after, strict=True))
        rows |= {name: outcomes(inspector, map(change, good[fabric][:10])) for name, change in SPOILT.items()}
        brightness = inspector.bundle.manifest.look.brightness
        others = [frame for other in fabrics if other != fabric for frame in good[other][:10]]
        rows["another style, as bright"] = outcomes(inspector, (lit(f, brightness / f.mean()) for f in others))
        strips = [read_image(path) for path in sorted(Path(sets, "edges").rglob("*.png")) if fabric.name in str(path)]
        for name, outcome in edge_outcomes(inspector, strips):
            rows.setdefault(name, Counter())[outcome] += 1
        print(fabric.name, {name: dict(counts) for name, counts in rows.items()}, file=sys.stderr)
        for name, counts in rows.items():
            totals[name] = totals.get(name, Counter()) + counts
    for name, counts in totals.items():
        print(f"{name:<28}", ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))


if __name__ == "__main__":
    main(*sys.argv[1:])
