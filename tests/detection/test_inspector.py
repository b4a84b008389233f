"""Real detectors on simulated cloth, whose defects are not drawn by the code that teaching draws with."""

import cv2
import numpy as np
import pytest

from edge_inspector.detection.inspector import Inspector
from edge_inspector.detection.names import DETECTORS
from edge_inspector.detection.runtime import Interpreter
from edge_inspector.detection.sensitivity import recording_at
from edge_inspector.errors import InputError
from edge_inspector.simulation.defects import DRAWN_KINDS, plant
from edge_inspector.simulation.stills import still_frame

SIDES = {1: [64], 2: [64, 16], 8: [16, 8, 4, 16, 8, 4, 8, 4]}  # of a network's inputs, by their number


@pytest.fixture(scope="module", params=DETECTORS)
def inspector(request, bundle):
    return Inspector(bundle, request.param, threads=1)


def cloth(seed=0, defects=(), size=(512, 384), style="twill"):
    return still_frame(style, size, seed, defects)[0]


def lit(frame, gain):
    return np.clip(frame * gain, 0, 255).round().astype(np.uint8)


def with_edge(frame, background=15):
    """Background, then a selvedge, then the cloth from x = 160."""
    edged = frame.copy()
    edged[:, :160] = np.random.default_rng(0).normal(background, 1.5, (len(frame), 160)).clip(0, 255)
    edged[:, 160:200] = lit(cv2.blur(frame[:, 160:200], (1, 9)), 1.2)
    return edged


def covers(region, x, y):
    left, top, width, height = region.box
    return left <= x < left + width and top <= y < top + height


def test_good_cloth_passes(inspector):
    assert sum(inspector.inspect(cloth(seed)).verdict == "good" for seed in range(20)) >= 19


@pytest.mark.parametrize("kind", DRAWN_KINDS)
def test_each_kind_of_defect_is_found_where_it_lies(inspector, kind):
    frame, truth = still_frame("twill", (512, 384), 3, [plant(kind, 24, 32)])
    found = inspector.inspect(frame)
    assert found.verdict == "defective" and found.score > 1
    assert found.mask()[truth > 0].any()
    assert np.count_nonzero(found.mask()) < frame.size / 8


@pytest.mark.parametrize(
    ("defect", "shape"),
    [
        (plant("knot", 24, 32), "spot"),
        (plant("broken_end", 24, 32), "warpwise"),
        (plant("missing_pick", 24, 32), "weftwise"),
        (plant("stain", 24, 32, width_mm=16, length_mm=14), "area"),
    ],
)
def test_a_defect_has_its_shape_class(bundle, defect, shape):
    assert Inspector(bundle).inspect(cloth(3, [defect])).regions[0].shape == shape


@pytest.mark.parametrize("gain", [0.7, 1.3, np.linspace(0.8, 1.2, 512)], ids=["dim", "bright", "ramp"])
def test_a_change_of_light_leaves_verdicts_as_they_were(inspector, gain):
    assert inspector.inspect(lit(cloth(2), gain)).verdict == "good"
    assert inspector.inspect(lit(cloth(2, [plant("knot", 24, 32)]), gain)).verdict == "defective"


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (np.zeros_like, "too dark"),
        (lambda frame: np.full_like(frame, 255), "too bright"),
        (lambda frame: np.random.default_rng(0).normal(frame.mean(), 1, frame.shape).astype(np.uint8), "no cloth"),
        (lambda frame: cv2.GaussianBlur(frame, (0, 0), 1.5), "out of focus"),
        (lambda frame: cv2.GaussianBlur(frame, (0, 0), 4), "out of focus"),
        (lambda frame: lit(cloth(style="plain"), frame.mean() / cloth(style="plain").mean()), "another style"),
        (lambda frame: cloth(style="check"), "another style"),
    ],
)
def test_a_frame_that_is_wrong_all_over_is_uninspectable(inspector, spoil, reason):
    found = inspector.inspect(spoil(cloth()))
    assert (found.verdict, found.reason) == ("uninspectable", reason)
    assert 1 < found.score < np.inf and found.mask().all()


def test_a_stain_over_most_of_the_frame_is_a_defect(inspector):
    frame = cloth()
    frame[40:, 60:] = lit(frame[40:, 60:], 0.7)
    assert inspector.inspect(frame).verdict == "defective"


@pytest.mark.parametrize("background", [15, 250])
@pytest.mark.parametrize("flipped", [False, True])
def test_background_and_selvedge_pass_and_a_defect_150_px_inside_is_found(inspector, background, flipped):
    def seen(defects):
        frame = with_edge(cloth(2, defects, (900, 384)), background)
        return inspector.inspect(cv2.flip(frame, -1) if flipped else frame)

    assert seen([]).verdict == "good"
    assert covers(seen([plant("knot", 24, 310 / 8)]).regions[0], 899 - 310 if flipped else 310, 192)


def test_a_dark_band_along_the_side_that_shows_the_weave_is_a_stain_and_not_background(inspector):
    frame = cloth()
    frame[:, :100] = lit(frame[:, :100], 0.35)
    assert inspector.inspect(frame).verdict == "defective"


