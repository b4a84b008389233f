"""Camera drivers. Each gives 8-bit grey or BGR frames, stamped on the line's clock."""

from typing import NamedTuple, Protocol

import numpy as np

READ_TIMEOUT_S = 2.0


class Frame(NamedTuple):
    image: np.ndarray
    time_s: float  # the middle of the exposure
    behind_mm: float = 0.0  # how far the picture's middle had passed the camera's centre, which is a line scan's line
    specks_px: tuple[tuple[int, int], ...] = ()  # the columns of a line scan that new dust shades, from and to


class CameraError(Exception):
    """The camera is not giving the frames that were asked for. Closing and opening it may help."""


class UncountedTravel(CameraError):
    """A line scan shows cloth moving while the encoder is silent, so an unknown length is passing unseen."""


class ClothStands(Exception):
    """The camera is well, but it takes frames by travel, and no new cloth has come. Read again."""


class Camera(Protocol):
    """Used from one thread. Any method may hang, since drivers do."""

    def open(self) -> None: ...

    def read(self) -> Frame | None:
        """Wait for the next frame. None is the end of a replay."""

    def close(self) -> None:
        """Safe to call whether or not `open` succeeded."""
