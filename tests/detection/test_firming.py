"""The mark level as the line runs, on peaks whose true tail is known."""

import json
import math
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_inspector.detection.firming import Firming

TAUGHT, E_FOLD, FRAME_M2 = 1.5, 0.1, 0.1


def run(times_promised, defect=lambda area_m2: []):
    firming, rng = Firming(TAUGHT, E_FOLD, 1.0, 0.7), np.random.default_rng(0)
    peaks_a_frame = times_promised * FRAME_M2 / 100 * math.exp((TAUGHT - 1) / E_FOLD)  # above a score of 1
    for _ in range(5100):
        peaks = [(1 + rng.exponential(E_FOLD), rng.uniform(0, 2000)) for _ in range(rng.poisson(peaks_a_frame))]
        firming.add(FRAME_M2, [*peaks, *defect(firming.area_m2)])
    return firming


@pytest.mark.parametrize("times_promised", [0.3, 1, 4])
def test_the_level_moves_to_where_the_promise_holds_within_a_factor_of_two(times_promised):
    level = run(times_promised).level
    assert 0.5 < times_promised * math.exp((TAUGHT - level) / E_FOLD) < 2


@pytest.mark.parametrize(
    "score", [lambda area_m2: 1.45, lambda area_m2: 0.7 + area_m2 / 500], ids=["running", "growing"]
)
def test_a_defect_in_one_lane_does_not_raise_it(score):
    assert run(1, lambda area_m2: [(score(area_m2), 700 + area_m2 / 50)]).level < run(1).level + 0.005


@given(st.lists(st.tuples(st.floats(0, 50), st.lists(st.tuples(st.floats(0, 20), st.floats(-50, 4000))))))
def test_it_is_bounded_never_rises_for_long_defects_and_can_be_stored(frames):
    firming = Firming(TAUGHT, E_FOLD, 1.0, 0.7)
    for area_m2, regions in frames:
        firming.add(area_m2, regions)
    assert 0.85 * TAUGHT <= firming.level <= 1.2 * TAUGHT and firming.long_level <= TAUGHT
    assert Firming(**json.loads(json.dumps(asdict(firming)))) == firming
