"""The wheel holds everything that the programs read, also when it is built from the source archive."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def build(project, target, out):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", target, "-d", out], cwd=project, check=True)
    (built,) = out.iterdir()
    return built


def test_the_wheel_holds_every_file_of_both_packages_and_the_example_configs(tmp_path):
    shutil.unpack_archive(build(ROOT, "sdist", tmp_path / "sdist"), tmp_path / "source")
    (source,) = (tmp_path / "source").iterdir()
    wanted = {f"edge_inspector/settings/examples/{path.name}" for path in ROOT.glob("config/*.yaml")}
    for path in [*ROOT.glob("edge_inspector/**/*"), *ROOT.glob("model_tools/**/*")]:
        if path.is_file() and not {"__pycache__", "examples"} & set(path.relative_to(ROOT).parts):
            wanted.add(path.relative_to(ROOT).as_posix())
    for name, project in (("direct", ROOT), ("archived", source)):
        with zipfile.ZipFile(build(project, "wheel", tmp_path / name)) as wheel:
            assert sorted(file for file in wheel.namelist() if ".dist-info/" not in file) == sorted(wanted)
