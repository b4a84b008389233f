"""Pictures of what a detector saw."""

import cv2
import numpy as np

from edge_inspector.detection.results import Inspection

_RED, _BLUE = (40, 40, 255), (255, 170, 0)


def overlay(frame: np.ndarray, inspection: Inspection) -> np.ndarray:
    """The frame with its defects outlined in red, and the inspected part in blue where that is not all of it."""
    picture = frame.copy() if frame.ndim == 3 else cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR)
    thickness = max(1, max(frame.shape) // 700)
    if inspection.reason:
        cv2.putText(picture, inspection.reason, (6, 24 * thickness), cv2.FONT_HERSHEY_SIMPLEX, 0.6 * thickness, _RED)
        return picture
    if inspection.cloth[2:] != inspection.frame_shape[::-1]:
        cv2.rectangle(picture, inspection.cloth, _BLUE, thickness)
    outline(picture, inspection.mask(), _RED, thickness)
    return picture


def outline(picture: np.ndarray, mask: np.ndarray, colour: tuple[int, int, int], thickness: int = 1) -> None:
    """In place, a little outside the mask so that a small defect stays visible."""
    contours, _ = cv2.findContours(cv2.dilate(mask, np.ones((7, 7), np.uint8)), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(picture, contours, -1, colour, thickness)


def heat_map(values: np.ndarray) -> np.ndarray:
    """From black at 0 to white at the map's highest value, or at 1 if that is higher."""
    levels = np.clip(values * (255 / max(float(values.max()), 1)), 0, 255).astype(np.uint8)
    return cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)
