import re

import pytest
from click.testing import CliRunner

from edge_inspector.imaging.images import write_image
from edge_inspector.simulation.defects import plant
from edge_inspector.simulation.stills import still_frame
from model_tools.cli import main


@pytest.fixture
def fabric(tmp_path):
    """Two good frames, one hole, and one frame that is called faulty and is not."""
    (good, _), (holed, truth) = (
        still_frame("twill", (320, 256), 2, faults) for faults in ([], [plant("hole", 16, 20)])
    )
    for name, picture in {
        "test/good/1.png": good,
        "test/good/<b>2.png": good,
        "test/hole/1.png": holed,
        "ground_truth/hole/1_mask.png": truth,
        "test/unseen/1.png": good,
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        write_image(tmp_path / name, picture)
    return tmp_path


def evaluate(bundle_path, fabric):
    arguments = ["evaluate", str(bundle_path), str(fabric), "--out", str(fabric / "page.html")]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_it_prints_the_measures_and_shows_the_worst_case_first(bundle_path, fabric):
    done = evaluate(bundle_path, fabric)
    figures = {name: float(value) for name, value in re.findall(r"^(.+?) +([\d.]+)$", done.stdout, re.M)}
    assert [figures[f"Image {name}"] for name in ("detection rate", "false alarm rate", "accuracy")] == [0.5, 0, 0.75]
    assert figures["Pixel F1"] > 0.6
    page = (fabric / "page.html").read_text()
    assert re.findall("<figcaption><b>(.*?)</b>", page) == ["missed", "passed", "passed", "found"]
    assert "&lt;b&gt;2.png" in page and page.count("data:image/jpeg") == 4


def test_an_unreadable_picture_is_named_and_not_counted(bundle_path, fabric):
    (fabric / "test/good/3.png").touch()
    done = evaluate(bundle_path, fabric)
    assert done.exit_code == 1 and "3.png: not a PNG" in done.stderr
    assert re.search("Good images +2\n", done.stdout)


def test_a_folder_in_another_layout_is_told_the_layout(bundle_path, tmp_path):
    assert "has no folder test/" in evaluate(bundle_path, tmp_path).stderr


def test_it_never_writes_the_page_over_a_bundle(bundle_path, fabric):
    kept = fabric / "kept.bundle"
    kept.write_bytes(bundle_path.read_bytes())
    done = CliRunner().invoke(main, ["evaluate", str(kept), str(fabric), "--out", str(kept)])
    assert "must end in .html" in done.stderr and kept.read_bytes() == bundle_path.read_bytes()
