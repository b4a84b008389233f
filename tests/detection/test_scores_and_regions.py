import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_inspector.detection.manifest import Calibration
from edge_inspector.detection.regions import find_regions, shape_class, suspect_cells
from edge_inspector.detection.results import Box
from edge_inspector.detection.scoring import false_alarms_per_megapixel, score_at

tails = st.builds(
    Calibration,
    base=st.floats(-6, 0),
    level=st.floats(2, 10),
    outline=st.just(1.0),
    tail_start=st.floats(0, 2),
    tail_scale=st.floats(0.1, 2),
    tail_peaks_per_megapixel=st.floats(1, 100),
)


def regions_of(scores, floor=1.0):
    cloth = Box(100, 0, scores.shape[1] * 4, scores.shape[0] * 4)
    return find_regions(scores, suspect_cells(scores, 0.85, floor, {}), floor, cloth, "y")


@given(st.lists(tails, min_size=1, max_size=3), st.floats(1e-6, 0.5))
def test_a_rate_of_false_alarms_and_its_score_are_inverses(calibrations, rate):
    assert false_alarms_per_megapixel(score_at(rate, calibrations), calibrations) == pytest.approx(rate, rel=1e-6)


@given(st.integers(0, 2**32 - 1), st.sampled_from([0.7, 1.0, 1.3]))
def test_the_highest_cell_always_leads_the_regions_and_none_is_below_the_floor(seed, floor):
    scores = np.random.default_rng(seed).normal(0, 0.45, (30, 40)).astype(np.float32)
    regions, flagged = regions_of(scores, floor)
    heights = [region.score for region in regions]
    assert heights == sorted(heights, reverse=True)
    assert all(height > floor for height in heights)
    assert bool(regions) == (scores.max() > floor) == flagged.any()
    if regions:
        assert heights[0] == scores.max() and flagged.flat[scores.argmax()]


@pytest.mark.parametrize("floor", [0.5, 1.0])
def test_a_glaring_fault_is_boxed_without_its_halo_whatever_the_floor(floor):
    scores = np.zeros((40, 40), np.float32)
    scores[10:26, 10:26], scores[16:20, 17:19] = 2, 20
    assert [region.box for region in regions_of(scores, floor)[0]] == [Box(168, 64, 8, 16)]


@pytest.mark.parametrize(
    ("width_px", "height_px", "warp_axis", "shape"),
    [(8, 12, "y", "spot"), (8, 200, "y", "warpwise"), (8, 200, "x", "weftwise"), (90, 120, "y", "area")],
)
def test_shape_classes(width_px, height_px, warp_axis, shape):
    assert shape_class(width_px, height_px, warp_axis) == shape
