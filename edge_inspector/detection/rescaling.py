"""Keeps a style usable when the camera's scale is no longer the taught one."""

from dataclasses import replace

import cv2
import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.results import Box, Inspection
from edge_inspector.detection.spectrum import PATCH_PX, sample_patches, signatures
from edge_inspector.detection.style_check import signature_distances
from edge_inspector.imaging.images import to_grey

_NEGLIGIBLE = 0.015
_FRAMES_TO_DECIDE = 20


def _resized(image: np.ndarray, zoom: float) -> np.ndarray:
    return cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)


class Rescaler:
    """A new scale means that the camera was moved, or that the old one was wrong. The weave tells which."""

    def __init__(self, bundle: Bundle, mm_per_px: float | None) -> None:
        self._bundle, self._zoom = bundle, mm_per_px / bundle.mm_per_px if mm_per_px and bundle.mm_per_px else 1.0
        self._frames_left, self._lead = _FRAMES_TO_DECIDE if abs(self._zoom - 1) > _NEGLIGIBLE else 0, 0.0

    def _misfit(self, grey: np.ndarray) -> float:
        manifest, arrays = self._bundle.manifest, self._bundle.arrays
        gain = max(cv2.mean(grey)[0] / manifest.look.brightness, 0.1)
        found = signatures(sample_patches(grey, manifest.warp_axis), gain)
        return float(np.median(signature_distances(found, arrays["style/mean"], arrays["style/whitening"])))

    def to_taught_scale(self, frame: np.ndarray) -> np.ndarray:
        if min(frame.shape[:2]) * min(self._zoom, 1) <= PATCH_PX:
            return frame
        if self._frames_left > 0:
            grey = to_grey(frame)
            as_it_is, resized = self._misfit(grey), self._misfit(_resized(grey, self._zoom))
            if min(as_it_is, resized) < 1.5 * self._bundle.manifest.look.style_limit:  # so it shows the style
                self._frames_left, self._lead = self._frames_left - 1, self._lead + as_it_is - resized
        return _resized(frame, self._zoom) if self._lead > 0 else frame


def at_frame_scale(inspection: Inspection, shape: tuple[int, int]) -> Inspection:
    """What was found in a resized frame, placed on the camera's own."""
    zoom_y, zoom_x = (own / seen for own, seen in zip(shape, inspection.frame_shape, strict=True))

    def placed(box: Box) -> Box:
        left, top = round(box.x * zoom_x), round(box.y * zoom_y)
        return Box(left, top, round((box.x + box.width) * zoom_x) - left, round((box.y + box.height) * zoom_y) - top)

    cloth, draw = placed(inspection.cloth), inspection.draw_regions
    low, high = (edge and edge * zoom_x for edge in inspection.edges)
    return replace(
        inspection,
        frame_shape=shape,
        cloth=cloth,
        edges=(low, high),
        regions=tuple(replace(r, box=placed(r.box), core=r.core and placed(r.core)) for r in inspection.regions),
        covered=tuple(map(placed, inspection.covered)),
        draw_regions=draw and (lambda: cv2.resize(draw(), cloth[2:], interpolation=cv2.INTER_NEAREST)),
    )
