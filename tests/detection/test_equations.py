"""Each equation of the two papers, and each fast path, against a slow and plain form of it."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_inspector.detection import flatten, mscdae, ncsr, paper_rules, pooling, pyramid, restorer, spectrum
from edge_inspector.detection.edges import STRIP_PX, measure_strips
from edge_inspector.detection.manifest import NcsrLevel

seeds = st.integers(0, 2**32 - 1)


def noise(seed, shape):
    return np.random.default_rng(seed).normal(0, 16, shape).astype(np.float32)


def grey_noise(seed, shape):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def neighbourhoods(image, radius):
    padded = np.pad(image.astype(float), radius, "reflect")
    for y, x in np.ndindex(image.shape):
        yield (y, x), padded[y : y + 2 * radius + 1, x : x + 2 * radius + 1]


@given(seeds)
def test_weber_is_the_arctangent_of_relative_differences(seed):
    grey = grey_noise(seed, (7, 9))
    grey[3, 3] = 0
    fast = mscdae.weber(grey)
    for place, around in neighbourhoods(grey, 1):
        centre = float(grey[place])
        assert fast[place] == pytest.approx(math.atan((centre - around).sum() / max(centre, 1)), abs=1e-4)


def test_each_pyramid_level_is_the_last_blurred_and_halved():
    levels = pyramid.gaussian_pyramid(noise(0, (32, 64)))
    kernel = np.outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1]) / 256
    assert [level.shape for level in levels] == [(32, 64), (16, 32), (8, 16)]
    for finer, coarser in zip(levels, levels[1:], strict=False):  # noqa: RUF007
        blurred = np.reshape([(around * kernel).sum() for _, around in neighbourhoods(finer, 2)], finer.shape)
        np.testing.assert_allclose(coarser, blurred[::2, ::2], atol=1e-4)


def test_patch_norms_are_the_norms_of_patches():
    residual = noise(1, (12, 15))
    fast = mscdae.patch_norms(residual)
    for place, around in neighbourhoods(residual, mscdae.PATCH_PX // 2):
        assert fast[place] == pytest.approx(np.linalg.norm(around), rel=1e-4)


def test_cell_strengths_are_the_norms_of_cells():
    residual = noise(2, (8, 12))
    plain = [[np.linalg.norm(residual[y : y + 4, x : x + 4]) / 4 for x in (0, 4, 8)] for y in (0, 4)]
    np.testing.assert_allclose(pooling.cell_strengths(residual), plain, rtol=1e-5)


@given(seeds)
def test_levels_are_joined_by_and_then_or_then_an_opening(seed):
    ratios = [cv2.blur(noise(seed + level, (14, 14)), (5, 5)) + 1 for level in range(3)]
    first, second, third = (ratio > 1 for ratio in ratios)
    joined, opened = (first & second) | (second & third), np.zeros((14, 14), bool)
    for y, x in np.ndindex(joined.shape):
        window = np.s_[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2]
        opened[window] |= joined[window].all()
    assert np.array_equal(paper_rules.synthesize_levels(ratios) > 1, opened)


@given(seeds)
def test_a_cell_is_past_the_limits_if_any_pixel_inside_the_window_is(seed):
    residual = noise(seed, (40, 48))
    outside = (residual < -30) | (residual > 40)
    outside[:10] = outside[-10:] = outside[:, :10] = outside[:, -10:] = False
    plain = outside.reshape(10, 4, 12, 4).any(axis=(1, 3))
    assert np.array_equal(paper_rules.beyond_limits(residual, -30, 40) > 1, plain)


@given(seeds, st.integers(1, 12))
def test_the_contrast_stretch_is_a_sigmoid_about_the_median(seed, slope):
    grey = np.maximum(grey_noise(seed, (5, 5)), 1)
    plain = 1 / (1 + (np.median(grey) / grey) ** slope)
    np.testing.assert_allclose(ncsr.contrast_stretch(grey, slope), plain, atol=1e-6)


@given(st.floats(-100, 100), st.floats(0, 50))
def test_soft_threshold(value, threshold):
    plain = math.copysign(max(abs(value) - threshold, 0), value)
    assert restorer.soft_threshold(np.array(value), np.array(threshold)) == pytest.approx(plain, abs=1e-9)


def plain_restoration(image, settings, learned):
    """Eq. 5 to 10, one patch and one candidate at a time."""
    side, stride, estimate = settings.patch_px, settings.stride_px, image
    edges, reach = restorer.high_pass(image), np.abs(learned.offsets).max()

    def patch(source, top, left):
        return source[top : top + side, left : left + side].ravel().astype(float)

    for _ in range(settings.steps):
        fenced, mirrored = np.pad(estimate, reach, constant_values=1000), np.pad(estimate, reach, "reflect")
        total, count = np.zeros(image.shape), np.zeros(image.shape)
        for top in range(0, image.shape[0] - side + 1, stride):
            for left in range(0, image.shape[1] - side + 1, stride):
                cluster = np.linalg.norm(learned.centroids - patch(edges, top, left), axis=1).argmin()
                mean, atoms = learned.means[cluster], learned.atoms[cluster]
                places = [(top + reach + down, left + reach + across) for down, across in learned.offsets]
                distances = np.array([np.mean((patch(fenced, *at) - patch(estimate, top, left)) ** 2) for at in places])
                best = np.argsort(distances, kind="stable")[: settings.similar]
                codes = [atoms @ (patch(mirrored, *places[index]) - mean) for index in best]
                beta = np.average(codes, axis=0, weights=1 / (distances[best] + 1))
                gap = atoms @ (patch(image, top, left) - mean) - beta
                alpha = beta + np.sign(gap) * np.maximum(np.abs(gap) - learned.thresholds[cluster], 0)
                total[top : top + side, left : left + side] += (alpha @ atoms + mean).reshape(side, side)
                count[top : top + side, left : left + side] += 1
        estimate = total / count
    return estimate


@pytest.mark.parametrize("patches_a_band", [7, 4096])
@pytest.mark.parametrize(("patch_px", "stride_px", "steps"), [(8, 8, 1), (8, 4, 1), (6, 3, 2)])
def test_the_restorer_equals_ncsr_done_patch_by_patch(patch_px, stride_px, steps, patches_a_band, monkeypatch):
    monkeypatch.setattr(restorer, "_PATCHES_A_BAND", patches_a_band)
    settings = NcsrLevel(
        level=0, patch_px=patch_px, stride_px=stride_px, clusters=3, atoms=5, candidates=4, similar=2, steps=steps,
        shrinkage=1,
    )  # fmt: skip
    size = patch_px**2
    learned = restorer.SubDictionaries(
        centroids=noise(1, (3, size)),
        means=noise(2, (3, size)) / 8,
        atoms=np.stack([np.linalg.qr(noise(3 + cluster, (size, 5)))[0].T for cluster in range(3)]),
        thresholds=np.abs(noise(7, (3, 5))),
        offsets=np.array([(0, 9), (0, -9), (10, 3), (-10, -3)]),
    )
    image = noise(0, (48, 72))
    fast = restorer.Restorer(settings, learned).restore(image)
    np.testing.assert_allclose(fast, plain_restoration(image, settings, learned), atol=2e-3)


@pytest.mark.parametrize("shape", [(64, 64), (130, 517), (700, 420)])
def test_flattening_takes_out_a_lighting_ramp_and_keeps_a_stain(shape):
    ramp = np.exp(np.add.outer(np.linspace(-0.1, 0.1, shape[0]), np.linspace(-0.2, 0.2, shape[1])))
    logs = np.zeros(shape)
    logs[16:32, 16:32] = -0.2
    grey = (128 * ramp * np.exp(logs) - flatten.BLACK_OFFSET).round().astype(np.uint8)
    flat = flatten.flatten(grey, 1.0, 0.05) / flatten.STEPS_PER_DEVIATION * 0.05
    np.testing.assert_allclose(flat, logs, atol=0.015)


def test_signatures_are_the_mean_power_of_windowed_rows():
    patches = grey_noise(3, (2, 64, 64))
    logs = np.log(patches + 8.0)
    rows = (logs - logs.mean(axis=2, keepdims=True)) * np.hanning(64)
    plain = np.square(np.abs(np.fft.rfft(rows))).mean(axis=1)[:, spectrum.CYCLES] / 2
    np.testing.assert_allclose(spectrum.signatures(patches, 1.0), np.log(plain), atol=1e-3)


def test_strip_measures_are_plain_means():
    grey = grey_noise(4, (66, 70))  # so short that every row is sampled
    levels, detail = measure_strips(grey)
    pixels = grey.astype(float)
    window, right, below = pixels[16:32, 16:32], pixels[16:32, 18:34], pixels[18:34, 16:32]
    assert levels.shape == (4, 70 // STRIP_PX)
    assert levels[1, 1] == pytest.approx(window.mean())
    assert detail[1, 1] == pytest.approx((abs(window - right) + abs(window - below)).mean() / 2)
