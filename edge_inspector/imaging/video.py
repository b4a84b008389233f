"""Frames from a video file, and frames in the channels that a camera is set to."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from edge_inspector.errors import InputError


def read_video(path: Path) -> Iterator[np.ndarray]:
    """Its frames, as BGR. A file that is no video is refused at once, not at the first frame."""
    if not path.is_file():
        raise InputError(f"{path}: no such video or folder")
    capture = cv2.VideoCapture(str(path))
    if not capture.grab():
        raise InputError(f"{path}: not a video that can be read")

    def frames() -> Iterator[np.ndarray]:
        success, image = capture.retrieve()
        while success:
            yield image
            success, image = capture.read()
        capture.release()

    return frames()


def with_channels(image: np.ndarray, colour: bool) -> np.ndarray:
    if (image.ndim == 3) == colour:
        return image
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if colour else cv2.COLOR_BGR2GRAY)
