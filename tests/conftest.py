"""The bundle that the tests share, taught by the real command on simulated cloth."""

import fcntl
import hashlib
import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from edge_inspector.detection.bundle import load_bundle, save_bundle
from edge_inspector.imaging.images import write_image
from edge_inspector.simulation.stills import MM_PER_PX, still_frame
from edge_inspector.teaching.remembering import NETWORKS_FOLDER

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


def _teach(folder: Path, out: Path) -> None:
    for seed in range(24):
        write_image(folder / f"{seed:02}.png", still_frame("twill", (512, 512), 1000 + seed)[0])
    (folder / "recording.json").write_text(json.dumps({"mm_per_px": MM_PER_PX}))
    command = ["-m", "model_tools", "train", folder, "--out", out, "--style", "twill", "--effort", "0.3"]
    subprocess.run([sys.executable, *command], check=True)


@pytest.fixture(scope="session")
def bundle_path(request, tmp_path_factory):
    """Kept in pytest's cache until the teaching code or the cloth changes, unless --bundle names one."""
    if given := request.config.getoption("--bundle"):
        return Path(given)
    digest = hashlib.sha256(still_frame("twill", (128, 128), 0)[0].tobytes())
    for source in sorted(
        [
            *ROOT.glob("model_tools/**/*.py"),
            *ROOT.glob("edge_inspector/detection/*.py"),
            *ROOT.glob("edge_inspector/teaching/*.py"),
            *NETWORKS_FOLDER.iterdir(),
        ]
    ):
        digest.update(source.read_bytes())
    path = request.config.cache.mkdir("bundles") / f"{digest.hexdigest()[:16]}.bundle"
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # one of the tests' processes teaches it
        if not path.exists():
            _teach(tmp_path_factory.mktemp("good"), path)
    return path


@pytest.fixture(scope="session")
def bundle(bundle_path):
    return load_bundle(bundle_path)


@pytest.fixture(scope="session")
def other_bundle_path(bundle, tmp_path_factory):
    path = tmp_path_factory.mktemp("other") / "other.bundle"
    save_bundle(bundle.extended(style="other twill"), path)
    return path


def pytest_addoption(parser):
    parser.addoption("--bundle", help="a test bundle taught earlier, for environments without the train extra")