@pytest.mark.parametrize("size", [(128, 128), (131, 257), (1999, 70)])
def test_any_size_of_frame_is_inspected_to_its_last_corner(inspector, size):
    frame = cloth(2, size=(max(size[0], 512), 512))[: size[1], : size[0]].copy()
    assert inspector.inspect(frame).verdict == "good"
    frame[-10:, -10:] //= 4
    assert inspector.inspect(frame).mask()[-8:, -8:].any()


def test_a_defect_scores_alike_wherever_it_lies_in_a_large_frame(inspector):
    places = [(y, x) for y in (128, 256, 512) for x in (256, 512, 1024, 1300)]
    frame = cloth(4, [plant("hole", y / 8, x / 8) for y, x in places], (1600, 704))
    regions = inspector.inspect(frame).regions
    scores = [next(region.score for region in regions if covers(region, x, y)) for y, x in places]
    assert min(scores) > 0.7 * max(scores)


def test_a_grey_bundle_takes_a_colour_frame(inspector):
    frame = cloth(1)
    assert inspector.inspect(cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR)).score == inspector.inspect(frame).score


def test_a_frame_too_small_is_refused(inspector):
    with pytest.raises(InputError, match="too small"):
        inspector.inspect(cloth()[:40])


def test_threads_do_not_change_the_score(inspector, bundle):
    frame = cloth(5, [plant("slub", 24, 32)])
    assert Inspector(bundle, inspector.name, threads=2).inspect(frame).score == inspector.inspect(frame).score


def test_asking_for_fewer_false_alarms_lowers_scores_and_keeps_the_promise(bundle):
    frame = cloth(5, [plant("knot", 24, 32)])
    keen, calm = (Inspector(recording_at(bundle, None, rate)) for rate in (100, 0.01))
    assert keen.inspect(frame).score > calm.inspect(frame).score
    assert calm.false_alarms_per_megapixel(1) * 100 / bundle.mm_per_px**2 == pytest.approx(0.01, rel=1e-3)


def test_every_network_is_int8_and_xnnpack_takes_it_whole(bundle):
    assert len(bundle.networks) >= 4
    for model in bundle.networks.values():
        interpreter = Interpreter(model_content=model)
        sources = sorted(interpreter.get_input_details(), key=lambda tensor: tensor["name"])
        for source, side in zip(sources, SIDES[len(sources)], strict=True):
            interpreter.resize_tensor_input(source["index"], (1, side, side, source["shape"][3]))
        interpreter.allocate_tensors()
        assert {np.dtype(tensor["dtype"]).kind for tensor in interpreter.get_tensor_details()} == {"i"}
        delegated = [op for op in interpreter._get_ops_details() if op["op_name"] == "DELEGATE"]
        assert len(delegated) == 1
        assert {tensor["index"] for tensor in sources} <= set(delegated[0]["inputs"])
        assert {tensor["index"] for tensor in interpreter.get_output_details()} <= set(delegated[0]["outputs"])


@pytest.mark.parametrize("kind", ["broken_end", "missing_pick"])
def test_a_thread_is_outlined_closely(bundle, kind):
    frame, truth = still_frame("twill", (768, 576), 1, [plant(kind, 36, 48)])
    found = Inspector(bundle).inspect(frame)
    assert min(found.regions[0].box[2:]) <= 20 and np.count_nonzero(found.mask()) < 4 * np.count_nonzero(truth)


@pytest.mark.parametrize(
    ("place", "smear"),
    [(np.s_[200:224, 200:224], (9, 9)), (np.s_[:, 200:206], (1, 31)), (np.s_[200:206, :], (31, 1))],
    ids=["fuzz", "floating end", "floating pick"],
)
def test_a_lost_weave_is_marked_though_it_is_as_bright_as_the_cloth(bundle, place, smear):
    frame, inspector = cloth(4, size=(512, 384)), Inspector(bundle)
    frame[place] = cv2.blur(frame, smear)[place]
    found = inspector.inspect(frame)
    assert found.score > inspector.mark_level() and found.mask()[place].mean() > 0.5 * found.mask().max()


def test_a_lens_that_is_softer_at_one_side_is_not_a_lost_weave(bundle):
    frame, softness = cloth(4, size=(1024, 384)), np.linspace(-1, 1, 1024).clip(0, 1)
    soft = frame + (cv2.GaussianBlur(frame, (0, 0), 1.0) - frame.astype(float)) * softness
    assert Inspector(bundle).inspect(soft.round().astype(np.uint8)).verdict == "good"


def test_the_edge_is_found_past_a_shadow_and_a_glint_beside_the_cloth(bundle):
    frame = with_edge(cloth(2, size=(900, 384)), background=110)
    frame[:, 116:160] = np.random.default_rng(0).normal(70, 20, (384, 44)).clip(0, 255)
    frame[:, 154:160] = 255
    assert 245 <= Inspector(bundle).inspect(frame).cloth.x <= 265
