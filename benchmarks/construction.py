"""Construction's accuracy, its false stretches and its cost.

python -m benchmarks.construction accuracy|sound|speed BUNDLE [--metres 500]   (a bundle of the simulated twill)
python -m benchmarks.construction real SETS...                                  (folders of fabrics)
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np

from edge_inspector.construction.taught import learn
from edge_inspector.construction.threads import measure_threads
from edge_inspector.detection.bundle import Bundle, load_bundle
from edge_inspector.detection.inspector import Inspector
from edge_inspector.imaging.images import find_images, read_image
from edge_inspector.simulation.changes import Change
from tests.construction.loom import Loom

STYLES = ("plain", "twill", "check", "tartan", "stripe", "print")
TRIALS = {
    "picks": ("picks_percent", (-25, -5, 0, 10, 25)),
    "ends": ("narrower_mm", (0, 3, 8)),
    "skew": ("skew_percent", (-8, 1, 5)),
    "bow": ("bow_percent", (-4, 1, 3)),
    "width": ("narrower_mm", (0, 2.3, 7)),
    "shade": ("shade_percent", (-40, -10, 0, 12)),
    "side_shade": ("side_shade_percent", (-12, 0, 6)),
}


def worst_error(bundle: Bundle, style: str, quantity: str) -> float:
    """Counts in percent of the truth; the rest in their own units."""
    errors, (name, amounts) = [], TRIALS[quantity]
    for seed, amount in enumerate(amounts):
        margin_mm = 8 if name == "narrower_mm" and style == "twill" else 0
        loom = Loom(bundle, style, [Change(-500, 9000, **{name: amount})], margin_mm=margin_mm, seed=seed)
        values = np.array(loom.run_to(1200).readings(quantity))
        if quantity == "picks":
            values = 100 * (values / (loom.weave.picks_per_cm * (1 + amount / 100)) - 1)
        elif quantity == "ends":
            values = 100 * (values / loom.weave.ends_per_cm * (1 - amount / loom.width_mm) - 1)
        elif quantity == "side_shade":
            values -= 100 * ((200 + amount) / (200 - amount) - 1)
        else:
            values -= loom.width_mm - amount if quantity == "width" else amount
        errors += abs(values).tolist()
    return max(errors, default=np.nan)


def accuracy(bundle: Bundle) -> None:
    print(f"{'':8}" + "".join(f"{quantity:>12}" for quantity in TRIALS))
    for style in STYLES:
        print(f"{style:8}" + "".join(f"{worst_error(bundle, style, quantity):12.2f}" for quantity in TRIALS))


def sound(bundle: Bundle, metres: float) -> None:
    for seed, style in enumerate(STYLES):
        loom = Loom(bundle, style, colour=seed > 2, margin_mm=8 * (style == "twill"), seed=seed)
        loom.run_to(1000 * metres / len(STYLES))
        print(f"{style:8}{loom.position_mm / 1000:6.0f} m  {[stretch.message for stretch in loom.stretches]}")


def speed(bundle: Bundle) -> None:
    inspector = Inspector(bundle, threads=1)
    for cloth_moves in ("up", "left"):
        loom, watching_s, detecting_s = Loom(bundle, cloth_moves=cloth_moves).run_to(2000), 0.0, 0.0
        for _ in range(200):
            image, found, edges = loom.frame()
            upright = image if cloth_moves == "up" else np.rot90(image).copy()
            start_s = time.thread_time()
            inspector.inspect(upright)
            middle_s = time.thread_time()
            loom.watch.see(loom.camera, image, found, edges, loom.position_mm)
            watching_s, detecting_s = watching_s + time.thread_time() - middle_s, detecting_s + middle_s - start_s
            loom.position_mm += 58
        share = watching_s / detecting_s
        print(f"cloth moves {cloth_moves}: {5 * watching_s:.2f} ms a frame, {share:.1%} of {5 * detecting_s:.1f} ms")


def real(folders: list[Path]) -> None:
    """Each good test frame against itself resampled: the share measured, and the median and 95th percentile error."""
    for good in [good for folder in folders for good in sorted(folder.glob("*/train/good"))]:
        taught = learn(map(read_image, find_images([good])))
        frames = [read_image(path) for path in find_images([good.parents[1] / "test/good"])]
        figures = []
        for axis, (name, yarn) in enumerate((("picks", taught.picks), ("ends", taught.ends))):
            errors = []
            for frame in frames if yarn else ():
                before = measure_threads(frame, taught.picks, taught.ends)[axis]
                for zoom in (0.9, 0.97, 1.05, 1.25):
                    size = list(frame.shape[:2])
                    size[axis] = round(size[axis] * zoom)
                    resampled = cv2.resize(frame, size[::-1], interpolation=cv2.INTER_LANCZOS4)
                    after = measure_threads(resampled, taught.picks, taught.ends)[axis]
                    errors.append(after * size[axis] / frame.shape[axis] / before - 1 if after and before else np.nan)
            spread = 100 * np.nanpercentile(np.abs(errors), [50, 95]) if errors else None
            told = "not measured" if spread is None else f"{np.isfinite(errors).mean():.0%}, {spread.round(2)}%"
            figures.append(f"{name} {told}")
        print(f"{good.parents[1].name:18}", "; ".join(figures))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("accuracy", "sound", "speed", "real"))
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--metres", type=float, default=500)
    given = parser.parse_args()
    cv2.setNumThreads(1)
    if given.what == "real":
        real(given.paths)
    elif given.what == "sound":
        sound(load_bundle(given.paths[0]), given.metres)
    else:
        {"accuracy": accuracy, "speed": speed}[given.what](load_bundle(given.paths[0]))
