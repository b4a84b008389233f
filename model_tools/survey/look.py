"""From the frames' measures: which frames are wrong all over, and how the rest look."""

from collections.abc import Sequence

import numpy as np

from edge_inspector.detection.manifest import Look
from edge_inspector.detection.style_check import GAINS, signature_distances
from model_tools.survey.measure import Measures

_LEAST_CONTRAST = 0.004  # half a grey level at mid grey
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
    faults = {frame.photo.name: "blank" for frame in frames if frame.contrast < _LEAST_CONTRAST}
    if rest := [frame for frame in frames if frame.photo.name not in faults]:
        brightness = np.median([frame.brightness for frame in rest])
        for frame in rest:
            if not GAINS[0] < frame.brightness / brightness < GAINS[1]:
                faults[frame.photo.name] = "too dark" if frame.brightness < brightness else "too bright"
    if rest := [frame for frame in frames if frame.photo.name not in faults]:
        faults |= {frame.photo.name: "blank, out of focus or another style" for frame in _strangers(rest)}
    vouched = {frame.photo.name for frame in frames if frame.photo.vouched}
    return {name: why for name, why in faults.items() if name not in vouched}


def learn_look(frames: Sequence[Measures], in_colour: bool) -> tuple[Look, dict[str, np.ndarray]]:
    brightness = float(np.median([frame.brightness for frame in frames]))
    mean, whitening = fit_signature(frames)
    farthest = max(float(signature_distances(frame.signatures, mean, whitening).min()) for frame in frames)
    low, high = np.array([frame.strip_levels for frame in frames]).T
    colours = [frame.colour for frame in frames if frame.colour is not None]
    look = Look(
        brightness=brightness,
        contrast=max(float(np.median([frame.contrast for frame in frames])), _LEAST_CONTRAST),
        strip_levels=(np.percentile(low, 20), np.percentile(high, 80)),
        strip_detail=np.percentile([frame.strip_detail for frame in frames], 20) * brightness,
        least_cloth_share=min(_LEAST_CLOTH_SHARE, 0.7 * min(frame.cloth_share for frame in frames)),
        style_limit=max(_STYLE_LIMIT, 1.2 * farthest),
        colour=tuple(np.median(colours, axis=0).tolist()) if in_colour else None,
    )
    return look, {"style/mean": mean, "style/whitening": whitening}


def count_different(frames: Sequence[Measures]) -> int:
    """Frames that are not, to a small picture of each, the frame before or any other taken again."""
    pictures = np.array([np.diff(frame.thumbnail, axis=0).ravel() for frame in frames])
    pictures /= np.linalg.norm(pictures, axis=1, keepdims=True) + 1e-9
    return sum(not (pictures[:index] @ picture > 0.97).any() for index, picture in enumerate(pictures))
