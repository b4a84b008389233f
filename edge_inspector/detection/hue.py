"""Evidence of a change in colour alone, which the detectors, working on brightness, cannot see."""

import cv2
import numpy as np

from edge_inspector.detection.cloth import colour_of
from edge_inspector.detection.flatten import shrink

BLOCK_PX = 8
_BLURS = (0.8, 2.5)  # in blocks


def colour_views(pixels: np.ndarray) -> list[np.ndarray]:
    """At two scales, each block's local brightness and its two colour ratios, less those of the frame as a whole."""
    blocks = shrink(shrink(pixels, 2), BLOCK_PX // 2).astype(np.float32)
    colours, brightness = colour_of(blocks), np.log(blocks[..., 1] + 8)
    colours -= np.median(colours[::3, ::3], axis=(0, 1))
    brightness -= cv2.blur(brightness, (15, 15))
    return [cv2.GaussianBlur(np.dstack([brightness, colours]), (0, 0), sigma) for sigma in _BLURS]


def hue_evidence(pixels: np.ndarray, whitenings: np.ndarray) -> np.ndarray:
    """Each whitening (2 x 3) gives the colour that brightness does not explain, in deviations of good cloth."""
    views = zip(colour_views(pixels), whitenings, strict=True)
    return np.max([np.hypot(*cv2.split(cv2.transform(view, whitening))) for view, whitening in views], axis=0)
