"""Memory, threads and open files over 100,000 frames, with defects, new rolls, reversals and camera failures.

python -m benchmarks.line_soak BUNDLE
"""

import os
import threading
from collections import Counter
from pathlib import Path

import click

from benchmarks.line_rig import benchmark_line, bundle_argument
from edge_inspector.simulation.defects import plant

RIG = {
    "camera": {"width_px": 256, "height_px": 256, "frames_per_s": 45},
    "cloth": {"width_mm": 32, "top_speed_m_per_min": 12},
    "travel": {"mm_per_count": 2},
    "records": {"snapshots_mb": 5, "most_candidates": 1000},
}


def weave_ten_metres(hil):
    start_mm = hil.rig.loom.position_mm
    hil.rig.cloth.defects[:] = [plant("hole", start_mm + 500 * number, 16) for number in range(1, 18)]
    hil.run_to(start_mm + 5000)
    hil.run_mm(-100)
    hil.run_to(start_mm + 9300)
    hil.press("acknowledge")
    hil.rig.sensors[0].failure = "dead"
    hil.halt(3)
    hil.rig.sensors[0].failure = None
    hil.run_until(lambda: "camera" not in hil.faults)
    hil.run_to(start_mm + 10_000)


@click.command()
@bundle_argument
@click.option("--frames", default=100_000)
def main(bundle, frames):
    print("frames  metres  defects  faults  memory MB  threads  open files  records MB")
    with benchmark_line(bundle, **RIG) as hil:
        for tenth in range(1, 11):
            while hil.status.counters.frames_captured < frames * tenth / 10:
                weave_ten_metres(hil)
            hil.line.new_roll()
            counters = hil.status.counters
            memory_mb = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
            records_mb = sum(path.stat().st_size for path in hil.settings.records.folder.glob("records.*")) / 1e6
            print(
                f"{counters.frames_captured:6}{hil.status.travelled_mm / 1000:8.0f}{counters.defects:9}"
                f"{counters.faults:8}{memory_mb:11.1f}{threading.active_count():9}"
                f"{len(os.listdir('/proc/self/fd')):12}{records_mb:12.1f}",
                flush=True,
            )
        print(f"{counters.frames_inspected} inspected; faults: {Counter(row['kind'] for row in hil.rows('faults'))}")


if __name__ == "__main__":
    main()
