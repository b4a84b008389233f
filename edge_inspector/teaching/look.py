"""From the frames' measures: which frames are wrong all over, and how the rest look."""

from collections.abc import Sequence

import numpy as np

from edge_inspector.detection.flatten import fit_patterned, fit_plain, lighting_design, tone_likelihoods
from edge_inspector.detection.manifest import Colours, Look, Tone
from edge_inspector.detection.style_check import GAINS, signature_distances
from edge_inspector.teaching.measure import Measures
from edge_inspector.teaching.photos import spread

_LEAST_CONTRAST = 0.004  # half a grey level at mid grey
MOST_CONTRAST = 0.25  # a coarser unit would lose faint defects on the plain ground of a bold pattern
COLOUR_UNITS = (0.08, 0.25)  # the least and the most
_LEAST_PATTERN = 0.08  # deviation of log brightness from block to block
_TONES = 6
_STYLE_LIMIT = 1.3  # good cloth lies near 0.7
_STRANGER_LIMIT = 2.0
_LEAST_CLOTH_SHARE = 0.4


def fit_signature(frames: Sequence[Measures]) -> tuple[np.ndarray, np.ndarray]:
    """Mean and whitening. The added variance lets each band, and all together, drift a little from what was seen."""
    found = np.concatenate([frame.varied_signatures for frame in frames])
    covariance = np.cov(found.T) + 0.05 * np.eye(found.shape[1]) + 0.1
    return found.mean(axis=0), np.linalg.cholesky(np.linalg.inv(covariance)).astype(np.float32)


def _strangers(frames: Sequence[Measures]) -> list[Measures]:
    """Frames of other cloth, or out of focus: far from the three quarters that agree best."""
    typical = np.array([np.median(frame.signatures, axis=0) for frame in frames])
    order = np.square(typical - np.median(typical, axis=0)).sum(axis=1).argsort()
    model = fit_signature([frames[index] for index in order[: -(-len(frames) * 3 // 4)]])
    return [frame for frame in frames if signature_distances(frame.signatures, *model).min() > _STRANGER_LIMIT]


def wrong_all_over(frames: Sequence[Measures]) -> dict[str, str]:
    """Why each blank, badly lit or foreign frame is no use, by name."""
    reasons = {frame.photo.name: "blank" for frame in frames if frame.contrast < _LEAST_CONTRAST}
    if rest := [frame for frame in frames if frame.photo.name not in reasons]:
        brightness = np.median([frame.brightness for frame in rest])
        for frame in rest:
            if not GAINS[0] < frame.brightness / brightness < GAINS[1]:
                reasons[frame.photo.name] = "too dark" if frame.brightness < brightness else "too bright"
    if rest := [frame for frame in frames if frame.photo.name not in reasons]:
        reasons |= {frame.photo.name: "blank, out of focus or another style" for frame in _strangers(rest)}
    vouched = {frame.photo.name for frame in frames if frame.photo.vouched}
    return {name: why for name, why in reasons.items() if name not in vouched}


def _fit_tones(values: np.ndarray, tones: np.ndarray) -> np.ndarray:
    """A mixture of Gaussians, by expectation and maximisation."""
    for _ in range(8):
        weights = tone_likelihoods(values, tones, 0) + 1e-12
        weights /= weights.sum(axis=0)
        totals = weights.sum(axis=1)
        levels = weights @ values / totals
        deviations = np.sqrt((weights * np.square(values - levels[:, None])).sum(axis=1) / totals + 1e-4)
        tones = np.stack([levels, deviations, totals / len(values)])
    return tones


def learn_tones(frames: Sequence[Measures], brightness: float) -> tuple[Tone, ...]:
    """The levels of a large pattern, fitted by turns with each frame's lighting. Plain cloth has none."""
    frames = spread(frames, 24)
    designs = [lighting_design(frame.shape) for frame in frames]
    evened = [f.blocks - design @ fit_plain(f.blocks, design) for f, design in zip(frames, designs, strict=True)]
    if np.median([blocks.std() for blocks in evened]) < _LEAST_PATTERN:
        return ()
    offsets = [-np.log(frame.brightness / brightness) for frame in frames]
    values = np.concatenate([frame.blocks - offset for frame, offset in zip(frames, offsets, strict=True)])
    low, high = np.percentile(values, [2, 98])
    tones = np.stack([np.linspace(low, high, _TONES), np.full(_TONES, values.std() / 2), np.full(_TONES, 1 / _TONES)])
    for _ in range(4):
        tones = _fit_tones(values[:: 1 + len(values) // 8000], tones)
        fits = zip(frames, designs, offsets, strict=True)
        values = np.concatenate([f.blocks - d @ fit_patterned(f.blocks, d, tones, offset) for f, d, offset in fits])
    return tuple(
        Tone(level=level, deviation=deviation, share=share) for level, deviation, share in tones.T if share > 0.005
    )


def learn_look(frames: Sequence[Measures], in_colour: bool) -> tuple[Look, dict[str, np.ndarray]]:
    brightness = float(np.median([frame.brightness for frame in frames]))
    mean, whitening = fit_signature(frames)
    farthest = max(float(signature_distances(frame.signatures, mean, whitening).min()) for frame in frames)
    low, high = np.array([frame.strip_levels for frame in frames]).T
    colours = [frame.colour for frame in frames if frame.colour is not None]
    look = Look(
        brightness=brightness,
        contrast=float(np.clip(np.median([frame.contrast for frame in frames]), _LEAST_CONTRAST, MOST_CONTRAST)),
        strip_levels=(np.percentile(low, 20), np.percentile(high, 80)),
        strip_detail=np.percentile([frame.strip_detail for frame in frames], 20) * brightness,
        least_cloth_share=min(_LEAST_CLOTH_SHARE, 0.7 * min(frame.cloth_share for frame in frames)),
        style_limit=max(_STYLE_LIMIT, 1.2 * farthest),
        colour=tuple(np.median(colours, axis=0).tolist()) if in_colour else None,
        tones=learn_tones(frames, brightness),
    )
    arrays = {"style/mean": mean, "style/whitening": whitening}
    return look, arrays | ({"style/colours": np.array(spread(colours, 200), np.float32)} if in_colour else {})


def learn_colours(frames: Sequence[Measures]) -> Colours:
    figures = np.array([frame.cell_colours for frame in frames])
    (centre, mean_square), deciles = figures[:, :2].mean(axis=0), np.median(figures[:, 2:], axis=0)
    unit = np.clip(np.sqrt(np.abs(mean_square - centre**2).mean()), *COLOUR_UNITS)
    return Colours(centre=tuple(centre), deciles=deciles.tolist(), unit=unit)


def is_plain(frames: Sequence[Measures]) -> bool:
    """Whether the cloth has nothing to remember but its weave."""
    colours = [np.ptp(frame.cell_colours[2:], axis=0).max() for frame in frames if frame.cell_colours is not None]
    coarse = np.median([frame.coarse_contrast for frame in frames])
    return bool(coarse < _LEAST_PATTERN and np.median(colours or [0]) < 2 * _LEAST_PATTERN)


def count_different(frames: Sequence[Measures]) -> int:
    """Frames that are not, to a small picture of each, the frame before or any other taken again."""
    pictures = np.array([np.diff(frame.thumbnail, axis=0).ravel() for frame in frames])
    pictures /= np.linalg.norm(pictures, axis=1, keepdims=True) + 1e-9
    return sum(not (pictures[:index] @ picture > 0.97).any() for index, picture in enumerate(pictures))
