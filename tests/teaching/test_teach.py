"""`edge-inspector teach`, really run, on simulated cloth whose defects teaching has never drawn."""

import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from edge_inspector.cli.main import main
from edge_inspector.detection.bundle import load_bundle
from edge_inspector.detection.inspector import Inspector
from edge_inspector.detection.results import Box
from edge_inspector.errors import InputError
from edge_inspector.imaging.images import write_image
from edge_inspector.simulation.defects import DRAWN_KINDS, plant
from edge_inspector.simulation.stills import MM_PER_PX, still_frame
from edge_inspector.simulation.weave import Weave
from edge_inspector.teaching.calling_false import entries_for
from edge_inspector.teaching.options import Options
from edge_inspector.teaching.teach import teach

SIZE = (512, 384)


def call(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def fill(folder, frames, mm_per_px=MM_PER_PX):
    folder.mkdir(parents=True, exist_ok=True)
    for index, frame in enumerate(frames):
        write_image(folder / f"{index:02}.bmp", frame)
    (folder / "recording.json").write_text(json.dumps({"mm_per_px": mm_per_px}))
    return folder


def twill(seed, defects=(), **options):
    return still_frame("twill", SIZE, seed, defects, **options)[0]


def is_found(inspector, frame, truth):
    found = inspector.inspect(frame)
    return found.verdict == "defective" and found.mask()[truth > 0].any() and (found.mask() > 0).mean() < 0.5


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """Taught where importing a training framework fails."""
    folder = fill(tmp_path_factory.mktemp("twill") / "good", map(twill, range(100, 120)))
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['tensorflow', 'keras', 'sklearn', 'scipy', 'model_tools']))"
    )
    program += "; from edge_inspector.cli.main import main; main()"
    subprocess.run(
        [sys.executable, "-c", program, "teach", folder, "--out", folder.parent / "twill.bundle"], check=True
    )
    return load_bundle(folder.parent / "twill.bundle"), folder


def test_a_plain_install_teaches_a_fit_style_that_finds_every_kind(taught):
    bundle, inspector = taught[0], Inspector(taught[0])
    assert (bundle.style, bundle.mm_per_px, bundle.manifest.unfit) == ("twill", MM_PER_PX, None)
    assert not bundle.manifest.teaching.same_place
    assert [inspector.inspect(twill(seed)).verdict for seed in range(10)] == ["good"] * 10
    for kind in DRAWN_KINDS:
        assert is_found(inspector, *still_frame("twill", SIZE, 3, [plant(kind, 24, 32)])), kind


def test_the_bundle_does_not_depend_on_the_threads_and_progress_reaches_the_end(taught):
    shares = []
    again = teach(taught[1], Options("twill", threads=1), lambda stage, done: shares.append(done)).bundle
    assert again.manifest == taught[0].manifest
    assert shares == sorted(shares) and shares[-1] == pytest.approx(1)


def test_would_mark_follows_the_lines_mark_level(taught, tmp_path):
    fill(tmp_path / "frames", [twill(1), twill(2, [plant("hole", 24, 32)]), np.zeros(SIZE[::-1], np.uint8)])
    call("inspect", taught[1].parent / "twill.bundle", tmp_path / "frames", "--out", tmp_path / "out")
    rows = [json.loads(line) for line in (tmp_path / "out/results.jsonl").read_text().splitlines()]
    assert [row["would_mark"] for row in rows] == [False, True, False]
    assert rows[1]["score"] >= Inspector(taught[0]).mark_level() and rows[1]["defects"][0]["kind"] == "hole"


@pytest.mark.parametrize("zoom", [0.85, 1.15])
@pytest.mark.parametrize("camera_moved", [True, False])
def test_a_recalibration_of_15_percent_keeps_the_style_usable(taught, zoom, camera_moved):
    inspector = Inspector(taught[0], mm_per_px=MM_PER_PX * zoom)
    scale = {"mm_per_px": MM_PER_PX * zoom} if camera_moved else {}
    assert [inspector.inspect(twill(seed, **scale)).verdict for seed in range(6)] == ["good"] * 6
    for kind in ("knot", "broken_end"):
        assert is_found(inspector, *still_frame("twill", SIZE, 3, [plant(kind, 24, 32)], **scale))


def test_a_larger_change_of_scale_is_refused(taught):
    with pytest.raises(InputError, match="teach it again"):
        Inspector(taught[0], mm_per_px=MM_PER_PX * 1.25)


def test_a_place_called_false_passes_from_then_on_and_other_defects_lose_nothing(taught):
    def slub(seed, along_mm, across_mm):
        return twill(seed, [plant("slub", along_mm, across_mm, width_mm=5, contrast=0.3)])

    before, frame = Inspector(taught[0]), slub(1, 24, 32)
    x, y, width, height = before.inspect(frame).regions[0].box
    crop = frame[y - 100 : y + height + 100, x - 100 : x + width + 100]
    after = Inspector(taught[0], called_false=[entries_for(taught[0], crop, Box(100, 100, width, height))])
    assert after.inspect(frame).verdict == "good"
    again = slub(2, 17.3, 41.1)
    assert (before.inspect(again).verdict, after.inspect(again).verdict) == ("defective", "good")
    for kind in ("hole", "stain", "knot", "broken_end", "missing_pick"):
        other = twill(3, [plant(kind, 24, 32)])
        assert after.inspect(other).score > 0.95 * before.inspect(other).score, kind


