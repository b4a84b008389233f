"""The shift between frames is right or unknown, never a repeat of the weave away."""

from types import SimpleNamespace

import numpy as np
import pytest

from edge_inspector.imaging.orientation import as_seen, upright, upright_point
from edge_inspector.imaging.travel import ClothFollower, Strip, measure_shift
from edge_inspector.simulation.cloth import Cloth
from edge_inspector.simulation.optics import Optics, Speck
from edge_inspector.simulation.weave import STYLES, Weave


def camera(style):
    cloth, optics = Cloth(Weave(style, 256, 0.125)), Optics(256, 384)
    optics.specks.append(Speck(100, 200))
    return lambda top_px: Strip.of(optics.expose(cloth, top_px * 0.125))


@pytest.mark.parametrize("style", STYLES)
def test_a_shift_is_right_or_unknown(style):
    strip_at, rng = camera(style), np.random.default_rng(0)
    for shift_px in (0, *rng.uniform(-154, 154, 25), *rng.uniform(154, 1500, 40)):
        start_px = rng.uniform(0, 1000)
        found_px = measure_shift(strip_at(start_px), strip_at(start_px + shift_px), abs(shift_px) <= 154)
        if found_px is not None or abs(shift_px) <= 154:  # as far as a config may let it move
            assert found_px == pytest.approx(shift_px, abs=1)


@pytest.mark.parametrize("repeat_px", [8, 16, 32, 64, 128])
def test_a_pattern_with_nothing_but_repeats_gives_no_answer(repeat_px):
    tile = np.random.default_rng(0).integers(60, 200, (repeat_px, repeat_px), np.uint8)
    pattern = np.tile(tile, (512 // repeat_px, 256 // repeat_px))
    cloth, optics = Cloth(SimpleNamespace(width_px=256, mm_per_px=1, strip=lambda _: pattern)), Optics(256, 384)
    for shift_px in (22, 70, 131):
        assert measure_shift(Strip.of(optics.expose(cloth, 0)), Strip.of(optics.expose(cloth, shift_px))) is None


def test_errors_do_not_add_up_on_slow_cloth():
    strip_at, follower = camera("twill"), ClothFollower()
    assert sum(follower.follow(strip_at(0.7 * n)).forward_px for n in range(301)) == pytest.approx(210, abs=1)


@pytest.mark.parametrize("cloth_moves", ["up", "down", "left", "right"])
def test_points_turn_with_their_picture(cloth_moves):
    picture = np.arange(12).reshape(3, 4)
    x_px, y_px = upright_point(1.5, 0.5, picture.shape, cloth_moves)
    assert upright(picture, cloth_moves)[int(y_px), int(x_px)] == picture[0, 1]
    assert np.array_equal(as_seen(upright(picture, cloth_moves), cloth_moves), picture)
