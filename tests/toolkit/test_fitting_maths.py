"""The toolkit's equations and statistics, on inputs whose answers are known."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_inspector.teaching.photos import Photo, spread
from edge_inspector.teaching.screening import outliers
from edge_inspector.teaching.tail import Peaks, find_peaks, fit_tail
from model_tools.evaluation.metrics import Counts, auroc


def good_frames(count, seed=0):
    """Of a tenth of a megapixel, each with 200 peaks that thin out by a factor of e every 0.5."""
    heights = np.sort(np.random.default_rng(seed).exponential(0.5, (count, 200)))[:, ::-1]
    return [Peaks(row[:31], (0, 0), 0.0, 0.1) for row in heights]


def test_the_fitted_tail_finds_the_true_level_of_a_rate():
    true_level = 0.5 * np.log(2000 / 0.05)
    levels = [fit_tail(good_frames(20, seed)).level(0.05) for seed in range(100)]
    assert np.mean(levels) == pytest.approx(true_level, abs=0.1)


def test_a_broad_peak_counts_once():
    evidence = np.zeros((50, 50), np.float32)
    evidence[10:14, 20:24], evidence[12, 24], evidence[40, 5] = 3, 2.5, 2
    peaks = find_peaks(evidence)
    assert peaks.heights.tolist() == [3, 2, 0] and peaks.place_px == (40, 80)


@pytest.mark.parametrize("faulty", [0, 1, 4])
def test_several_faulty_frames_do_not_hide_each_other_and_a_vouched_one_stays(faulty):
    frames = [Peaks(np.linspace(20, 12, 31), (0, 0), 0.0, 0.1)] * (faulty + 1) + good_frames(20)
    photos = [Photo(Path(str(index)), str(index), vouched=index == 0) for index in range(len(frames))]
    assert outliers(dict(zip(photos, frames, strict=True)), 0) == photos[1 : faulty + 1]


@given(st.lists(st.integers(0, 5), min_size=1), st.lists(st.integers(0, 5), min_size=1))
def test_auroc_is_the_share_of_pairs_in_order(faulty, good):
    assert auroc(faulty, good) == pytest.approx(np.mean([(f > g) + (f == g) / 2 for f in faulty for g in good]))


def test_the_papers_measures():
    counts = Counts.of(np.array([1, 1, 1, 0, 0, 1, 0, 0, 0, 0], bool), np.arange(10) < 5)
    assert counts == Counts(hits=3, misses=2, false_alarms=1, passes=4)
    assert (counts.recall, counts.precision, counts.false_alarm_rate, counts.accuracy) == (0.6, 0.75, 0.2, 0.7)
    assert counts.f1 == pytest.approx(2 * 0.6 * 0.75 / 1.35) and Counts().f1 is None


@given(st.integers(0, 60), st.integers(1, 60))
def test_spread_takes_each_item_at_most_once_and_in_order(count, most):
    chosen = spread(range(count), most)
    assert chosen == sorted(set(chosen)) and len(chosen) == min(count, most)


@given(st.floats(1, 90), st.floats(160, 255))
def test_the_stretch_slope_is_the_least_that_takes_one_end_to_its_limit(darkest, lightest):
    dictionaries = pytest.importorskip("model_tools.dictionaries")

    def reaches(slope):
        return 1 / (1 + (120 / darkest) ** slope) <= 0.05 or 1 / (1 + (120 / lightest) ** slope) >= 0.95

    slope = dictionaries.stretch_slope(darkest, 120, lightest)
    assert reaches(slope) and not reaches(slope - 1)


def test_atoms_are_the_principal_directions_of_structure():
    dictionaries = pytest.importorskip("model_tools.dictionaries")
    rng = np.random.default_rng(0)
    patches = rng.normal(size=(500, 16)) * np.linspace(1, 9, 16) + rng.normal(0, 30, (500, 1))
    structure = patches - patches.mean(axis=1, keepdims=True)
    plain = np.linalg.svd(structure - structure.mean(axis=0), full_matrices=False)[2][:4]
    np.testing.assert_allclose(np.abs(dictionaries.principal_atoms(patches, 4) @ plain.T), np.eye(4), atol=1e-6)


def test_salt_and_pepper_hits_its_share_half_each_way():
    autoencoders = pytest.importorskip("model_tools.autoencoders")
    corrupted = autoencoders.salt_and_pepper(np.zeros((400, 400)), 0.1, np.random.default_rng(0))
    assert [(corrupted > 7).mean(), (corrupted < -7).mean()] == pytest.approx([0.05, 0.05], abs=0.003)
