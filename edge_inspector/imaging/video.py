"""Frames from a video file, and frames in the channels that a camera is set to."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from edge_inspector.errors import InputError

_MOST_LOST_IN_A_ROW = 1000  # frames; past this, the rest of the file is taken to be lost too
_COUNTED = (".avi", ".mp4", ".m4v", ".mov")  # these state their number of frames; for others it is rounded from time


def _frames(capture: cv2.VideoCapture, promised: int) -> Iterator[np.ndarray | None]:
    """A lost frame shows as a failed read, a leap in the time stamps, or only as a count that falls short."""
    frames_per_ms = capture.get(cv2.CAP_PROP_FPS) / 1000
    given, failures, last_ms = 0, 0, None
    while failures < _MOST_LOST_IN_A_ROW:
        success, image = capture.read()
        if not success:
            failures += 1
            continue
        time_ms = capture.get(cv2.CAP_PROP_POS_MSEC)
        leapt = 0 if last_ms is None else int((time_ms - last_ms) * frames_per_ms - 0.9)
        lost = min(max(failures, leapt), _MOST_LOST_IN_A_ROW)
        yield from [None] * lost
        yield image
        given, failures, last_ms = given + lost + 1, 0, time_ms
    yield from [None] * min(promised - given, _MOST_LOST_IN_A_ROW)
    capture.release()


def read_video(path: Path) -> Iterator[np.ndarray | None]:
    """Its frames as BGR, with None for each that is damaged or missing. What is no video is refused at once."""
    if not path.is_file():
        raise InputError(f"{path}: no such video or folder")
    capture = cv2.VideoCapture(str(path))
    promised = int(capture.get(cv2.CAP_PROP_FRAME_COUNT)) - (path.suffix.lower() not in _COUNTED)
    frames = _frames(capture, promised)
    for lost, image in enumerate(frames if capture.isOpened() else ()):
        if image is not None:
            return chain([None] * lost, [image], frames)
    raise InputError(f"{path}: not a video that can be read")


def with_channels(image: np.ndarray, colour: bool) -> np.ndarray:
    if (image.ndim == 3) == colour:
        return image
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if colour else cv2.COLOR_BGR2GRAY)
