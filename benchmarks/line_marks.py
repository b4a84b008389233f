"""The marks' error with and without an encoder, through stops and reversals; then the faintest 2 mm defects marked.

python -m benchmarks.line_marks BUNDLE
"""

import click

from benchmarks.line_rig import benchmark_line, bundle_argument, describe_marks
from edge_inspector.simulation.defects import plant, scatter

FRAMES_PER_S = {0.3: 1, 5: 8, 30: 20}  # by m/min


def measure_errors(bundle, m_per_min, source):
    speed = m_per_min * 1000 / 60
    rig = {
        "camera": {"frames_per_s": FRAMES_PER_S[m_per_min]},
        "cloth": {"top_speed_m_per_min": m_per_min},
        "travel": {"source": source},
    }
    with benchmark_line(bundle, defects=scatter(150, 130, 24, [(0, 96)]), **rig) as hil:
        for stop_mm in (700, 1500, 2300, 3100):
            hil.run_to(stop_mm, speed)
            hil.halt(2)
            hil.run_mm(-100, speed)
            hil.halt(2)
        hil.run_to(3650, speed)
        hil.stop()
        return f"{m_per_min} m/min, {source}: {describe_marks(hil)}; {len(hil.gaps())} gaps"


def measure_faint(bundle, kind, contrast):
    defects = [plant(kind, 100 + 70 * n, 10 + 8 * n, width_mm=2, length_mm=2, contrast=contrast) for n in range(10)]
    with benchmark_line(bundle, defects=defects) as hil:
        hil.run_to(1100, 500)
        rows = hil.rows("defects")
        recorded = sum(any(row["start_mm"] - 5 < one.along_mm < row["end_mm"] + 5 for row in rows) for one in defects)
        return f"2 mm {kind}, contrast {contrast}: {recorded} of 10 recorded, {len(hil.score().errors_mm)} marked"


@click.command()
@bundle_argument
def main(bundle):
    for source in ("encoder", "image"):
        for m_per_min in FRAMES_PER_S:
            print(measure_errors(bundle, m_per_min, source), flush=True)
    for kind in ("stain", "knot"):
        for contrast in (0.1, 0.15, 0.2, 0.3, 0.5):
            print(measure_faint(bundle, kind, contrast), flush=True)


if __name__ == "__main__":
    main()
