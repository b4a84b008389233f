"""What inspecting one frame gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

Verdict = Literal["good", "defective", "uninspectable"]
Reason = Literal["no cloth", "too dark", "too bright", "out of focus", "another style"]
Shape = Literal["spot", "warpwise", "weftwise", "area"]


class Box(NamedTuple):
    """A rectangle in the frame's pixels."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class Region:
    """One patch of suspect cloth, with the highest score inside it."""

    box: Box
    score: float
    shape: Shape
    core: Box | None = None  # the part that reaches the mark level, where that has been asked for


@dataclass(frozen=True)
class Inspection:
    """A frame's verdict. A score above 1 is a defect; an uninspectable frame has a reason and no regions."""

    verdict: Verdict
    score: float
    frame_shape: tuple[int, int]  # height, width
    cloth: Box  # the part of the frame that was inspected; empty when uninspectable
    regions: tuple[Region, ...] = ()  # highest score first
    reason: Reason | None = None
    draw_regions: Callable[[], np.ndarray] | None = None  # over `cloth`; put off until a mask is asked for
    edges: tuple[float | None, float | None] = (None, None)  # of the cloth, across the warp, where they are seen
    covered: tuple[Box, ...] = ()  # parts of `cloth` that lie behind something taught as fixed, and were not inspected

    def mask(self) -> np.ndarray:
        """The regions as an image of the frame's size, 255 where flagged. An uninspectable frame is all flagged."""
        mask = np.full(self.frame_shape, 255 if self.reason else 0, np.uint8)
        if self.draw_regions:
            x, y, width, height = self.cloth
            mask[y : y + height, x : x + width] = self.draw_regions()[:height, :width]
        return mask
