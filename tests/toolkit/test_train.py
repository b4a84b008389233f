"""`model-tools train`, really run, at little effort."""

import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from edge_inspector.detection.bundle import load_bundle
from edge_inspector.detection.inspector import Inspector
from edge_inspector.errors import InputError
from edge_inspector.imaging.images import read_image, write_image
from edge_inspector.simulation.defects import plant
from edge_inspector.simulation.stills import still_frame
from edge_inspector.teaching.options import Options
from edge_inspector.teaching.teaching_set import survey
from model_tools.cli import main

pytest.importorskip("sklearn")


def call(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def fill(folder, frames):
    folder.mkdir(parents=True, exist_ok=True)
    for index, frame in enumerate(frames):
        write_image(folder / f"{index:02}.png", frame)
    return folder


def twill(seed, size=(256, 256), defects=(), colour=False):
    return still_frame("twill", size, seed, defects, colour)[0]


def shed_frame(seed, defects=()):
    """In colour, with background on the left and a speck of dust on the lens."""
    frame = twill(seed, (576, 256), defects, colour=True)
    speck = cv2.GaussianBlur(cv2.circle(np.zeros(frame.shape[:2], np.float32), (480, 60), 7, 0.3, -1), (0, 0), 2)
    frame = (frame * (1 - speck[..., None])).astype(np.uint8)
    frame[:, :80] = 12
    return frame


@pytest.fixture(scope="module")
def shed(tmp_path_factory):
    """A teaching folder as people really bring it, what `train` said, and the bundle."""
    folder = fill(tmp_path_factory.mktemp("shed") / "good cloth", map(shed_frame, range(22)))
    write_image(folder / "05-holed.png", shed_frame(50, [plant("hole", 16, 45)]))
    write_image(folder / "09-blank.png", np.zeros((256, 576, 3), np.uint8))
    fill(folder / "vouched", [shed_frame(60, [plant("slub", 16, 40, width_mm=4, contrast=0.25)])[:, 190:446]])
    (folder / "Thumbs.db").write_text("clutter")
    (folder / "recording.json").write_text(json.dumps({"mm_per_px": 0.125, "style": "Köper 7"}), "utf-8-sig")
    done = call("train", folder, "--out", folder.parent / "out/shed.bundle", "--effort", 0.3)
    return folder, done.stdout, load_bundle(folder.parent / "out/shed.bundle")


def test_the_bundle_knows_its_style_scale_and_colour(shed):
    bundle = shed[2]
    assert (bundle.style, bundle.mm_per_px, bundle.channels) == ("Köper 7", 0.125, 3)
    assert bundle.detectors == ("segmenter", "fused", "mscdae", "ncsr")


def test_faulty_and_blank_frames_are_named_and_left_out(shed):
    _, said, bundle = shed
    assert set(bundle.manifest.teaching.left_out) == {"05-holed.png", "09-blank.png"}
    assert "Left out 05-holed.png: a defect" in said and "Left out 09-blank.png: blank" in said


def test_the_user_is_told_what_it_can_see(shed):
    spots = [fault.contrast or 1 for fault in shed[2].manifest.teaching.faintest if fault.shape == "spot"]
    assert spots[-1] <= 0.3 < spots[0] and "a spot, 6 mm wide: " in shed[1]


@pytest.mark.parametrize("detector", ["segmenter", "fused", "mscdae", "ncsr"])
def test_dust_edges_and_vouched_cloth_pass_and_faults_do_not(shed, detector):
    folder, _, bundle = shed
    inspector = Inspector(bundle, detector)
    assert sum(inspector.inspect(shed_frame(seed)).verdict == "good" for seed in range(100, 110)) >= 9
    assert inspector.inspect(read_image(folder / "vouched/00.png")).verdict == "good"
    assert inspector.inspect(twill(100, (576, 256), colour=True)).verdict == "good"  # the lens was cleaned
    assert inspector.inspect(shed_frame(101, [plant("hole", 16, 45)])).verdict == "defective"


@pytest.mark.parametrize("detector", ["segmenter", "fused", "mscdae", "ncsr"])
def test_a_stain_of_hue_alone_is_found(shed, detector):
    good = shed_frame(102)
    stained = cv2.cvtColor(good, cv2.COLOR_BGR2YCrCb)
    stained[100:140, 300:340, 1] += 8
    stained = cv2.cvtColor(stained, cv2.COLOR_YCrCb2BGR)
    assert cv2.absdiff(*(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in (good, stained))).max() <= 1
    assert Inspector(shed[2], detector).inspect(stained).mask()[120, 320]


def test_a_colour_bundle_names_the_cause_when_given_grey(shed):
    with pytest.raises(InputError, match="taught in colour"):
        Inspector(shed[2]).inspect(cv2.cvtColor(shed_frame(1), cv2.COLOR_BGR2GRAY))


def test_one_seed_gives_one_bundle_even_from_mixed_sizes(tmp_path):
    folder = fill(tmp_path / "good", [twill(seed, (128 + 9 * seed, 140)) for seed in range(5)])
    for name in "ab":
        command = ["-m", "model_tools", "train", folder, "--out", tmp_path / name, "--style", "x", "--effort", "0.01"]
        done = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert "too few to set a threshold" in done.stdout and "WARNING" not in done.stderr


def test_the_paper_preset_decides_by_the_papers_own_limits(tmp_path):
    folder = fill(tmp_path / "good", map(twill, range(5)))
    call("train", folder, "--out", tmp_path / "paper", "--preset", "paper", "--effort", 0.2)
    bundle = load_bundle(tmp_path / "paper")
    assert bundle.detectors == ("fused", "mscdae", "ncsr")
    for detector in bundle.detectors:
        assert bundle.manifest.calibrations[detector].level == 1
        assert (
            Inspector(bundle, detector)
            .inspect(twill(9, defects=[plant("hole", 16, 16)]))
            .mask()[112:144, 112:144]
            .any()
        )
    # Tong's limits are the extremes of the learned frames' residuals.
    scores = [Inspector(bundle, "ncsr").inspect(twill(seed)).score for seed in (0, 1, 3, 4)]
    assert max(scores) == pytest.approx(1, abs=1e-4)


def test_frames_that_are_all_alike_are_said_to_be(tmp_path):
    assert "too alike" in survey(fill(tmp_path, [twill(0)] * 20), Options()).warnings[0]


@pytest.mark.parametrize(
    ("frames", "broken", "cause"),
    [(0, False, "good: no pictures"), (2, False, "good: too few frames"), (5, True, "broken.jpg: not a PNG")],
)
def test_a_failed_train_names_the_cause_and_leaves_the_old_bundle(tmp_path, frames, broken, cause):
    folder = fill(tmp_path / "good", map(twill, range(frames)))
    if broken:
        (folder / "broken.jpg").write_text("half a download")
    (tmp_path / "old").write_text("the old bundle")
    done = call("train", folder, "--out", tmp_path / "old")
    assert done.exit_code == 1 and cause in done.stderr.splitlines()[-1]
    assert (tmp_path / "old").read_text() == "the old bundle"


def test_an_output_that_cannot_be_written_is_found_out_first(tmp_path):
    (tmp_path / "file").touch()
    assert "file: " in call("train", tmp_path, "--out", tmp_path / "file/style.bundle").stderr
    assert "is a folder" in call("train", tmp_path, "--out", tmp_path).stderr


def test_without_the_train_extra_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr("model_tools.cli.find_spec", lambda name: None)
    assert 'pip install ".[train]"' in call("train", tmp_path, "--out", tmp_path / "b").stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--effort", "nan"], "not a number"), (["--vouch", "nope"], "nope: no such"), (["--out", "a.PNG"], "a.bundle")],
)
def test_a_slip_in_the_options_is_named(tmp_path, options, cause):
    assert cause in call("train", tmp_path, "--out", tmp_path / "b", *options).stderr
