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


class ReplayCamera:
    """Plays at `frames_per_s` at most, once through."""

    def __init__(self, settings: CameraSettings, clock: Clock) -> None:
        assert settings.path is not None
        self._settings = settings
        self._clock = clock
        self._due_s = 0.0
        if settings.path.is_dir():
            paths = find_images([settings.path])
            if not paths:
                raise InputError(f"{settings.path}: no pictures to replay")
            self._images = self._read_pictures(paths)
        else:
            self._images = read_video(settings.path)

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

    def _read_pictures(self, paths: list[Path]) -> Iterator[np.ndarray]:
        image = np.zeros((self._settings.height_px, self._settings.width_px), np.uint8)
        for path in paths:
            try:
                image = read_image(path)
            except (InputError, OSError) as error:
                log.warning("%s; a dark frame takes its place, so its length counts as not inspected", error)
                image = np.zeros_like(image)
            yield image
