"""Tells a frame that is wrong all over, on which no detector's verdict can be trusted."""

import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.results import Reason
from edge_inspector.detection.spectrum import CYCLES, sample_patches, signatures

GAINS = (0.4, 2.2)  # of the taught brightness
_WASHED_OUT = 252


def signature_distances(found: np.ndarray, mean: np.ndarray, whitening: np.ndarray) -> np.ndarray:
    """How far each signature lies from a style's, in deviations a band."""
    return np.sqrt(np.square((found - mean) @ whitening).mean(axis=-1))


class StyleCheck:
    def __init__(self, bundle: Bundle) -> None:
        self._look, self._warp_axis = bundle.manifest.look, bundle.manifest.warp_axis
        self._mean, self._whitening = bundle.arrays["style/mean"], bundle.arrays["style/whitening"]

    def fault(self, grey: np.ndarray, gain: float) -> Reason | None:
        """Why the frame cannot be inspected. If any patch is the style's cloth, the rest is for the detector."""
        first = sample_patches(grey, self._warp_axis, 1)  # nearly always enough
        return self._fault(first, gain) and self._fault(sample_patches(grey, self._warp_axis), gain)

    def _fault(self, patches: np.ndarray, gain: float) -> Reason | None:
        levels = patches.mean(axis=(1, 2))
        if levels.max() < GAINS[0] * self._look.brightness:
            return "too dark"
        if levels.min() > min(GAINS[1] * self._look.brightness, _WASHED_OUT):
            return "too bright"
        found = signatures(patches, gain)
        if signature_distances(found, self._mean, self._whitening).min() <= self._look.style_limit:
            return None
        return _explain(np.median(found, axis=0), self._mean)

    def is_this_cloth(self, grey: np.ndarray) -> bool:
        """Whether most of the image shows the style's weave, at whatever brightness."""
        patches = sample_patches(grey, self._warp_axis)
        found = signatures(patches, (float(patches.mean()) + 1) / self._look.brightness)
        return bool(np.median(signature_distances(found, self._mean, self._whitening)) <= self._look.style_limit)


def _explain(found: np.ndarray, taught: np.ndarray) -> Reason:
    """An empty view shows only the sensor's noise. A lens out of focus takes fine detail first, and adds nothing."""
    excess = found - taught
    if np.ptp(found) < 1.2 and excess.mean() < -1:
        return "no cloth"
    coarse, fine = excess[CYCLES <= 3].mean(), excess[CYCLES >= 8].mean()
    softened = fine < min(coarse, 0) - 0.7 or (fine < coarse and excess.max() < 0)
    no_weave_left = (found - np.minimum.accumulate(found)).max() < 0.7
    return "out of focus" if (softened or no_weave_left) and excess.max() < 0.4 else "another style"
