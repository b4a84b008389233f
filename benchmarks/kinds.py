"""The confusion between kinds, and the gain from corrections: python -m benchmarks.kinds RESULTS...

Each RESULTS holds a folder for each fabric, with the `results.jsonl` of `inspect` on that fabric's test pictures.
The highest defect of each flagged picture is named, if it touches the truth or the fabric has no masks.
"""

import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from edge_inspector.detection.results import Box
from edge_inspector.imaging.images import read_image
from edge_inspector.naming.kinds import KINDS, Features, Namer
from model_tools.evaluation.layout import read_mask

FOLDERS = {
    "hole": ("hole", "torn"),
    "stain": ("stain", "oil", "size_spot"),
    "end": ("broken_end", "missing_warp"),
    "pick": ("broken_pick", "missing_weft", "double_weft", "weft_crack", "thin_bar", "thick_bar"),
    "knot": ("fuzzy_ball", "nep", "knots", "warp_ball"),
    "seam": ("seam",),
}
TRUTHS = {folder: kind for kind, folders in FOLDERS.items() for folder in folders}
CORRECTIONS_A_KIND = 5


def defects_in(results: Path) -> list[tuple[Features, str]]:
    defects = []
    for row in map(json.loads, results.read_text().splitlines()):
        path = Path(row["image"])
        if path.parent.name not in TRUTHS or not row["defects"]:
            continue
        box = Box(*(row["defects"][0][side] for side in Box._fields))
        mask = path.parents[2] / "ground_truth" / path.parent.name / f"{path.stem}_mask.png"
        near = np.s_[max(box.y - 8, 0) : box.y + box.height + 8, max(box.x - 8, 0) : box.x + box.width + 8]
        if not mask.exists() or read_mask(mask)[near].any():
            name = Namer().name(read_image(path), box, "y", Box(**row["cloth"]))
            defects.append((name.features, TRUTHS[path.parent.name]))
    return defects


def after_corrections(defects: list[tuple[Features, str]], number: int) -> str:
    """The kind of one defect, once a weaver has seen the style's others and put right five of each kind at most."""
    corrections: list[tuple[Features, str]] = []
    namer = Namer()
    for other in np.random.default_rng(number).permutation(len(defects)):
        features, truth = defects[other]
        has_room = sum(kind == truth for _, kind in corrections) < CORRECTIONS_A_KIND
        if other != number and has_room and namer.kind_of(features) != truth:
            corrections.append(defects[other])
            namer = Namer(corrections)
    return namer.kind_of(defects[number][0])


def report(folder: Path) -> None:
    before: Counter[tuple[str, str]] = Counter()
    after: Counter[tuple[str, str]] = Counter()
    for results in sorted(folder.glob("*/results.jsonl")):
        defects = defects_in(results)
        names = [(truth, Namer().kind_of(features)) for features, truth in defects]
        print(f"{results.parent.name:18}{sum(truth == kind for truth, kind in names):4} of {len(names)} right")
        before.update(names)
        after.update((truth, after_corrections(defects, number)) for number, (_, truth) in enumerate(defects))
    print("\n| Truth |", " | ".join(KINDS), "| Right | With corrections |")
    shares = []
    for truth in FOLDERS:
        if total := sum(before[truth, kind] for kind in KINDS):
            shares.append([counts[truth, truth] / total for counts in (before, after)])
            cells = [*(before[truth, kind] or "" for kind in KINDS), *(f"{share:.2f}" for share in shares[-1])]
            print(f"| {truth} |", " | ".join(map(str, cells)), "|")
    print("| Mean |" + " |" * len(KINDS), " | ".join(f"{share:.2f}" for share in np.mean(shares, axis=0)), "|\n")


if __name__ == "__main__":
    for given in sys.argv[1:] or sys.exit(__doc__):
        report(Path(given))