def test_a_line_in_every_frame_is_asked_about_and_as_a_defect_is_not_learned(tmp_path):
    folder = fill(tmp_path / "good", (twill(s, [plant("broken_end", 24, 20, length_mm=999)]) for s in range(100, 112)))
    refused = call("teach", folder, "--out", tmp_path / "end.bundle")
    assert refused.exit_code == 1 and "--lone-line defect" in refused.stderr and not (tmp_path / "end.bundle").exists()
    assert abs(int(refused.stderr.split("x = ")[1].split()[0]) - 160) <= 4
    assert cv2.imread(str(tmp_path / "end-same-place.png")).shape == (*SIZE[::-1], 3)
    assert "was not learned" in call("teach", folder, "--out", tmp_path / "end.bundle", "--lone-line", "defect").stdout
    inspector = Inspector(load_bundle(tmp_path / "end.bundle"))
    for across_mm in (20, 50):
        assert inspector.inspect(twill(1, [plant("broken_end", 24, across_mm)])).score > inspector.mark_level()


def with_floating_end(frame, left):
    """It is as bright as the cloth, but is not woven in."""
    frame = frame.copy()
    frame[:, left : left + 6] = cv2.blur(frame[:, left : left + 6], (1, 31))
    return frame


def with_dyed_end(frame, left):
    """It is as bright as the cloth, and woven in."""
    frame = frame.copy()
    frame[:, left : left + 6] = np.clip(frame[:, left : left + 6] * (0.8, 0.94, 1.15), 0, 255)
    return frame


@pytest.mark.parametrize("spoilt", [with_floating_end, with_dyed_end])
def test_a_line_as_bright_as_the_cloth_is_asked_about_too(tmp_path, spoilt):
    def frame(seed):
        return still_frame("twill", SIZE, seed, colour=True)[0]

    folder = fill(tmp_path / "good", (spoilt(frame(seed), 157) for seed in range(100, 112)))
    refused = call("teach", folder, "--out", tmp_path / "end.bundle")
    assert refused.exit_code == 1 and abs(int(refused.stderr.split("x = ")[1].split()[0]) - 160) <= 4
    inspector = Inspector(teach(folder, Options(lone_line="defect")).bundle)
    assert [inspector.inspect(one).verdict for one in (frame(1), spoilt(frame(1), 300))] == ["good", "defective"]


def with_hair_and_overlay(frame):
    frame = cv2.ellipse(frame.copy(), (120, 120), (90, 50), 20, 0, 150, 40, 2, cv2.LINE_AA)
    return cv2.putText(frame, "CAM 1", (400, 370), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255, 2)


def test_a_hair_and_an_overlay_are_shown_and_dull_nothing(taught, tmp_path):
    bundle, picture = teach(fill(tmp_path, (with_hair_and_overlay(twill(s)) for s in range(100, 120))), Options())
    assert picture and {"cover"} == {finding.kind for finding in bundle.manifest.teaching.same_place}
    inspector, clean = Inspector(bundle), Inspector(taught[0])
    assert inspector.inspect(with_hair_and_overlay(twill(1))).verdict == inspector.inspect(twill(1)).verdict == "good"
    for kind in DRAWN_KINDS:
        frame = twill(3, [plant(kind, 30, 36)])
        assert inspector.inspect(with_hair_and_overlay(frame)).score > 0.75 * clean.inspect(frame).score, kind
    assert inspector.inspect(twill(3, [plant("knot", 21, 15)])).verdict == "defective"  # where the hair was


def test_cloth_as_blotched_as_its_defects_is_unfit(tmp_path):
    def blotched(seed):
        rng = np.random.default_rng(seed)
        return twill(seed, [plant(kind, *rng.uniform(4, 44, 2)) for kind in DRAWN_KINDS * 3])

    said = call("teach", fill(tmp_path / "good", map(blotched, range(16))), "--out", tmp_path / "b").stdout
    assert load_bundle(tmp_path / "b").manifest.unfit.cause == "uneven_cloth" and "UNFIT" in said


def test_places_called_false_are_not_enough_to_teach_from(tmp_path):
    fill(tmp_path / "good/vouched", map(twill, range(6)))
    assert "ordinary good cloth" in call("teach", tmp_path / "good", "--out", tmp_path / "b").stderr


def test_a_tartan_teaches_with_no_question_and_its_defects_are_found(tmp_path):
    def frame(seed, defects=()):
        return still_frame("tartan", (512, 384), seed, defects, colour=True, mm_per_px=0.2)

    bundle = teach(fill(tmp_path, (frame(seed)[0] for seed in range(100, 120)), 0.2), Options()).bundle
    inspector = Inspector(bundle)
    assert bundle.manifest.unfit is None and not bundle.manifest.teaching.same_place
    assert [inspector.inspect(frame(seed)[0]).verdict for seed in range(8)] == ["good"] * 8
    for kind in ("hole", "stain", "broken_end", "wrong_pick"):
        assert is_found(inspector, *frame(3, [plant(kind, 46, 51)])), kind
    middle_mm, width_mm = min(Weave("tartan", 512, 0.2, 3, True).stripes_mm()[1:-1], key=lambda stripe: stripe[1])
    assert is_found(inspector, *frame(3, [plant("lost_stripe", 38, middle_mm, width_mm=width_mm + 1, length_mm=999)]))
