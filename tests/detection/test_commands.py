"""`inspect` and `bench`."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from edge_inspector.cli.main import main
from edge_inspector.imaging.images import read_image, write_image
from edge_inspector.simulation.defects import plant
from edge_inspector.simulation.stills import still_frame


def call(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def rows(out):
    return [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]


@pytest.fixture
def pictures(tmp_path):
    """Three pictures of one name: blank, good and holed."""
    good, holed = (still_frame("twill", (320, 256), 2, defects)[0] for defects in ([], [plant("hole", 16, 20)]))
    for folder, frame in {"blank": np.zeros_like(good), "good": good, "holed": holed}.items():
        (tmp_path / "cloth" / folder).mkdir(parents=True)
        write_image(tmp_path / "cloth" / folder / "1.png", frame)
    return tmp_path / "cloth"


def test_inspect_writes_a_row_and_a_mask_for_each_picture(bundle_path, pictures, tmp_path):
    assert call("inspect", bundle_path, pictures, "--out", tmp_path / "out").exit_code == 0
    blank, good, holed = rows(tmp_path / "out")
    assert (blank["verdict"], blank["reason"], blank["defective"]) == ("uninspectable", "too dark", True)
    assert (good["verdict"], good["defective"], good["mask"], good["defects"]) == ("good", False, None, [])
    assert holed["verdict"] == "defective" and holed["score"] == holed["defects"][0]["score"] > 1
    mask = read_image(tmp_path / "out" / holed["mask"])
    assert mask.shape == (256, 320) and mask[128, 160] and not mask[:64].any()
    assert blank["mask"] != holed["mask"]


@pytest.mark.parametrize("detector", ["segmenter", "fused"])
def test_many_pictures_give_the_same_rows_on_one_core_and_on_two(bundle_path, pictures, tmp_path, detector):
    paths = [pictures / "absent.png", *sorted(pictures.glob("*/1.png"))]
    for index in range(9):
        paths.append(shutil.copy(paths[1 + index % 3], pictures / f"{index}.png"))
    for threads in (1, 2):
        out = tmp_path / str(threads)
        done = call("inspect", bundle_path, *paths, "--out", out, "--threads", threads, "--detector", detector)
        assert done.exit_code == 1 and "4 defective, 4 good, 4 uninspectable, 1 unreadable" in done.output
    assert rows(tmp_path / "1") == rows(tmp_path / "2")
    assert all((out / row["mask"]).exists() for row in rows(out) if row["verdict"] == "defective")


def test_overlays_and_maps_are_saved_and_never_inspected_themselves(bundle_path, pictures):
    for _ in range(2):
        call("inspect", bundle_path, pictures, "--out", pictures, "--overlays", "--maps", "--detector", "fused")
    *_, holed = rows(pictures)
    assert len(rows(pictures)) == 3
    assert read_image(pictures / holed["overlay"]).shape == (256, 320, 3)
    assert set(holed["maps"]) == {"score", *(f"{name}-level{n}" for name in ("mscdae", "ncsr") for n in range(3))}


def test_an_unreadable_picture_does_not_stop_the_batch_and_is_never_good(bundle_path, pictures, tmp_path):
    (pictures / "a broken.png").write_bytes(b"\x89PNG")
    done = call("inspect", bundle_path, pictures, tmp_path / "absent.png", "--out", tmp_path / "out")
    broken, *others, absent = rows(tmp_path / "out")
    assert done.exit_code == 1 and "a broken.png: not a PNG" in done.output and "absent.png: No such" in done.output
    assert broken["verdict"] == absent["verdict"] == "uninspectable" and broken["defective"] and len(others) == 3


def test_bad_input_gets_one_line_that_names_it(bundle_path, pictures, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "cut.bundle").write_bytes(bundle_path.read_bytes()[:5000])
    for arguments, cause in [
        ((bundle_path, tmp_path / "empty", "--out", tmp_path / "out"), "empty: no pictures"),
        ((tmp_path / "cut.bundle", pictures, "--out", tmp_path / "out"), "cut.bundle: damaged, cut short"),
        ((tmp_path / "absent", pictures, "--out", tmp_path / "out"), "absent: No such file"),
        ((bundle_path, pictures, "--out", tmp_path / "cut.bundle/out"), "cut.bundle/out: Not a directory"),
    ]:
        done = subprocess.run(
            [sys.executable, "-m", "edge_inspector", "inspect", *arguments], capture_output=True, text=True
        )
        assert done.returncode == 1 and cause in done.stderr and done.stderr.count("\n") == 1


def test_ctrl_c_leaves_the_last_results_whole(bundle_path, pictures, tmp_path, monkeypatch):
    call("inspect", bundle_path, pictures, "--out", tmp_path / "out")
    before = sorted((tmp_path / "out").rglob("*")), rows(tmp_path / "out")

    def interrupted(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("edge_inspector.cli.batch.Batch._describe", interrupted)
    assert call("inspect", bundle_path, pictures, "--out", tmp_path / "out").exit_code == 1
    assert (sorted((tmp_path / "out").rglob("*")), rows(tmp_path / "out")) == before


def test_bench_times_only_frames_that_reach_the_detector(bundle_path, pictures):
    figures = json.loads(call("bench", bundle_path, pictures, "--json", "--seconds", 0, "--threads", 1).stdout)
    assert (figures["detector"], figures["threads"], figures["frames"]) == ("segmenter", 1, 2)
    assert figures["megapixels_per_second"] * figures["milliseconds_per_frame"] == pytest.approx(320 * 256 / 1000)


@pytest.mark.parametrize("module", ["edge_inspector.cli.main", "model_tools.cli"])
def test_help_loads_nothing_heavy(module):
    code = f"import sys, {module}; print(sorted({{'numpy', 'cv2', 'tensorflow', 'flask'}} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
