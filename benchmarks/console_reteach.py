"""Whether teaching again ends the alarms that were called false, all through the console's API.

    python -m benchmarks.console_reteach BUNDLE

BUNDLE is taught on the simulator's twill. The weaver calls each slub false, since this buyer takes slubs.
"""

import io
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import click

from edge_inspector.simulation.faults import PlantedFault, plant
from tests.console.client import Console
from tests.console.weaving import Weaving, served

RIG = {"camera": {"width_px": 512, "height_px": 512}, "cloth": {"width_mm": 64}}
GOOD_MM, SPACING_MM, EACH = 1400, 150, 4
KINDS = {"slubs called false": "slub", "other slubs": "slub", "holes": "hole", "stains": "stain"}
PLANTED = {
    name: [plant(kind, GOOD_MM + SPACING_MM * (EACH * group + index), 17 + 9 * index + group) for index in range(EACH)]
    for group, (name, kind) in enumerate(KINDS.items())
}
FAULTS = [fault for faults in PLANTED.values() for fault in faults]


def defects_at(fault: PlantedFault, defects: list[dict]) -> list[dict]:
    return [defect for defect in defects if abs(defect["start_mm"] - fault.along_mm) < SPACING_MM / 2]


def weave(loom: Weaving, console: Console, title: str) -> list[dict]:
    loom.weave_mm(FAULTS[-1].along_mm + 200)
    defects = console.ok("GET", "rolls/1/defects")["defects"]
    found = (
        f"{name} {sum(bool(defects_at(fault, defects)) for fault in faults)} of {EACH}"
        for name, faults in PLANTED.items()
    )
    print(f"{title}: {len(defects)} defects; {', '.join(found)}", flush=True)
    return defects


@click.command()
@click.argument("bundle", type=click.Path(exists=True, path_type=Path))
@click.option("--effort", default="1", help="For model-tools train.")
@click.option("--keep", type=click.Path(path_type=Path), help="Unpack the download here.")
def main(bundle: Path, effort: str, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as name:
        cloth, taught = keep or Path(name, "twill"), Path(name, "again.bundle")
        with Weaving(Path(name, "before"), bundle, FAULTS, **RIG) as loom, served(loom) as console:
            style = console.ok("GET", "status")["style"]["name"]
            console.ok("POST", "recording", {"style": style, "frames": 30})
            defects = weave(loom, console, "before")
            for fault in PLANTED["slubs called false"]:
                for defect in defects_at(fault, defects):
                    console.ok("PATCH", f"defects/{defect['id']}", {"called_false": True})
            zipfile.ZipFile(io.BytesIO(console.ok("GET", f"teaching.zip?style={style}"))).extractall(cloth)
        train = [sys.executable, "-m", "model_tools", "train", cloth, "--out", taught, "--effort", effort]
        subprocess.run(train, check=True)
        with Weaving(Path(name, "after"), bundle, FAULTS, **RIG) as loom, served(loom) as console:
            console.ok("PUT", "style", {"id": console.ok("POST", "styles", taught.read_bytes())["id"]})
            weave(loom, console, "after")


if __name__ == "__main__":
    main()
