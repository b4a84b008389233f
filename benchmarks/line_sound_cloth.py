"""What the line makes of a long sound roll, under beat-up and wheel slip.

python -m benchmarks.line_sound_cloth BUNDLE
"""

from collections import Counter

import click

from benchmarks.line_rig import benchmark_line, bundle_argument
from edge_inspector.roll.kinds import CONSTRUCTION_KINDS
from tests.hil.test_verdicts import shake

# A narrow view keeps 500 m to a few minutes.
RIG = {"camera": {"width_px": 320, "frames_per_s": 12}, "cloth": {"width_mm": 40}}


@click.command()
@bundle_argument
@click.option("--metres", default=500)
@click.option("--slip", default=0.03, help="The largest share of travel that the wheel loses.")
def main(bundle, metres, slip):
    with benchmark_line(bundle, **RIG, simulation={"seed": 7, "encoder_slip": slip}) as hil:
        shake(hil, 1.0)
        hil.run_to(1000 * metres, 420)
        hil.stop()
        graded, readings = hil.graded(), Counter(row["quantity"] for row in hil.rows("readings"))
        defects = Counter(defect.kind for defect in (*graded.counted, *graded.doubtful))
        print(f"{hil.verdict()}; {len(hil.gaps())} gaps; faults {Counter(row['kind'] for row in hil.rows('faults'))}")
        print(f"{len(graded.counted)} graded and {len(graded.doubtful)} doubtful defects: {dict(defects)}")
        print(f"{sum(defects[kind] for kind in CONSTRUCTION_KINDS)} of construction, in readings {dict(readings)}")
        print(f"{len(graded.repeats)} repeats")


if __name__ == "__main__":
    main()
