"""The cloth in a frame, made ready for the detectors. Teaching and inspecting both come through here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.dust import DustRemover
from edge_inspector.detection.edges import Edges, Selvedges, find_bare, find_cloth, find_cloth_between, measure_strips
from edge_inspector.detection.flatten import flatten
from edge_inspector.detection.grid import pad_to_stride
from edge_inspector.detection.pyramid import gaussian_pyramid
from edge_inspector.detection.results import Box, Reason
from edge_inspector.detection.spectrum import PATCH_PX
from edge_inspector.detection.style_check import StyleCheck
from edge_inspector.errors import InputError
from edge_inspector.imaging.images import to_grey

MIN_SIDE_PX = PATCH_PX
_COLOUR_LIMIT = 0.25  # of log blue or red over green; a change of lamp or white balance stays below it
CLIPPED, _OVERLIT_GAIN = 250, 1.2


@dataclass(frozen=True)
class Cloth:
    box: Box
    pixels: np.ndarray  # as the camera gave them, grey or BGR
    grey: np.ndarray
    flat: np.ndarray  # int8, with lighting and dust taken out
    edges: Edges = (None, None)  # looked for only where the selvedges are given
    bare: tuple[Box, ...] = ()  # likewise: where the background shows through, from the corner of `box`

    @cached_property
    def padded(self) -> np.ndarray:
        return pad_to_stride(self.flat)

    @cached_property
    def pyramid(self) -> list[np.ndarray]:
        return gaussian_pyramid(self.padded)

    @cached_property
    def blocks(self) -> np.ndarray:
        """One value for each 8 x 8 pixels: a step below the pyramid."""
        return cv2.pyrDown(self.pyramid[-1])

    def level(self, index: int, gains: Sequence[float]) -> np.ndarray:
        """A level of the pyramid, with the contrast restored that blurring took."""
        return self.pyramid[index] * np.float32(gains[index]) if gains[index] != 1 else self.pyramid[index]


def colour_of(pixels: np.ndarray) -> np.ndarray:
    """Log of blue and of red over green, along the last axis."""
    logs = np.log(pixels + np.float32(8))
    return logs[..., ::2] - logs[..., 1:2]


def require_size(frame: np.ndarray) -> None:
    if min(frame.shape[:2]) < MIN_SIDE_PX:
        raise InputError(f"{frame.shape[1]} x {frame.shape[0]} pixels is too small: each side needs {MIN_SIDE_PX}")


def _within(image: np.ndarray, box: Box) -> np.ndarray:
    return image[box.y : box.y + box.height, box.x : box.x + box.width]


class ClothReader:
    def __init__(self, bundle: Bundle) -> None:
        self._look, self._warp_axis = bundle.manifest.look, bundle.manifest.warp_axis
        self._style, self._dust = StyleCheck(bundle), DustRemover(bundle)
        # A pattern larger than the view gives each frame another colour.
        self._colours = bundle.arrays.get("style/colours", np.array([self._look.colour]))

    def read(self, frame: np.ndarray, selvedges: Selvedges | None = None) -> Cloth | Reason:
        """The frame's cloth, or why it cannot be inspected.

        With `selvedges`, only background beside them is left out. Without, any that runs along a side is.
        """
        box, edges, grey, gain = self._locate(frame, selvedges)
        reason = self._style.fault(grey, gain)
        if not reason and self._look.colour is not None:
            if frame.ndim == 2:
                raise InputError(
                    "the picture is grey, but this style was taught in colour (teach with --grey to allow it)"
                )
            if not self._has_taught_colour(_within(frame, box)):
                reason = "another style"
        if self._is_overlit(_within(frame, box), gain, bool(reason)):
            return "too bright"
        if reason:
            return reason
        cloth = self._prepare(frame, box, edges, grey, gain)
        return cloth if selvedges is None else replace(cloth, bare=find_bare(grey, self._look, self._warp_axis))

    def read_unchecked(self, frame: np.ndarray, selvedges: Selvedges | None = None) -> Cloth:
        return self._prepare(frame, *self._locate(frame, selvedges))

    def _locate(self, frame: np.ndarray, selvedges: Selvedges | None) -> tuple[Box, Edges, np.ndarray, float]:
        require_size(frame)
        grey = to_grey(frame)
        edges: Edges = (None, None)
        if selvedges is None:
            box = find_cloth(grey, self._look, self._warp_axis, self._style)
        else:
            box, edges = find_cloth_between(selvedges, grey, self._look, self._warp_axis, self._style)
        grey = _within(grey, box)
        return box, edges, grey, max(cv2.mean(grey)[0] / self._look.brightness, 0.1)

    def _prepare(self, frame: np.ndarray, box: Box, edges: Edges, grey: np.ndarray, gain: float) -> Cloth:
        flat = flatten(grey, gain, self._look.contrast, self._look.tones)
        self._dust.clean(flat, box, frame.shape[:2])
        return Cloth(box, _within(frame, box), grey, flat, edges)

    def _has_taught_colour(self, pixels: np.ndarray) -> bool:
        """On the whole or in any part: a large stain or a seam leaves some of the cloth as it was."""
        sample = np.ascontiguousarray(pixels[::5, ::5])
        for parts in (3, 1, 9):
            colours = colour_of(cv2.resize(sample, (parts, parts), interpolation=cv2.INTER_AREA))
            if np.abs(colours[:, :, None] - self._colours).max(axis=-1).min() <= _COLOUR_LIMIT:
                return True
        return False

    def _is_overlit(self, pixels: np.ndarray, gain: float, looks_wrong: bool) -> bool:
        """Clipping changes the weave's signature and its colour, and hides defects."""
        if gain < _OVERLIT_GAIN:
            return False
        sample = np.atleast_3d(pixels[::7, ::7])
        if looks_wrong:
            return bool((sample.max(axis=2) >= CLIPPED).mean() > 0.05)
        # Light through a large hole clips too, but leaves the rest of the cloth as dark as ever.
        darkest = np.percentile(measure_strips(to_grey(pixels))[0], 5) / max(self._look.strip_levels[0], 0.01)
        return bool((sample.min(axis=2) >= CLIPPED).mean() > 0.3 and darkest > 1.45 * self._look.brightness)
