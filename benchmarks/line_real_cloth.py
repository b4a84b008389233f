"""Photographs as the cloth: defects marked, missed and falsely marked.

    python -m benchmarks.line_real_cloth FABRICS BUNDLES

FABRICS holds sets in the MVTec layout, and BUNDLES a NAME.bundle for each, taught on its train/good. The test
photographs are laid end to end, a good one after each defective one, at a nominal 0.25 mm a pixel. A mark counts for a
defect if it lands within 5 mm of the rows of its mask, or of its photograph where there is no mask. Photographs do not
continue each other, so false marks for a defect on a join are counted apart.
"""

from itertools import chain, cycle
from pathlib import Path

import click
import numpy as np

from benchmarks.line_rig import benchmark_line
from edge_inspector.imaging.images import find_images, read_image
from edge_inspector.simulation.photographs import JOIN_ROWS, Photographs

MM_PER_PX = 0.25
NEAR_MM = 5


def defect_span_mm(path, top_px, rows):
    mask_path = path.parents[2] / "ground_truth" / path.parent.name / f"{path.stem}_mask.png"
    marked = np.flatnonzero(read_image(mask_path).reshape(rows, -1).any(axis=1)) if mask_path.exists() else (0, rows)
    return (top_px + marked[0]) * MM_PER_PX - NEAR_MM, (top_px + marked[-1]) * MM_PER_PX + NEAR_MM


def measure(fabric, bundle, mark_level):
    good = find_images([fabric / "test/good"])
    bad = [path for path in find_images([fabric / "test"]) if path not in good]
    paths = [good[-1], *chain(*zip(bad, cycle(good))), *good[len(bad) :]]
    rows, columns = read_image(paths[0]).shape[:2]
    cloth = Photographs(paths, columns, MM_PER_PX)
    end_mm, view_mm = cloth.tops_px[-1] * MM_PER_PX, rows * MM_PER_PX
    rig = {
        "camera": {
            "width_px": columns,
            "height_px": rows,
            "mm_per_px": MM_PER_PX,
            "frames_per_s": round(400 / view_mm) + 1,
        },
        "cloth": {"width_mm": columns * MM_PER_PX, "top_speed_m_per_min": 6},
        "detection": {"mark_level": mark_level},
        "outputs": {"marker": {"distance_mm": 100 + 2 * view_mm}},
        "simulation": {"photographs": fabric},
    }
    with benchmark_line(bundle, source=cloth, **rig) as hil:
        hil.run_to(end_mm + 100 + 2 * view_mm, 100)
        hil.stop()
        marks_mm, level = [mm for mm in hil.rig.marks_mm if mm < end_mm], hil.status.style.mark_level
        defects = hil.rows("defects", "mark = 'marked'")
        unseen = sum(
            max(min(gap.end_mm, end_mm) - gap.start_mm, 0) * (gap.right_mm - gap.left_mm) for gap in hil.gaps()
        ) / (end_mm * columns * MM_PER_PX)
    spans = [defect_span_mm(path, top, rows) for path, top in zip(paths, cloth.tops_px, strict=False) if path in bad]
    marked = sum(any(start <= mm <= end for mm in marks_mm) for start, end in spans)
    false_mm = [mm for mm in marks_mm if not any(start <= mm <= end for start, end in spans)]
    joins_mm = (np.array(cloth.tops_px) + JOIN_ROWS / 2) * MM_PER_PX
    reach_mm = JOIN_ROWS / 2 * MM_PER_PX
    joined = [
        row for row in defects if any((row["start_mm"] - reach_mm < joins_mm) & (joins_mm < row["end_mm"] + reach_mm))
    ]
    on_joins = sum(any(row["start_mm"] - NEAR_MM < mm < row["end_mm"] + NEAR_MM for row in joined) for mm in false_mm)
    return (
        f"{fabric.name}, marking from {level:.2f}: {marked} marked, {len(spans) - marked} missed; false marks "
        f"{len(false_mm) - on_joins}, and {on_joins} on {len(paths)} joins; "
        f"{end_mm / 1000:.1f} m, {unseen:.0%} not inspected"
    )


@click.command()
@click.argument("fabrics", type=click.Path(exists=True, path_type=Path))
@click.argument("bundles", type=click.Path(exists=True, path_type=Path))
def main(fabrics, bundles):
    for bundle in sorted(bundles.glob("*.bundle")):
        if (fabrics / bundle.stem).is_dir():
            for mark_level in (None, 1.0):
                print(measure(fabrics / bundle.stem, bundle, mark_level), flush=True)


if __name__ == "__main__":
    main()
