"""Camera drivers. Each gives 8-bit grey or BGR frames, stamped on the line's clock."""

from typing import NamedTuple, Protocol

import numpy as np

READ_TIMEOUT_S = 2.0


class Frame(NamedTuple):
    image: np.ndarray
    time_s: float  # the middle of the exposure


class CameraError(Exception):
    """The camera is not giving the frames that were asked for. Closing and opening it may help."""


class Camera(Protocol):
    """Used from one thread. Any method may hang, since drivers do."""

    def open(self) -> None: ...

    def read(self) -> Frame | None:
        """Wait for the next frame. None is the end of a replay."""

    def close(self) -> None:
        """Safe to call whether or not `open` succeeded."""
