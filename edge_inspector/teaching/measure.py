"""Measures each teaching frame before anything is known about the style."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge_inspector.detection.cloth import colour_of
from edge_inspector.detection.edges import find_cloth, measure_strips
from edge_inspector.detection.flatten import block_means, fit_plain, lighting_design, log_brightness, surface
from edge_inspector.detection.manifest import Axis, Look
from edge_inspector.detection.memory import cell_colours, colour_range
from edge_inspector.detection.spectrum import PATCH_PX, sample_patches, signatures
from edge_inspector.detection.workers import Workers
from edge_inspector.imaging.images import to_grey
from edge_inspector.teaching.photos import Photo, spread

_FIRST_SAMPLE = 16
_VARIED_PATCHES = 600  # in all, at the least


@dataclass(frozen=True)
class Measures:
    photo: Photo
    brightness: float
    contrast: float
    cloth_share: float
    strip_levels: np.ndarray  # low and high, over the mean
    strip_detail: float  # low, over the mean
    colour: np.ndarray | None
    signatures: np.ndarray  # of the patches that an inspection would take
    varied_signatures: np.ndarray  # of other patches, slightly tilted, zoomed and softened
    thumbnail: np.ndarray
    shape: tuple[int, ...]  # of the cloth
    blocks: np.ndarray  # log brightness, as the lighting is fitted to it
    frame_shape: tuple[int, ...]
    coarse_contrast: float  # of what is larger than a thread
    cell_colours: np.ndarray | None  # rows of the two ratios: mean, mean square, then three deciles


def _upright(grey: np.ndarray, warp_axis: Axis) -> np.ndarray:
    return grey if warp_axis == "y" else grey.T


def _rough_look(frames: Sequence[np.ndarray], warp_axis: Axis) -> Look:
    """Enough to find the cloth by, taking it to be what the middle of most frames shows."""
    middles = [np.array_split(np.stack(measure_strips(_upright(frame, warp_axis))), 3, axis=2)[1] for frame in frames]
    level, detail = np.median([np.median(middle, axis=(1, 2)) for middle in middles], axis=0)
    return Look(
        brightness=max(level, 1),
        contrast=1,
        strip_levels=(0.8, 1.1),
        strip_detail=0.85 * detail,
        least_cloth_share=0.3,
        style_limit=1,
    )


def first_impression(photos: Sequence[Photo], warp_axis: Axis | None, workers: Workers) -> tuple[Look, Axis]:
    """A rough look, and the warp's direction: down the frame, unless the cloth's edges run across it."""
    frames = workers.all(lambda photo: to_grey(photo.read()), spread(photos, _FIRST_SAMPLE))

    def share_with_edges(axis: Axis) -> float:
        look = _rough_look(frames, axis)
        return float(np.mean([find_cloth(frame, look, axis, None)[2:] != frame.shape[::-1] for frame in frames]))

    if warp_axis is None:
        warp_axis = "x" if share_with_edges("x") > 0.7 > share_with_edges("y") else "y"
    return _rough_look(frames, warp_axis), warp_axis


def _varied_patch(upright: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    side_px = min(PATCH_PX + 12, *upright.shape)
    top, left = (rng.integers(length - side_px + 1) for length in upright.shape)
    patch: np.ndarray = upright[top : top + side_px, left : left + side_px].astype(np.float32)
    if rng.random() < 0.5:
        turn = cv2.getRotationMatrix2D((side_px / 2,) * 2, rng.normal(0, 1.5), 1 + rng.normal(0, 0.015))
        patch = cv2.warpAffine(patch, turn, patch.shape, flags=cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT)
        patch += (cv2.GaussianBlur(patch, (3, 3), 0.6) - patch) * rng.uniform(-0.3, 0.5)
        patch = patch + rng.standard_normal(patch.shape, np.float32) * rng.uniform(0, 1)
    margin = (side_px - PATCH_PX) // 2
    return np.clip(patch[margin:, margin:][:PATCH_PX, :PATCH_PX].round(), 0, 255).astype(np.uint8)


def _colour_figures(pixels: np.ndarray) -> np.ndarray:
    colours = cell_colours(pixels)
    means, deviations = (figures[:, 0] for figures in cv2.meanStdDev(colours))
    return np.array([means, means**2 + deviations**2, *colour_range(colours)])


def measure(photo: Photo, rough: Look, warp_axis: Axis, frames: int, rng: np.random.Generator) -> Measures:
    frame = photo.read(rough.brightness)
    whole = to_grey(frame)
    x, y, width, height = find_cloth(whole, rough, warp_axis, None)
    grey = whole[y : y + height, x : x + width]
    brightness = max(float(grey.mean()), 1)
    gain, upright = brightness / rough.brightness, _upright(grey, warp_axis)
    logs = log_brightness(grey, gain)
    blocks = block_means(logs)
    rows, columns = surface(fit_plain(blocks, lighting_design(grey.shape)), grey.shape)
    logs -= rows @ columns
    levels, detail = measure_strips(upright)
    return Measures(
        photo,
        brightness,
        float(cv2.meanStdDev(logs)[1][0, 0]),
        grey.size / whole.size,
        np.percentile(levels, [1, 99]) / brightness,
        float(np.percentile(detail, 2)) / brightness,
        colour_of(frame[y : y + height : 5, x : x + width : 5].mean(axis=(0, 1))) if frame.ndim == 3 else None,
        signatures(sample_patches(grey, warp_axis), gain),
        signatures(np.stack([_varied_patch(upright, rng) for _ in range(max(4, _VARIED_PATCHES // frames))]), gain),
        cv2.resize(logs, (48, 48), interpolation=cv2.INTER_AREA),
        grey.shape,
        blocks.astype(np.float32),
        whole.shape,
        float(cv2.pyrDown(cv2.pyrDown(logs[:512, :1024])).std()),
        _colour_figures(frame[y : y + height, x : x + width]) if frame.ndim == 3 else None,
    )
