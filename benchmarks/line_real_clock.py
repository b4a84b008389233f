"""A minute at 30 m/min on the real clock, with a 1456 x 1088 camera at 8 px/mm. Run it on a quiet machine.

    python -m benchmarks.line_real_clock BUNDLE

The simulated loom draws its frames and turns its encoder in the same process, which a real line does not pay for.
"""

import time

import click
import numpy as np

from benchmarks.line_rig import benchmark_line, bundle_argument, describe_marks
from edge_inspector.line.line import shorten_pauses
from edge_inspector.simulation.defects import scatter

SPEED_MM_PER_S = 500
RIG = {
    "camera": {"width_px": 1456, "height_px": 1088, "frames_per_s": 15},
    "cloth": {"width_mm": 182},
    "outputs": {"marker": {"distance_mm": 400}},
}


@click.command()
@bundle_argument
@click.option("--seconds", default=60)
@click.option("--detector")
def main(bundle, seconds, detector):
    length_mm = seconds * SPEED_MM_PER_S
    defects = scatter(300, 200, (length_mm - 800) // 200, [(0, 182)])
    detection = {"threads": None, "detector": detector}
    with benchmark_line(bundle, defects=defects, real_clock=True, detection=detection, **RIG) as hil:
        shorten_pauses()
        delays_s = set()

        def is_over():
            delays_s.add(hil.status.alarm_delay_s)
            return hil.rig.loom.position_mm > length_mm

        hil.rig.loom.drive(SPEED_MM_PER_S)
        cpu_s = time.process_time()
        hil.run_until(is_over, seconds + 10)
        cpu_s = time.process_time() - cpu_s
        hil.stop()
        counters, delays_ms = hil.status.counters, [1000 * delay_s for delay_s in delays_s if delay_s]
        print(f"{len(hil.gaps())} gaps in coverage, {counters.faults} faults, {counters.frames_dropped} frames dropped")
        each_ms, name = 1000 * counters.inspection_s / counters.frames_inspected, hil.status.style.detector
        print(f"{counters.frames_inspected} of {counters.frames_captured} frames inspected, {each_ms:.0f} ms each")
        print(f"{name}; {cpu_s / seconds:.2f} cores in all")
        median, worst = np.percentile(delays_ms, (50, 99))
        print(f"exposure to alarm, {len(delays_ms)} alarms: median {median:.0f} ms, 99th percentile {worst:.0f} ms")
        print(describe_marks(hil))


if __name__ == "__main__":
    main()
