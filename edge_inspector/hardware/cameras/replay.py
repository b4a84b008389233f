"""A video or a folder of pictures in place of a camera."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edge_inspector.errors import InputError
from edge_inspector.hardware.cameras import Frame
from edge_inspector.hardware.clock import Clock
from edge_inspector.imaging.images import find_images, read_image
from edge_inspector.imaging.video import read_video, with_channels
from edge_inspector.settings.camera import CameraSettings

log = logging.getLogger(__name__)


def _pictures(paths: list[Path]) -> Iterator[np.ndarray | None]:
    for path in paths:
        try:
            yield read_image(path)
        except InputError as error:
            log.warning("%s", error)
            yield None


class ReplayCamera:
    """Plays at `frames_per_s` at most, once through. A dark frame takes the place of each that cannot be read."""

    def __init__(self, settings: CameraSettings, clock: Clock) -> None:
        assert settings.path is not None
        self._settings = settings
        self._clock = clock
        self._due_s = 0.0
        path = settings.path
        self._images = self._dark_where_lost(_pictures(find_images([path])) if path.is_dir() else read_video(path))

    def open(self) -> None:
        pass

    def read(self) -> Frame | None:
        image = next(self._images, None)
        if image is None:
            return None
        self._clock.sleep(self._due_s - self._clock.now())
        self._due_s = self._clock.now() + 1 / self._settings.frames_per_s
        return Frame(with_channels(image, self._settings.colour), self._clock.now())

    def close(self) -> None:
        pass

    def _dark_where_lost(self, images: Iterator[np.ndarray | None]) -> Iterator[np.ndarray]:
        """Each dark frame has the size of the last picture, or before there is one, of the first."""
        shape, lost = (self._settings.height_px, self._settings.width_px), 0
        for number, image in enumerate(images):
            if image is None:
                lost += 1
                continue
            shape = image.shape[:2] if lost == number else shape
            yield from self._dark(number - lost, lost, shape)
            yield image
            shape, lost = image.shape[:2], 0
        yield from self._dark(number + 1 - lost, lost, shape)

    def _dark(self, first: int, count: int, shape: tuple[int, ...]) -> list[np.ndarray]:
        if count:
            message = "%s: %d damaged or missing from frame %d on; that cloth counts as not inspected"
            log.warning(message, self._settings.path, count, first + 1)
        return [np.zeros(shape, np.uint8)] * count
