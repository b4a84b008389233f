"""The simulated loom's defects share no code with those that the weights were fitted on."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_inspector.detection.results import Box
from edge_inspector.naming.kinds import KINDS, Namer
from edge_inspector.simulation.defects import plant
from edge_inspector.simulation.stills import still_frame

NAMES = {"hole": "hole", "stain": "stain", "knot": "knot", "broken_end": "end", "missing_pick": "pick"}


def planted(kind, style="twill", seed=3, **size):
    frame, truth = still_frame(style, (512, 384), seed, [plant(kind, 24, 32, **size)])
    return frame, Box(*cv2.boundingRect(cv2.dilate(truth, np.ones((11, 11), np.uint8))))


@pytest.mark.parametrize("style", ["twill", "plain", "check"])
@pytest.mark.parametrize("kind", NAMES)
def test_each_kind_is_named_whichever_way_the_warp_runs(style, kind):
    frame, (x, y, width, height) = planted(kind, style)
    assert Namer().name(frame, Box(x, y, width, height), "y").kind == NAMES[kind]
    assert Namer().name(frame.T.copy(), Box(y, x, height, width), "x").kind == NAMES[kind]


@pytest.mark.parametrize("style", ["twill", "plain"])
def test_a_long_slub_is_a_knot_and_no_broken_thread(style):
    assert Namer().name(*planted("slub", style, width_mm=19), "y").kind == "knot"


@pytest.mark.parametrize("kind", NAMES)
def test_a_name_does_not_hang_on_how_tight_the_box_is(kind):
    frame, (x, y, width, height) = planted(kind)
    for more in (-3, 8):
        left, top = max(x - more, 0), max(y - more, 0)
        box = Box(left, top, min(x + width + more, 512) - left, min(y + height + more, 384) - top)
        assert Namer().name(frame, box, "y").kind == NAMES[kind]


@pytest.mark.parametrize("style", ["twill", "plain", "check"])
@pytest.mark.parametrize("rows_beyond", [0, 16, 100])
def test_a_tightly_boxed_hole_is_no_quiet_knot_even_as_it_comes_into_view(style, rows_beyond):
    frame, (x, y, width, height) = planted("hole", style)
    box = Box(x + 4, y + 4, width - 8, height - 8)
    assert Namer().name(frame[: box.y + box.height + rows_beyond], box, "y").kind == "hole"


def test_background_beside_the_cloth_changes_nothing():
    frame, box = planted("stain")
    wider = np.pad(frame, ((0, 0), (200, 0)))
    assert Namer().name(wider, box._replace(x=box.x + 200), "y", Box(200, 0, 512, 384)) == Namer().name(frame, box, "y")


def test_a_few_corrections_rename_the_like_and_leave_the_rest():
    spots = [Namer().name(*planted("hole", seed=seed, width_mm=2 + seed / 5), "y") for seed in range(6)]
    namer = Namer([(spot.features, "stain") for spot in spots[:3]] + [((1.0, 2.0), "from another version")])
    assert [namer.kind_of(spot.features) for spot in spots] == ["stain"] * 6
    assert [namer.name(*planted(kind), "y").kind for kind in ("knot", "broken_end")] == ["knot", "end"]


def test_the_last_correction_of_a_defect_holds():
    features = Namer().name(*planted("knot"), "y").features
    assert Namer([(features, "hole"), (list(features), "seam")]).kind_of(features) == "seam"


@settings(max_examples=40)
@given(
    st.data(), st.sampled_from([(64, 64), (70, 2000), (900, 700, 3)]), st.sampled_from([(0, 1), (255, 256), (0, 256)])
)
def test_any_box_on_any_frame_gets_a_kind(data, shape, levels):
    frame = np.random.default_rng(0).integers(*levels, shape).astype(np.uint8)
    x, y = (data.draw(st.integers(0, length - 1)) for length in shape[1::-1])
    width, height = (data.draw(st.just(most) | st.integers(1, most)) for most in (shape[1] - x, shape[0] - y))
    name = Namer().name(frame, Box(x, y, width, height), "y")
    assert name.kind in KINDS and np.isfinite(name.features).all()
