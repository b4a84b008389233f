"""Describes a defect in a few dozen numbers: its shape, its tone, and what it does to the weave.

Each is relative to the cloth around it, so that one set of weights serves every style.
"""

import math

import cv2
import numpy as np

from edge_inspector.detection.manifest import Axis
from edge_inspector.detection.results import Box
from edge_inspector.imaging.images import to_grey

_LONGEST_PX = 400  # a larger window is shrunk
_LEAST_PX = 144
_LOGS = np.log(np.arange(256, dtype=np.float32) + 8)
# From the logarithms of blue, green and red to brightness and two ratios.
_OPPONENTS = np.array([[0.2, 0.5, 0.3], [0.5, -0.5, 0], [0, -0.5, 0.5]], np.float32)


def _blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (2 * math.ceil(2 * sigma) + 1,) * 2, sigma)


def _mean(image: np.ndarray, where: np.ndarray) -> float:
    return cv2.mean(image, where.view(np.uint8))[0]


def _ratio(inside: float, outside: float) -> float:
    return math.log((inside + 1e-7) / (outside + 1e-7))


def _sample(image: np.ndarray, where: np.ndarray, most: int = 1500) -> np.ndarray:
    places = np.flatnonzero(where)
    return image.reshape(where.size, *image.shape[2:])[places[:: len(places) // most + 1]]


def _quantiles(values: np.ndarray, *shares: float) -> list[float]:
    return np.sort(values)[[round(share * (len(values) - 1)) for share in shares]].tolist()


def _span(start: int, size: int, limit: int, other_size: int) -> slice:
    """The box and some cloth each side of it. Of a long thin defect, the middle is enough."""
    wanted = _LONGEST_PX if size > max(_LONGEST_PX, 4 * other_size) else max(_LEAST_PX, size + 96, other_size // 2)
    first = min(max(start + (size - wanted) // 2, 0), max(limit - wanted, 0))
    return slice(first, first + wanted)


def _window(frame: np.ndarray, box: Box) -> tuple[np.ndarray, np.ndarray]:
    """Log brightness and colour around the box, and which of it is the box."""
    rows = _span(box.y, box.height, frame.shape[0], box.width)
    columns = _span(box.x, box.width, frame.shape[1], box.height)
    pixels = np.ascontiguousarray(frame[rows, columns])
    inside: np.ndarray = np.zeros(pixels.shape[:2], np.uint8)
    top, left = box.y - rows.start, box.x - columns.start
    inside[max(top, 0) : top + box.height, max(left, 0) : left + box.width] = 1
    if (zoom := 1.3 * _LONGEST_PX / max(inside.shape)) < 1:
        size = [max(round(length * zoom), 32) for length in inside.shape[::-1]]
        pixels, inside = (cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in (pixels, inside * 255))
    logs = cv2.LUT(pixels, _LOGS)
    return cv2.transform(logs, _OPPONENTS) if logs.ndim == 3 else logs[..., None], inside > 0


def _regular(grey: np.ndarray) -> np.ndarray:
    """The part of a picture that repeats: the peaks of its spectrum."""
    height, width = grey.shape
    padded = np.zeros((cv2.getOptimalDFTSize(height), cv2.getOptimalDFTSize(width)), np.float32)
    padded[:height, :width] = grey - grey.mean()
    spectrum = cv2.dft(padded, flags=cv2.DFT_COMPLEX_OUTPUT)
    heights = np.fft.fftshift(np.abs(spectrum.view(np.complex64)[..., 0]))
    # A line's ridge is no peak: a peak stands out along both axes.
    around = np.maximum(cv2.blur(heights, (15, 1)), cv2.blur(heights, (1, 15)))
    peaks = (heights > 2.6 * around) & (heights > 4 * cv2.blur(heights, (15, 15)))
    middle_y, middle_x = (length // 2 for length in peaks.shape)
    peaks[middle_y - 3 : middle_y + 4, middle_x - 3 : middle_x + 4] = False
    kept = np.fft.ifftshift(cv2.dilate(peaks.view(np.uint8), np.ones((3, 3), np.uint8))).astype(np.float32)
    spectrum.view(np.complex64)[..., 0] *= kept
    return cv2.idft(spectrum, flags=cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE)[:height, :width]


def _strangeness(colours: np.ndarray, around: np.ndarray) -> np.ndarray:
    """How far each pixel's colour lies from nearly all those around the defect, in their own spread."""
    known = _sample(colours, around, 96)
    small = np.atleast_3d(colours[::2, ::2]).reshape(-1, colours.shape[2])
    gaps = small @ (-2 * known.T) + np.square(known).sum(axis=1)
    groups = gaps[:, : len(known) // 2].min(axis=1), gaps[:, len(known) // 2 :].min(axis=1)
    distance = np.sqrt(np.maximum(np.maximum(*groups) + np.square(small).sum(axis=1), 0))
    return cv2.resize(distance.reshape(colours[::2, ::2].shape[:2]), around.shape[::-1])


def _shape(core: np.ndarray, inside: np.ndarray) -> list[float]:
    moments = cv2.moments(core.view(np.uint8), True)
    area = moments["m00"]
    xx, yy, xy = moments["mu20"] / area + 0.3, moments["mu02"] / area + 0.3, moments["mu11"] / area
    split = math.hypot(xx - yy, 2 * xy)
    long, short = (xx + yy + split) / 2, (xx + yy - split) / 2
    thickness = float(cv2.distanceTransform(core.view(np.uint8), cv2.DIST_L2, 3).clip(0, 200).max())
    return [
        *map(math.log, (area, xx, yy, long / short, thickness + 0.5, area / math.sqrt(long * short))),
        (xx - yy) / (xx + yy),
        abs(2 * xy) / (xx + yy),
        area / np.count_nonzero(inside),
    ]


def _lines(rest: np.ndarray, inside: np.ndarray) -> list[float]:
    """For rows and then columns: how much of the defect is straight, and whether it runs on past the box."""
    found = []
    for image, where in ((rest, inside), (rest.T, inside.T)):
        rows, columns = where.any(axis=1), where.any(axis=0)
        within = image[:, columns].mean(axis=1)
        found.append(_ratio(float(within[rows].var()), float(image[rows][:, columns].var())))
        beyond = image[:, ~columns].mean(axis=1) if np.count_nonzero(~columns) > 16 else within
        within, beyond = within - np.median(within), beyond - np.median(beyond)
        found.append(float(np.clip(within[rows] @ beyond[rows] / (within[rows] @ within[rows] + 1e-9), -0.3, 1)))
        found.append(_ratio(float(np.square(within[rows]).max()), _quantiles(np.square(within), 0.6)[0] + 1e-6))
    return found


def _right_across(frame: np.ndarray, box: Box) -> list[float]:
    """Whether a light, dark or stitched band runs across the view through the box, however little of it that holds."""
    middle, reach = box.y + box.height // 2, min(box.height // 2 + 110, 260)
    left = min(max(box.x + box.width // 2 - 300, 0), max(frame.shape[1] - 600, 0))
    top = max(middle - reach, 0)
    grey = cv2.LUT(to_grey(np.ascontiguousarray(frame[top : middle + reach, left : left + 600])), _LOGS)
    stitches = np.abs(cv2.Sobel(_blur(grey, 1.2), cv2.CV_32F, 1, 0))
    size = (12, max(len(grey) // 2, 1))
    cells = [cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in (grey, stitches)]
    cells[1] = np.log(cv2.blur(cells[1], (1, 3)) + 0.004)
    places = (np.arange(12) + 0.5) * grey.shape[1] / 12 + left - box.x - box.width / 2
    shifts = np.round(np.linspace(-0.24, 0.24, 17)[:, None] * places / 2).astype(int)
    rows = np.clip(np.arange(size[1])[:, None, None] + shifts, 0, size[1] - 1)  # row, slope, column
    in_box = abs(2 * np.arange(size[1]) + top - middle) <= box.height / 2 + 2
    found = []
    for image in (cells[0], -cells[0], cells[1]):
        image = image - np.sort(image, axis=0)[len(image) // 2]
        lines = np.sort(image[rows, np.arange(12)], axis=2)[..., 3]  # what three quarters of each line reach
        slope = int(lines[in_box].max(axis=0).argmax())
        best, elsewhere = float(lines[in_box, slope].max()), float(lines[~in_box, slope].max(initial=0))
        standing_out = max(best - elsewhere, 0) / (abs(best) + 0.03)
        width = np.count_nonzero(lines[in_box, slope] > best / 2)
        found += [
            math.asinh(best / 0.08),
            standing_out,
            standing_out * math.log1p(width),
            standing_out * abs(slope - 8) ** 0.5,
        ]
    return found


def _tails(images: list[np.ndarray], inside: np.ndarray) -> list[float]:
    """How far the box's extremes lie from the window's middle. They need no good cloth around the box."""
    found = []
    for image in images:
        low, middle, high = _quantiles(image[::3, ::3].ravel(), 0.3, 0.5, 0.7)
        least, most = _quantiles(_sample(image, inside, 4000), 0.005, 0.995)
        below, above = max(middle - least, 0), max(most - middle, 0)
        found += [_ratio(below + above, high - low + 0.002), (above - below) / (above + below + 0.005)]
        found.append(math.log(below + above + 0.01))
    return found


def describe(frame: np.ndarray, box: Box, warp_axis: Axis) -> np.ndarray:
    """`frame` is grey or BGR, and shows cloth only."""
    if warp_axis == "x":
        frame, box = frame.swapaxes(0, 1), Box(box.y, box.x, box.height, box.width)
    logs, inside = _window(frame, box)
    grey = np.ascontiguousarray(logs[..., 0])
    regular = _regular(grey)
    rest = grey - regular
    scale = float(np.clip(min(box.width, box.height) / 16, 1, 3))
    smooth = _blur(rest, scale)
    fine, coarse = rest - _blur(rest, 1.2), _blur(rest, 1.2) - _blur(rest, 4)
    around = ~inside
    if around.mean() < 0.2:  # then the most ordinary of the box stands in
        oddness = _blur(np.abs(smooth - _quantiles(smooth[::5, ::5].ravel(), 0.5)[0]) + 2 * np.abs(coarse), 6)
        around |= oddness <= _quantiles(oddness[::5, ::5].ravel(), 0.3)[0]
    darkest, low, level, high, lightest = _quantiles(_sample(smooth, around), 0.01, 0.16, 0.5, 0.84, 0.99)
    noise = (high - low) / 2 + 0.002
    colours = np.atleast_3d(_blur(logs, scale))
    strange = _strangeness(np.dstack([smooth, colours[..., 1:]]), around)

    gradients = [cv2.Sobel(_blur(grey, 0.8), cv2.CV_32F, *order) for order in ((1, 0), (0, 1))]
    disorder = _blur(fine * fine + coarse * coarse, 1.5 * scale)
    # The core is where the defect shows most, in tone or else in texture.
    usual_strange, usual_disorder = (_quantiles(_sample(image, around), 0.97)[0] for image in (strange, disorder))
    salience = strange / (usual_strange + 0.5 * noise) + np.sqrt(disorder / (usual_disorder + 1e-6))
    floor, peak = _quantiles(_sample(salience, around), 0.5)[0], _quantiles(_sample(salience, inside), 0.99)[0]
    core = inside & (salience >= min(peak, floor + 0.45 * (peak - floor)))

    tones = _quantiles(_sample(smooth, core) - level, 0.05, 0.5, 0.95)
    plain_tones = _quantiles(_sample(grey, core), 0.03, 0.5, 0.97)
    usual_tones = _quantiles(_sample(grey, around), 0.03, 0.5, 0.97)
    depth = max(-tones[0], tones[2], noise)
    steepness = _quantiles(_sample(cv2.magnitude(*np.gradient(smooth)), inside), 0.98)[0]
    textures = [np.square(image) for image in (fine, coarse, grey - _blur(grey, 1.2), *gradients)]
    textures += [np.square(gradients[0] * gradients[1]) ** 0.5]
    weave = regular - _blur(regular, 8)
    matched, woven = (grey - _blur(grey, 8)) * weave, weave * weave + 1e-6
    hue, usual_hue = (np.median(_sample(colours, where, 300), axis=0)[1:] for where in (core, around))
    hue_spread = float(np.linalg.norm(_sample(colours, around, 300).std(axis=0)[1:]))
    across, along = box.width / frame.shape[1], box.height / frame.shape[0]
    features = [
        *map(math.log, (box.width, box.height, noise, peak / (floor + 1e-3) + 1)),
        float(np.clip(math.log(box.width / box.height), -2.5, 2.5)),
        *(max(share, 0.5) for share in (across, along)),
        *_shape(core, inside),
        *_lines(_blur(rest, 1), inside),
        *_right_across(frame, box),
        *_tails([coarse, _blur(rest, 7), np.sqrt(disorder)], inside),
        *(math.asinh(tone / 0.2) for tone in tones),
        *(tone / depth for tone in tones),
        math.log(depth / noise),
        *(math.asinh((tone - usual) / 0.2) for tone, usual in zip(plain_tones, usual_tones, strict=True)),
        _mean((smooth < darkest - noise).view(np.uint8), inside),
        _mean((smooth > lightest + noise).view(np.uint8), inside),
        _ratio(steepness * scale, depth),
        *(_ratio(_mean(image, where), _mean(image, around)) for image in textures for where in (core, inside)),
        *(_ratio(_mean(image, core), depth**2) for image in textures[:2]),
        *(float(np.clip(_mean(matched, where) / _mean(woven, where), -0.5, 2)) for where in (core, inside)),
        _ratio(_mean(woven, around), _mean(textures[0], around) + _mean(textures[1], around)),
        math.asinh(float(np.linalg.norm(hue - usual_hue)) / 0.05),
        math.asinh(hue_spread / 0.05),
    ]
    return np.array(features, np.float32)
