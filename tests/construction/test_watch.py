import json

import cv2
import numpy as np
import pytest

from edge_inspector.construction.shade import brightness, colour_difference
from edge_inspector.construction.taught import learn
from edge_inspector.errors import InputError
from edge_inspector.simulation.changes import Change
from tests.construction.loom import Loom


def only(loom):
    assert len(loom.stretches) == 1, [stretch.message for stretch in loom.stretches]
    return loom.stretches[0]


def dimming(mm):
    return float(np.clip(1 - (mm - 400) / 2000, 0.7, 1))


@pytest.mark.parametrize("style", ["plain", "twill", "check", "tartan", "stripe", "print"])
def test_sound_cloth_reads_true_and_raises_nothing(bundle, style):
    loom = Loom(bundle, style, colour=style not in ("plain", "twill")).run_to(1000)
    assert loom.stretches == []
    assert loom.readings("picks")[-1] == pytest.approx(loom.weave.picks_per_cm, rel=0.01)
    assert loom.readings("ends")[-1] == pytest.approx(loom.weave.ends_per_cm, rel=0.01)
    assert np.abs(loom.readings("skew") + loom.readings("bow")).max() < 0.3


@pytest.mark.parametrize(
    ("quantity", "change", "expected", "cloth_moves"),
    [
        ("picks", {"picks_percent": -20}, pytest.approx(15.0, rel=0.01), "up"),
        ("skew", {"skew_percent": 5}, pytest.approx(5, abs=0.3), "left"),
        ("bow", {"bow_percent": -3}, pytest.approx(-3, abs=0.3), "down"),
        ("shade", {"shade_percent": -15}, pytest.approx(-15, abs=2), "right"),
    ],
)
def test_cloth_out_of_tolerance_is_one_stretch_that_covers_it(bundle, quantity, change, expected, cloth_moves):
    loom = Loom(bundle, changes=[Change(700, 1500, 30, **change)], cloth_moves=cloth_moves).run_to(2100)
    stretch = only(loom)
    assert (stretch.quantity, stretch.worst, stretch.doubt, stretch.ended) == (quantity, expected, False, True)
    assert 250 < stretch.place.start_mm < 720 and 1440 < stretch.place.end_mm < 1950


@pytest.mark.parametrize("middle_mm", [150, 500, 515, 530])
def test_a_soft_edged_bar_is_the_cloths_wherever_it_falls(bundle, middle_mm):
    bar = Change(middle_mm - 30, middle_mm + 30, 15, shade_percent=-20)
    stretch = only(Loom(bundle, "check", [bar]).run_to(1000))
    assert (stretch.quantity, stretch.doubt, stretch.ended) == ("shade", False, True)
    assert stretch.place[:2] == pytest.approx((bar.start_mm, bar.end_mm), abs=8)


def test_the_width_is_measured_between_the_selvedges(bundle):
    loom = Loom(bundle, changes=[Change(600, 9000, narrower_mm=7)], margin_mm=8).run_to(1400)
    assert loom.readings("width", 0, 500) == pytest.approx([80, 80], abs=0.5)
    assert {stretch.quantity: stretch.worst for stretch in loom.stretches}["width"] == pytest.approx(73, abs=0.5)


@pytest.mark.parametrize("has_figures", [True, False])
@pytest.mark.parametrize("cause", ["cloth", "lamp"])
def test_with_no_reference_a_slow_change_is_in_doubt_until_a_person_says(bundle, cause, has_figures):
    changes = [Change(1400, 9000, 1200, shade_percent=-30)] * (cause == "cloth")

    def light(mm):
        return dimming(mm - 400) if cause == "lamp" else 1.0

    loom = Loom(bundle, changes=changes, has_figures=has_figures).run_to(2300, light)
    assert (only(loom).doubt, only(loom).ended) == (True, False)
    loom.events += loom.watch.answer(only(loom).number, lamp=cause == "lamp")
    stretch = only(loom.run_to(2700, light))
    assert (stretch.doubt, stretch.ended) == ((True, True) if cause == "lamp" else (False, False))
    if cause == "lamp":
        saved = json.loads(json.dumps(loom.watch.saved()))
        assert Loom(bundle, saved=saved, has_figures=has_figures).run_to(500, lambda mm: 0.7).stretches == []


def test_a_sudden_change_of_lamp_is_no_bar_and_hides_none(bundle):
    loom = Loom(bundle, changes=[Change(1200, 1260, shade_percent=15)])
    loom.run_to(1600, lambda mm: 0.8 if mm > 500 else 1)
    assert [stretch.doubt for stretch in loom.stretches] == [True, False]


@pytest.mark.parametrize("settings", [{}, {"reference_mm": (-7.5, -4)}])
def test_a_reference_tells_the_lamp_from_the_cloth(bundle, settings):
    loom = Loom(bundle, changes=[Change(1800, 9000, 800, shade_percent=-15)], margin_mm=8, settings=settings)
    loom.cloth.background = 90
    assert loom.run_to(1300, dimming).stretches == []
    stretch = only(loom.run_to(2600, dimming))
    assert (stretch.worst, stretch.doubt) == (pytest.approx(-15, abs=2.5), False)


def test_a_background_that_gets_dirty_condemns_no_cloth(bundle):
    loom = Loom(bundle, margin_mm=8)
    loom.cloth.background = 60
    loom.run_to(500).cloth.background = 80
    assert only(loom.run_to(1000)).doubt


