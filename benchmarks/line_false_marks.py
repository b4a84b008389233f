"""False marks on good simulated cloth that never repeats, and the false alarms that the bundle promises for it.

python -m benchmarks.line_false_marks BUNDLE
"""

import click

from benchmarks.line_rig import benchmark_line, bundle_argument
from edge_inspector.detection.bundle import load_bundle
from edge_inspector.detection.inspector import Inspector


@click.command()
@bundle_argument
@click.option("--metres", default=100)
@click.option("--detector")
@click.option("--seed", default=7, help="Of the cloth. Not the one that the bundle was taught on.")
def main(bundle, metres, detector, seed):
    with benchmark_line(bundle, detection={"detector": detector}, simulation={"seed": seed}) as hil:
        hil.run_to(1000 * metres + 350, 500)
        hil.stop()
        style, (roll,) = hil.status.style, hil.rows("rolls")
        print(
            f"{style.detector}: {len(hil.rig.marks_mm)} false marks in {metres} m, marking from {style.mark_level:.2f}"
        )
        print(f"{len(hil.gaps())} gaps in coverage, {len(hil.rows('faults'))} faults")
        scores = [row["score"] for table in ("defects", "candidates") for row in hil.rows(table)]
    area_m2 = roll["length_mm"] * roll["width_mm"] / 1e6
    megapixels = area_m2 / hil.settings.cameras[0].mm_per_px ** 2
    inspector = Inspector(load_bundle(bundle), detector, 1)
    print(f"in {area_m2:.1f} m2, {megapixels:.0f} megapixels; highest score {max(scores, default=0):.2f}")
    for level in sorted({0.8, 0.9, 1.0, 1.1, 1.2, 1.4, round(style.mark_level, 2)}):
        promised = inspector.false_alarms_per_megapixel(level) * megapixels
        print(f"above {level:.2f}: promised {promised:.2f}, measured {sum(score > level for score in scores)}")


if __name__ == "__main__":
    main()
