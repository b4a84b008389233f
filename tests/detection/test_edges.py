"""Where the config puts the selvedges decides what is background and what is a tear."""

import numpy as np
import pytest

from edge_inspector.detection.cloth import ClothReader, colour_of
from edge_inspector.detection.edges import MARGIN_PX, SELVEDGE_PX
from edge_inspector.simulation.defects import plant
from edge_inspector.simulation.stills import still_frame

WIDTH, LENGTH, FAR = 768, 384, 9000.0
ROWS = np.arange(LENGTH)[:, None]
BACKGROUNDS = {
    "dark": 12,
    "white": 255,
    "as bright as the cloth": 130,
    "fine flicker bands": 120 + 50 * np.sin(ROWS / 2),
    "broad flicker bands": 120 + 60 * np.sign(np.sin(ROWS / 9)),
}


@pytest.fixture(scope="module")
def reader(bundle):
    return ClothReader(bundle)


def cloth(seed=0, defects=()):
    return still_frame("twill", (WIDTH, LENGTH), seed, defects)[0]


def edged(edge_px, background=12, seed=0):
    behind = (background + np.random.default_rng(seed).normal(0, 2, (LENGTH, WIDTH))).clip(0, 255).astype(np.uint8)
    return np.where(np.arange(WIDTH) < edge_px, behind, cloth(seed))


@pytest.mark.parametrize("background", BACKGROUNDS)
@pytest.mark.parametrize("edge_px", [7, 30, 101, 150])
def test_an_edge_is_found_to_two_pixels_on_either_side(reader, background, edge_px):
    frame = edged(edge_px, BACKGROUNDS[background])
    left = reader.read(frame, (90.0, FAR))
    assert left.edges == (pytest.approx(edge_px, abs=2), None)
    assert edge_px + SELVEDGE_PX - 2 <= left.box.x <= 90 + MARGIN_PX
    assert left.box.x + left.box.width == WIDTH
    right = reader.read(np.ascontiguousarray(frame[::-1, ::-1]), (-FAR, WIDTH - 90.0))
    assert right.edges == (None, pytest.approx(WIDTH - edge_px, abs=2))


@pytest.mark.parametrize("background", BACKGROUNDS)
def test_background_is_left_out_of_a_picture(reader, background):
    box = reader.read(edged(150, BACKGROUNDS[background])).box
    assert 150 + SELVEDGE_PX - 16 <= box.x <= 150 + MARGIN_PX


@pytest.mark.parametrize("configured_px", [-20.0, 0.0, 32.0])
@pytest.mark.parametrize("edge_px", [1, 2, 5, 12, 56, ROWS / 40 - 8, 3 - ROWS / 30, 40 - ROWS / 6])
def test_a_sliver_at_the_border_is_left_out(reader, configured_px, edge_px):
    assert reader.read(edged(edge_px), (configured_px, FAR)).box.x >= np.max(edge_px) + 32


def test_a_selvedge_whose_edge_is_just_out_of_view_is_left_out(reader):
    frame = cloth()
    frame[:, :50] = frame[:, :50] * 0.75
    assert reader.read(frame, (-10.0, FAR)).box.x == SELVEDGE_PX


@pytest.mark.parametrize("seed", range(8))
def test_cloth_that_fills_the_view_is_inspected_to_the_border(reader, seed):
    found = reader.read(cloth(seed, [plant("hole", 24, 0.5)]), (0.0, WIDTH))
    assert (found.box, found.edges, found.bare) == ((0, 0, WIDTH, LENGTH), (None, None), ())


@pytest.mark.parametrize("background", BACKGROUNDS)
def test_a_tear_is_never_left_out(reader, background):
    frame = edged(320, BACKGROUNDS[background])
    assert reader.read_unchecked(frame, (-FAR, FAR)).box == (0, 0, WIDTH, LENGTH)
    assert reader.read_unchecked(frame, (20.0, FAR)).box.x == 20 + MARGIN_PX
    bare = reader.read(frame, (-FAR, FAR)).bare
    assert bare == (() if background == "white" else ((0, 0, pytest.approx(320, abs=16), LENGTH),))


def test_machine_parts_far_beside_the_cloth_do_not_hide_its_edge(reader):
    frame = edged(400)
    frame[:, :120] = np.random.default_rng(1).integers(60, 200, (LENGTH, 120))
    assert reader.read(frame, (390.0, FAR)).edges[0] == pytest.approx(400, abs=2)


@pytest.mark.parametrize("gain", [1.9, 2.1, 2.5, 4])
def test_too_much_light_is_too_bright_and_not_another_style(reader, gain):
    assert reader.read(np.clip(cloth() * float(gain), 0, 255).astype(np.uint8)) == "too bright"


def test_light_through_a_large_hole_is_not_too_much_light(reader):
    frame = cloth()
    frame[:, 200:560] = 255
    assert reader.read(frame, (-FAR, FAR)).box == (0, 0, WIDTH, LENGTH)


def test_a_check_larger_than_the_view_is_its_own_style_in_each_of_its_colours(bundle):
    red, blue, green = np.array([(0.5, 0.8, 1.5), (1.5, 1, 0.7), (0.6, 1.3, 0.6)])
    frames = [(cloth()[..., None] * tint).clip(0, 255).astype(np.uint8) for tint in (red, blue, green)]
    colours = np.array([colour_of(frame.mean(axis=(0, 1))) for frame in frames[:2]])
    look = bundle.manifest.look.model_copy(update={"colour": tuple(colours.mean(axis=0))})
    reader = ClothReader(bundle.extended(look=look, arrays={"style/colours": colours}))
    assert [reader.read(frame) == "another style" for frame in frames] == [False, False, True]
