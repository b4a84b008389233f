"""`edge-inspector bench` for each detector, frame size and thread count.

    python -m benchmarks.speed FABRICS BUNDLES

BUNDLES holds aitex-02.bundle and mill-greige.bundle, taught on those sets of FABRICS, and simulator.bundle.
"""

import json

import click

from benchmarks.speed_tools import folder_type, frames, run, work_option
from edge_inspector.detection.names import DETECTORS


@click.command()
@click.argument("fabrics", type=folder_type)
@click.argument("bundles", type=folder_type)
@work_option
@click.option("--seconds", default=1.5, help="For each cell.")
def main(fabrics, bundles, work, seconds):
    cloths = {
        "512 x 256, `aitex-02`": ("aitex-02", fabrics / "aitex-02/test"),
        "1456 x 1088, simulated": ("simulator", frames(work, (1456, 1088), 10, faulty_every=10)),
        "2448 x 1200, `mill-greige`": ("mill-greige", fabrics / "mill-greige/test"),
        "8000 x 2000, simulated": ("simulator", frames(work, (8000, 2000), 1, faulty_every=1)),
    }
    print("MP/s on one thread / on two")
    print(f"| Frame | {' | '.join(f'`{name}`' for name in DETECTORS)} |\n{'|---' * (len(DETECTORS) + 1)}|")
    for label, (style, folder) in cloths.items():
        cells = []
        for detector in DETECTORS:
            options = (bundles / f"{style}.bundle", folder, "--json", "--seconds", seconds, "--detector", detector)
            runs = [run("edge_inspector", "bench", *options, "--threads", threads) for threads in (1, 2)]
            one, two = (json.loads(result.output.splitlines()[-1])["megapixels_per_second"] for result in runs)
            cells.append(f"{one:.0f} / {two:.0f}")
        print(f"| {label} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
