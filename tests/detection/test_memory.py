"""The memory's quick searches and the pattern's lighting, against their plain forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_inspector.detection.flatten import flatten
from edge_inspector.detection.lines import path_evidence
from edge_inspector.detection.manifest import Tone
from edge_inspector.detection.memory import Entries
from edge_inspector.detection.second_look import suspect_windows
from edge_inspector.teaching.clusters import Clusters


@given(st.integers(0, 99), st.integers(1, 600), st.integers(1, 12))
def test_the_nearest_entry_is_the_nearest(seed, count, rank):
    rng = np.random.default_rng(seed)
    entries = rng.normal(0, 30, (count, 12)) * (np.arange(12) < rank)
    keys = np.concatenate([rng.normal(0, 30, (300, 12)), entries[:5]]).astype(np.float32)
    squares = np.square(keys[:, None] - entries).sum(axis=2)
    indices, found = Entries(entries).nearest(keys)
    assert found == pytest.approx(squares.min(axis=1), rel=1e-3, abs=1)
    assert squares[np.arange(len(keys)), indices] == pytest.approx(squares.min(axis=1), rel=1e-3, abs=1)


def test_what_only_one_frame_shows_is_forgotten_with_it():
    rng = np.random.default_rng(0)
    frames = [rng.normal(0, 1, (200, 4)).astype(np.float32) for _ in range(5)]
    frames[2][:10] += 40
    clusters = Clusters(frames, 16, rng)
    assert (
        clusters.entries().distances(frames[2][:10]).max() < 3 < clusters.entries([2]).distances(frames[2][:10]).min()
    )


@given(st.integers(64, 500), st.integers(64, 500), st.floats(0, 1), st.floats(0, 1))
def test_a_window_lies_in_the_cloth_and_judges_its_peak(height, width, down, across):
    evidence = np.zeros((height // 4, width // 4), np.float32)
    peak = round(down * (height // 4 - 1)), round(across * (width // 4 - 1))
    evidence[peak] = 9
    (window,) = suspect_windows(evidence, 5, 3, (height, width))
    assert evidence[window.slices()].shape == window[2:] and evidence[window.inner((height, width))].max() == 9


def test_a_faint_bowed_line_outscores_a_glaring_spot():
    line, spot = np.random.default_rng(0).normal(0, 1, (2, 64, 128)).astype(np.float32)
    for column in range(128):
        line[20 + (column - 64) ** 2 // 600 :][:2, column] += 2.5
    spot[30:33, 60:63] = 50
    assert path_evidence(line, True).max() > 2 * path_evidence(spot, True).max()


def test_a_large_motif_is_not_taken_for_a_shadow():
    cloth = np.full((384, 384), 180.0)
    cloth[:170, :200] = 40
    frame = (cloth * np.linspace(0.85, 1.15, 384)).astype(np.uint8)
    tones = [Tone(level=np.log(level + 8), deviation=0.03, share=share) for level, share in ((180, 0.8), (40, 0.2))]
    assert np.ptp(flatten(frame, 1, 0.25, tones)[cloth == 180]) <= 3 < np.ptp(flatten(frame, 1, 0.25)[cloth == 180]) / 5