def test_shade_from_side_to_side_and_colour(bundle):
    loom = Loom(bundle, changes=[Change(500, 9000, 300, side_shade_percent=14, redder_percent=10)], colour=True)
    worst = {stretch.quantity: stretch.worst for stretch in loom.run_to(1200).stretches}
    assert worst == {"side_shade": pytest.approx(15, abs=2), "colour": pytest.approx(5.5, abs=1.5)}


@pytest.mark.parametrize("style", ["tartan", "stripe", "print"])
def test_shade_from_side_to_side_on_a_pattern(bundle, style):
    stretch = only(Loom(bundle, style, [Change(400, 9000, 100, side_shade_percent=-12)], colour=True).run_to(800))
    assert (stretch.quantity, stretch.worst) == ("side_shade", pytest.approx(100 * (0.94 / 1.06 - 1), abs=2))


def hue_of(bgr):
    """CIELAB's a* and b* of an sRGB colour, from the standards' formulas."""
    values = np.array(bgr[::-1]) / 255
    light = np.where(values > 0.04045, ((values + 0.055) / 1.055) ** 2.4, values / 12.92)
    xyz = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]) @ light
    xyz /= (0.9505, 1, 1.089)
    x, y, z = np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz * (29 / 6) ** 2 / 3 + 4 / 29)
    return np.array([500 * (x - y), 200 * (y - z)])


def true_difference(bgr, gains):
    gains = np.array(gains) / np.exp(brightness(np.log(gains)))
    return np.linalg.norm(hue_of(bgr) - hue_of(bgr * gains))


def test_the_colour_difference_is_cielabs_and_ignores_brightness():
    assert hue_of((0, 0, 255)) == pytest.approx((80.09, 67.20), abs=0.05)  # sRGB's red, as published
    rng = np.random.default_rng(0)
    for bgr, change in zip(rng.uniform(15, 215, (200, 3)), rng.normal(0, 0.04, (200, 3)), strict=True):
        expected = pytest.approx(true_difference(bgr, np.exp(change)), abs=0.05)
        assert [colour_difference(np.log(bgr), change - darker) for darker in (0, 0.3)] == [expected] * 2


@pytest.mark.parametrize("style", ["twill", "print"])
@pytest.mark.parametrize(
    ("change", "gain"), [({"redder_percent": 10}, 1.1), ({"side_redder_percent": 10}, 1.05 / 0.95)]
)
def test_a_change_of_colour_reads_true_until_it_is_put_down_to_the_lamp(bundle, style, change, gain):
    loom = Loom(bundle, style, [Change(400, 9000, 100, **change)], colour=True)
    pixels = cv2.blur(loom.frame()[0], (16, 16)).reshape(-1, 3)
    ground = pixels[pixels.sum(axis=1) >= np.percentile(pixels.sum(axis=1), 80)].mean(axis=0)
    stretch = only(loom.run_to(800))
    assert (stretch.quantity, stretch.doubt) == ("colour", True)
    assert stretch.worst == pytest.approx(true_difference(ground, (1, 1, gain)), abs=0.4)
    loom.events += loom.watch.answer(stretch.number, lamp=True)
    assert only(loom.run_to(1400)).ended and loom.readings("colour")[-1] < 0.5


@pytest.mark.parametrize(("repeat", "reed", "ends_per_px"), [(2, 0, 0.3), (4, 1, None)])
def test_one_bright_diagonal_is_a_plain_weave_only_if_both_yarns_agree(repeat, reed, ends_per_px):
    """Twisted yarn in a plain weave, against a twill with two ends a dent, whose own ends do not show."""
    picks, ends = np.indices((256, 384)) * 2 * np.pi * np.array([0.25, 0.3])[:, None, None]
    cloth = 2 * np.sin((picks + ends) / repeat) + np.sin(picks) + np.sin(ends / 2 if reed else ends)
    taught = learn([(128 + 10 * cloth + np.random.default_rng(0).normal(0, 3, cloth.shape)).astype(np.uint8)])
    assert taught.picks.per_px == pytest.approx(0.25, rel=0.01)
    assert (taught.ends and round(taught.ends.per_px, 2)) == ends_per_px


@pytest.mark.parametrize("mm_per_px", [0.25, 0.5])
def test_threads_finer_than_the_pixels_are_not_measured(bundle, mm_per_px):
    loom = Loom(bundle, mm_per_px=mm_per_px).run_to(5000 * mm_per_px)
    assert {event.quantity for event in loom.events} == {"shade", "side_shade"} and not loom.stretches


def test_a_styles_typed_figures_come_before_the_taught_ones(bundle):
    settings = {"picks_per_cm": 18.7, "styles": {bundle.style: {"picks_per_cm": 21}, "other": {"ends_per_cm": 9}}}
    stretch = only(Loom(bundle, settings=settings).run_to(500))
    assert stretch.message == "Picks 18.7 a cm, outside 20.2 to 21.8" and stretch.place.start_mm == 0


@pytest.mark.parametrize(("patch", "words"), [((10, 20), "beside the cloth"), ((-40, -30), "in view")])
def test_a_patch_that_cannot_serve_is_refused(bundle, patch, words):
    with pytest.raises(InputError, match=words):
        Loom(bundle, margin_mm=8, settings={"reference_mm": patch})
