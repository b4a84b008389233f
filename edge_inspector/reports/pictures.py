"""Pictures of cloth for people to look at."""

from collections.abc import Iterable

import cv2
import numpy as np

from edge_inspector.records.reader import NotRecorded
from edge_inspector.records.rows import SnapshotRow

OUTLINE_BGR = (0, 210, 255)
CLEARANCE_PX = 7  # so that the outline hides none of the defect


def outlined_jpeg(image: np.ndarray, boxes: Iterable[tuple[int, int, int, int]], longest_px: int) -> bytes:
    """A copy, shrunk to fit, with a light line on a dark one around each box: it shows on cloth of any colour."""
    scale = min(longest_px / max(image.shape[:2]), 1.0)
    size = max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1)
    picture = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    if picture.ndim == 2:
        picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)
    line_px = 2 if max(size) < 500 else 4
    for x, y, width, height in boxes:
        near = max(round(x * scale) - CLEARANCE_PX, 0), max(round(y * scale) - CLEARANCE_PX, 0)
        far = (
            min(round((x + width) * scale) + CLEARANCE_PX, size[0] - 1),
            min(round((y + height) * scale) + CLEARANCE_PX, size[1] - 1),
        )
        cv2.rectangle(picture, near, far, (0, 0, 0), line_px + 2)
        cv2.rectangle(picture, near, far, OUTLINE_BGR, line_px)
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


def decoded(snapshot: SnapshotRow) -> np.ndarray:
    image = cv2.imdecode(np.frombuffer(snapshot.png, np.uint8), cv2.IMREAD_ANYCOLOR) if snapshot.png else None
    if image is None:
        raise NotRecorded("The picture is damaged.")
    return image


def snapshot_jpeg(snapshot: SnapshotRow, longest_px: int) -> bytes:
    return outlined_jpeg(decoded(snapshot), [snapshot.box], longest_px)
