"""`plan` gives rigs that see the whole cloth and that `check` accepts, and `check` refuses what cannot be built."""

import re
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_inspector.cli.main import main
from edge_inspector.errors import InputError
from edge_inspector.settings.limits import obstacles, seen_width_mm
from edge_inspector.settings.loading import load_settings, settings_from_text
from edge_inspector.settings.planning import Needs, plan_rigs

EXAMPLES = Path(__file__).parents[2] / "config"


def plan(*options, width=1900, speed=1, defect=0.5):
    needs = [f"--width-mm={width}", f"--top-speed-m-per-min={speed}", f"--smallest-defect-mm={defect}"]
    return CliRunner().invoke(main, ["plan", *needs, *map(str, options)])


@settings(deadline=None, max_examples=60, derandomize=True)
@given(st.floats(20, 6000), st.floats(0.01, 120), st.floats(0.05, 10), st.booleans())
def test_every_planned_rig_can_be_built_and_sees_the_whole_width(width_mm, speed, defect_mm, is_patterned):
    try:
        plans = plan_rigs(Needs(width_mm, speed, defect_mm, is_patterned))
    except InputError as error:
        assert "no rig with one board" in str(error)
        return
    for one in plans:
        rig = settings_from_text(one.config_text(), Path("plan.yaml"))
        assert seen_width_mm(rig) == pytest.approx(width_mm) and not list(obstacles(rig))
        assert all(camera.mm_per_px <= defect_mm / 4 for camera in rig.cameras) and len(one.describe()) == 9


def test_a_loom_gets_area_cameras_on_a_pi_and_a_frame_gets_a_line_scan(tmp_path):
    loom = plan("--out", tmp_path / "loom.yaml").output
    assert "Rig 1: 4 x 12-megapixel GigE Vision area camera, on one Raspberry Pi 5" in loom
    assert "lens       16 mm" in loom and "about 600 mm" in loom  # 16 x (1 + 0.125 / 0.00345)
    assert len(load_settings(tmp_path / "loom.yaml").cameras) == 4
    frame = plan(width=1800, speed=30).output
    assert (
        "Rig 1: 1 x 16k GigE Vision line-scan camera, on one x86 box with four cores" in frame
        and "driver: genicam" in frame
    )


def test_what_plan_suggests_instead_can_be_done():
    refusal = plan("--patterned", width=1800, speed=30).output
    speed, size_mm = re.search(r"run at about (\S+) m/min, or look for defects of (\S+) mm", refusal).groups()
    assert "colour: true" in plan("--patterned", width=1800, speed=speed).output
    assert "colour: true" in plan("--patterned", width=1800, speed=30, defect=size_mm).output


def test_plan_refuses_the_impossible_and_overwrites_nothing(tmp_path):
    assert "run at about" in plan(speed=300).output
    assert plan("--rig", 9).exit_code == 1
    (tmp_path / "mine.yaml").write_text("kept")
    assert plan("--out", tmp_path / "mine.yaml").exit_code == 1 and (tmp_path / "mine.yaml").read_text() == "kept"


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_example_can_be_built(path):
    rig = load_settings(path)
    assert not list(obstacles(rig))
    assert path.stem == "pi-loom" or seen_width_mm(rig) == rig.cloth.width_mm


def many(count, **keys):
    return lambda camera: [
        camera | {"name": f"c{index}", "number": index, "across_mm": 160 * index} | keys for index in range(count)
    ]


@pytest.mark.parametrize(
    ("example", "cameras", "changes", "reason"),
    [
        ("pi-loom", many(11), {}, "11 Pi cameras"),
        ("pi-loom", many(1, driver="gstreamer"), {}, "two different boards"),
        ("pi-loom", many(1), {"travel": {"mm_per_count": 0.01}}, "6,667 edges a second"),
        ("line-scan-frame", lambda one: [one | {"pixel_format": "Mono12"}], {}, "130 MB/s, and its cable carries 110"),
        (
            "line-scan-frame",
            lambda one: [one],
            {"gpio": {"driver": "gpiozero"}, "travel": {"source": "kernel_encoder", "device": "d"}},
            "Raspberry Pi 5 manages",
        ),
    ],
)
def test_check_refuses_a_rig_that_cannot_be_built(tmp_path, example, cameras, changes, reason):
    config = yaml.safe_load((EXAMPLES / f"{example}.yaml").read_text())
    config["cameras"] = cameras(config["cameras"][0])
    config |= {name: config[name] | keys for name, keys in changes.items()} | {"records": {}}
    (tmp_path / "line.yaml").write_text(yaml.safe_dump(config))
    result = CliRunner().invoke(main, ["check", "--simulate", "--config", tmp_path / "line.yaml"])
    assert result.exit_code == 1 and "cannot be built" in result.output and reason in result.output, result.output
