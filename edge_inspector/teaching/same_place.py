"""Finds what sits at the same place in most teaching frames, since learning it as good cloth would blind the style."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_inspector.detection.cloth import colour_of
from edge_inspector.detection.flatten import STEPS_PER_DEVIATION
from edge_inspector.detection.manifest import Axis, Dust, Finding, Look

MIN_FRAMES, MAX_FRAMES = 8, 32
_LEVELS = 3
_SIGNIFICANCE = 5.0  # deviations of the mean picture, and errors of the mean at that place
_MAX_SPECK_PX, _MAX_SPECKS = 160, 64
_OPAQUE = 0.3  # change of log brightness; past it, taking a speck's picture away leaves a mark
_SKEW = 0.012  # how far a woven stripe may lean
_GROW = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (11, 11))
_LINE_ROWS, _LINE_WINDOW_PX, _WANDER_PX = 384, 25, 16
_LINE_SIGNIFICANCE = 6.0
_FAINTEST_TONE, _FAINTEST_WEAVE, _FAINTEST_COLOUR = 0.035, 0.25, 0.06  # logarithms
_MOST_FRAMES_SHARE = 0.55


def _deviation(values: np.ndarray) -> float:
    return 1.48 * float(np.median(np.abs(values.ravel()[:: 1 + values.size // 20_000 | 1])))


def lone_lines(flat: np.ndarray, frame: np.ndarray, look: Look) -> np.ndarray:
    """The columns of thin lines of another tone, weave or colour, down a frame whose warp runs down it."""
    top = max(0, (len(flat) - _LINE_ROWS) // 2)
    band = flat[top : top + _LINE_ROWS].astype(np.float32)
    profiles = [(band.mean(axis=0), _FAINTEST_TONE * STEPS_PER_DEVIATION / look.contrast)]
    if not look.tones:  # the weave shows differently in each stripe of a pattern
        profiles.append((np.log(np.abs(band[2:] - band[:-2]).mean(axis=0) + 1), _FAINTEST_WEAVE))
    if frame.ndim == 3:
        colours = colour_of(frame[top : top + _LINE_ROWS].mean(axis=0, dtype=np.float32))
        profiles += [(ratios, _FAINTEST_COLOUR) for ratios in colours.T]
    return np.concatenate([_lone_ridges(*profile) for profile in profiles])


def _lone_ridges(profile: np.ndarray, faintest: float) -> np.ndarray:
    """Those that belong to no repeat. Wider stripes are pattern."""
    profile = cv2.GaussianBlur(profile[None], (0, 0), 1.5)[0]
    reach = _LINE_WINDOW_PX // 2
    ridges = np.pad(profile[reach:-reach] - np.median(sliding_window_view(profile, _LINE_WINDOW_PX), axis=1), reach)
    sizes = np.abs(ridges)
    least = max(_LINE_SIGNIFICANCE * 1.25 * float(np.sort(sizes)[: len(sizes) * 19 // 20].mean()), faintest)
    peaks = np.flatnonzero((sizes > least / 2) & (sizes >= cv2.dilate(sizes[None], np.ones((1, 13), np.uint8))[0]))

    def repeats(column: int) -> bool:
        gaps = np.diff(peaks[np.abs(np.log(np.maximum(ridges[peaks] / ridges[column], 1e-3))) < 0.5])
        gaps = np.sort(gaps)
        return bool((np.diff(gaps) <= 0.06 * gaps[1:] + 2).any())

    return np.array([column for column in peaks.tolist() if sizes[column] > least and not repeats(column)], int)


@dataclass
class SamePlace:
    findings: list[Finding] = field(default_factory=list)
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    fields: dict[str, Any] = field(default_factory=dict)  # of the manifest


class _Moments:
    """Of flattened frames with the warp running down them, on each level of a pyramid."""

    def __init__(self, frames: Iterable[tuple[np.ndarray, np.ndarray]], look: Look) -> None:
        self.count, self.lines = 0, list[np.ndarray]()
        sums: list[np.ndarray] = []
        for flat, frame in frames:
            self.count += 1
            self.lines.append(lone_lines(flat, frame, look))
            level: np.ndarray = flat.astype(np.float32)
            for index in range(_LEVELS + 1):
                if self.count == 1:
                    sums.append(np.zeros((2, *level.shape), np.float32))
                cv2.accumulate(level, sums[index][0])
                cv2.accumulateSquare(level, sums[index][1])
                level = cv2.pyrDown(level)
        self.means = [total[0] / self.count for total in sums]
        variances = (total[1] / self.count - mean**2 for total, mean in zip(sums, self.means, strict=True))
        self.errors = [np.sqrt(np.maximum(variance, 0) / (self.count - 1)) for variance in variances]


def _beyond_stripes(mean: np.ndarray, skew: float) -> np.ndarray:
    """What the mean picture has that does not run all along the warp."""
    profile = np.median(mean[:: 1 + len(mean) // 128], axis=0)[None].astype(np.float32)
    reach = np.ones((1, 1 + 2 * round(skew * len(mean))), np.uint8)
    return mean - np.clip(mean, cv2.erode(profile, reach), cv2.dilate(profile, reach))


def _standing_out(moments: _Moments, steps_per_log: float) -> np.ndarray:
    height, width = moments.means[0].shape
    found: np.ndarray = np.zeros((height, width), np.uint8)
    for mean, error in zip(moments.means[1:], moments.errors[1:], strict=True):
        beyond = _beyond_stripes(mean, _SKEW)
        detail = _without_shading(_beyond_stripes(mean, 0), 16 * len(mean) // height)
        sizes = np.minimum(np.abs(detail), 2 * np.abs(beyond))
        # A pattern that happens to lie in step in many frames shows all over the mean, and so stands out nowhere.
        chance = _SIGNIFICANCE * (1 + 4 / moments.count) * error
        broad = max(_OPAQUE * steps_per_log, _SIGNIFICANCE * _deviation(mean - np.median(mean, axis=0)))
        marked = sizes > np.maximum(chance, _SIGNIFICANCE * max(_deviation(detail), 0.3))
        marked |= np.abs(beyond) > np.maximum(chance, broad)
        marked[[0, -1]] = marked[:, [0, -1]] = False  # blurred with their own mirror image
        found |= cv2.resize(marked.view(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST)
    return cv2.dilate(found, _GROW)


def _without_shading(image: np.ndarray, block: int) -> np.ndarray:
    size = [max(1, length // max(1, block)) for length in image.shape[::-1]]
    coarse = cv2.medianBlur(cv2.resize(image, size, interpolation=cv2.INTER_AREA), 5)
    return image - cv2.resize(coarse, image.shape[::-1])


def _running_lines(lines: list[np.ndarray], width: int) -> list[tuple[int, int]]:
    """The first column and the width of each place that has a lone line in most frames."""
    seen = np.zeros((len(lines), width), np.uint8)
    for row, columns in zip(seen, lines, strict=True):
        row[columns] = 1
    shares = cv2.dilate(seen, np.ones((1, 2 * _WANDER_PX + 1), np.uint8)).mean(axis=0)
    common = shares > _MOST_FRAMES_SHARE + np.median(shares)  # on streaky cloth, some frames agree by chance
    starts, stops = np.flatnonzero(np.diff(common, prepend=False, append=False)).reshape(-1, 2).T
    return list(zip(starts.tolist(), (stops - starts).tolist(), strict=True))


def find_same_place(frames: Iterable[tuple[np.ndarray, np.ndarray]], look: Look, warp_axis: Axis) -> SamePlace:
    """`frames` are whole and of one size: each flattened, and as it was taken."""
    steps_per_log, found = STEPS_PER_DEVIATION / look.contrast, SamePlace()

    def turned(image: np.ndarray) -> np.ndarray:
        return image if warp_axis == "y" else cv2.transpose(image)

    moments = _Moments(((turned(flat), turned(frame)) for flat, frame in frames), look)
    length, width = moments.means[0].shape
    for start, wide in _running_lines(moments.lines, width):
        box = (start, 0, wide, length) if warp_axis == "y" else (0, start, length, wide)
        found.findings.append(Finding(kind="lone_line", box=box))
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(turned(_standing_out(moments, steps_per_log)))
    fixed = cv2.GaussianBlur(_beyond_stripes(moments.means[0], 0), (0, 0), 0.9)
    fixed, specks = turned(fixed), turned(_without_shading(fixed, 16))
    things: dict[str, list[tuple[tuple[int, int, int, int], np.ndarray]]] = {"dust": [], "cover": []}
    for label, (left, top, across, down, _) in enumerate(boxes[1:].tolist(), 1):
        window = np.s_[top : top + down, left : left + across]
        inside = labels[window] == label
        is_cover = max(across, down) > _MAX_SPECK_PX or np.abs(fixed[window][inside]).max() > _OPAQUE * steps_per_log
        picture = (fixed if is_cover else specks)[window] * inside
        things["cover" if is_cover else "dust"].append(((left, top, across, down), picture))
    for (kind, own), name in zip(things.items(), ("dust", "covers"), strict=True):
        if own := sorted(own, key=lambda thing: -np.square(thing[1]).sum())[:_MAX_SPECKS]:
            found.findings += [Finding.model_validate({"kind": kind, "box": box}) for box, _ in own]
            found.arrays |= {f"{name}/{index}": picture for index, (_, picture) in enumerate(own)}
            found.fields[name] = Dust(frame_shape=fixed.shape, corners=tuple((box[1], box[0]) for box, _ in own))
    return found


def picture_of(findings: Iterable[Finding], frame: np.ndarray) -> bytes:
    """A teaching frame as a PNG, with dust boxed in blue and all else in red."""
    picture = cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR) if frame.ndim == 2 else frame.copy()
    for finding in findings:
        colour = (255, 170, 0) if finding.kind == "dust" else (40, 40, 255)
        cv2.rectangle(picture, finding.box, colour, max(1, max(frame.shape) // 700))
    return cv2.imencode(".png", picture)[1].tobytes()
