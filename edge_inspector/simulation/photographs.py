"""Photographs laid end to end as a roll of cloth, round and round."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

import cv2
import numpy as np

from edge_inspector.errors import InputError
from edge_inspector.imaging.images import read_image
from edge_inspector.imaging.video import with_channels
from edge_inspector.simulation.weave import STRIP_ROWS

JOIN_ROWS = 24  # one photograph fades into the next over these
_LIGHTING_CELLS = (16, 16)
_LEAST_FOR_LIGHTING = 5  # photographs; among fewer, a stain could pass for the lamp's pattern


class Photographs:
    """Pixel for pixel, with the warp running down each picture. A narrow one is mirrored to fill the width.

    The uneven lighting that they all share is taken out, or each join would show as a band across the cloth.
    """

    def __init__(self, paths: Sequence[Path], width_px: int, mm_per_px: float, colour: bool = False) -> None:
        self.width_px, self.mm_per_px = width_px, mm_per_px
        self._paths, self._colour = paths, colour
        self._picture = lru_cache(maxsize=8)(self._read)
        rows, levels, lightings = [], [], []
        for path in paths:
            picture = with_channels(read_image(path), colour)
            if len(picture) < 4 * JOIN_ROWS:
                raise InputError(f"{path}: too small to use as cloth; it needs {4 * JOIN_ROWS} rows")
            rows.append(len(picture) - JOIN_ROWS)
            levels.append(max(float(np.median(picture[::4, ::4])), 1.0))
            lightings.append(
                cv2.resize(picture / np.float32(levels[-1]), _LIGHTING_CELLS, interpolation=cv2.INTER_AREA)
            )
        self._lighting = np.median(lightings, axis=0).clip(0.2) if len(paths) >= _LEAST_FOR_LIGHTING else None
        self._level = float(np.median(levels))
        self.tops_px = list(accumulate(rows, initial=0))  # where each starts, and where the first starts again

    def strip(self, index: int) -> np.ndarray:
        parts, row = [], index * STRIP_ROWS
        while row < (index + 1) * STRIP_ROWS:
            place = row % self.tops_px[-1]
            number = bisect_right(self.tops_px, place) - 1
            parts.append(self._joined(number)[place - self.tops_px[number] :])
            row += len(parts[-1])
        return np.clip(np.concatenate(parts)[:STRIP_ROWS], 0, 255).round().astype(np.uint8)

    def _joined(self, number: int) -> np.ndarray:
        picture = self._picture(number)[:-JOIN_ROWS].copy()
        before = self._picture((number - 1) % len(self._paths))[-JOIN_ROWS:]
        angle = np.linspace(0, np.pi / 2, JOIN_ROWS, dtype=np.float32).reshape(-1, *[1] * (picture.ndim - 1))
        # Sine and cosine keep the texture's contrast through the join, where an average would look blurred.
        picture[:JOIN_ROWS] = (
            self._level + np.cos(angle) * (before - self._level) + np.sin(angle) * (picture[:JOIN_ROWS] - self._level)
        )
        return picture

    def _read(self, number: int) -> np.ndarray:
        picture = with_channels(read_image(self._paths[number]), self._colour).astype(np.float32)
        if self._lighting is not None:
            picture /= cv2.resize(self._lighting, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)
        picture = picture[:, : self.width_px]
        padding = [(0, 0), (0, self.width_px - picture.shape[1]), (0, 0)][: picture.ndim]
        level = max(float(np.median(picture[::4, ::4])), 1.0)
        return np.pad(picture, padding, "reflect") * np.float32(self._level / level)
