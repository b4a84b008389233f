"""Where a frame's time goes, by the module of `detection` that is running or has called a library.

python -m benchmarks.speed_stages BUNDLE IMAGE_DIR
"""

import sys
import time
from collections import Counter
from pathlib import Path

import click

from benchmarks.speed_tools import folder_type
from edge_inspector.detection.bundle import load_bundle
from edge_inspector.detection.inspector import Inspector
from edge_inspector.imaging.images import find_images, read_image


def seconds_by_module(work):
    spent, stack, since_s = Counter(), [None], time.perf_counter()

    def switch(frame, event, _):
        nonlocal since_s
        package, _, module = frame.f_globals.get("__name__", "").rpartition(".")
        if event in ("call", "return") and package == "edge_inspector.detection":
            spent[stack[-1]] += time.perf_counter() - since_s
            stack.append(module) if event == "call" else stack.pop()
            since_s = time.perf_counter()

    sys.setprofile(switch)
    work()
    sys.setprofile(None)
    del spent[None]
    return spent


@click.command()
@click.argument("bundle", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("image_dir", type=folder_type)
def main(bundle, image_dir):
    style, pictures = load_bundle(bundle), [read_image(path) for path in find_images([image_dir])[:20]]
    for detector in style.detectors:
        inspect = Inspector(style, detector, threads=1).inspect
        inspect(pictures[0])
        spent = seconds_by_module(lambda inspect=inspect: [inspect(picture) for picture in pictures * 2])
        total_s = spent.total()
        shares = ", ".join(f"{name} {s / total_s:.0%}" for name, s in spent.most_common() if s > 0.01 * total_s)
        print(f"{detector}, {500 * total_s / len(pictures):.1f} ms a frame: {shares}")


if __name__ == "__main__":
    main()
