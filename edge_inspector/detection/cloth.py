"""The cloth in a frame, made ready for the detectors. Teaching and inspecting both come through here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.dust import DustRemover
from edge_inspector.detection.edges import Edges, Selvedges, find_cloth, find_cloth_between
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


@dataclass(frozen=True)
class Cloth:
    box: Box
    pixels: np.ndarray  # as the camera gave them, grey or BGR
    grey: np.ndarray
    flat: np.ndarray  # int8, with lighting and dust taken out
    edges: Edges = (None, None)  # looked for only where the selvedges are given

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
        return self.pyramid[index] * np.float32(gains[index]) if index else self.pyramid[0]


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

    def read(self, frame: np.ndarray, selvedges: Selvedges | None = None) -> Cloth | Reason:
        """The frame's cloth, or why it cannot be inspected.

        With `selvedges`, only background beside them is left out. Without, any that runs along a side is.
        """
        box, edges, grey, gain = self._locate(frame, selvedges)
        if reason := self._style.fault(grey, gain):
            return reason
        if self._look.colour is not None:
            if frame.ndim == 2:
                raise InputError(
                    "the picture is grey, but this style was taught in colour (teach with --grey to allow it)"
                )
            if self._colour_gap(_within(frame, box)) > _COLOUR_LIMIT:
                return "another style"
        return self._prepare(frame, box, edges, grey, gain)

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
        flat = flatten(grey, gain, self._look.contrast)
        self._dust.clean(flat, box, frame.shape[:2])
        return Cloth(box, _within(frame, box), grey, flat, edges)

    def _colour_gap(self, pixels: np.ndarray) -> float:
        """From the taught colour to the nearest ninth of the frame: a large stain leaves some of it as it was."""
        ninths = cv2.resize(np.ascontiguousarray(pixels[::5, ::5]), (3, 3), interpolation=cv2.INTER_AREA)
        return float(np.abs(colour_of(ninths) - self._look.colour).max(axis=-1).min())
