"""A roll of simulated cloth: a source of strips, with defects planted on it."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Protocol

import numpy as np

from edge_inspector.simulation.changes import Change, altered_strip
from edge_inspector.simulation.defects import YARN_KINDS, PlantedDefect
from edge_inspector.simulation.weave import STRIP_ROWS, Weave


class StripSource(Protocol):
    width_px: int
    mm_per_px: float

    def strip(self, index: int) -> np.ndarray:
        """A new image of `STRIP_ROWS` rows of cloth."""


class Cloth:
    """Endless in both directions, so that a loom can run backwards past its start."""

    def __init__(
        self, source: StripSource, defects: Iterable[PlantedDefect] = (), changes: Iterable[Change] = ()
    ) -> None:
        self.width_px = source.width_px
        self.mm_per_px = source.mm_per_px
        self.defects = list(defects)
        self.background: int = 12  # the grey level beyond a selvedge
        self._changes = list(changes)
        self._source = source
        self._strip = lru_cache(maxsize=12)(self._render)

    def add(self, defect: PlantedDefect | Change) -> None:
        if isinstance(defect, Change):
            self._changes.append(defect)
        else:
            self.defects.append(defect)
        self._strip.cache_clear()

    def view(self, top_px: int, rows: int, left_px: int, columns: int) -> np.ndarray:
        """A rectangle of the cloth. What lies beyond a selvedge is the background."""
        first, last = top_px // STRIP_ROWS, (top_px + rows - 1) // STRIP_ROWS
        view = np.full((rows, columns, *self._strip(first).shape[2:]), self.background, np.uint8)
        left, right = max(left_px, 0), min(left_px + columns, self.width_px)
        for index in range(first, last + 1) if left < right else ():
            offset = index * STRIP_ROWS
            top, bottom = max(top_px, offset), min(top_px + rows, offset + STRIP_ROWS)
            part = self._strip(index)[top - offset : bottom - offset, left:right]
            view[top - top_px : bottom - top_px, left - left_px : right - left_px] = part
        return view

    def truth(self, top_px: int, rows: int, left_px: int, columns: int) -> np.ndarray:
        """The same rectangle as a mask: 255 on the planted defects."""
        mask = np.zeros((rows, columns), np.uint8)
        for defect in self._defects_within(top_px, rows):
            where, cover = defect.cover(mask.shape, top_px, left_px, self.mm_per_px)
            mask[where][cover >= 0.5] = 255
        return mask

    def _defects_within(self, top_px: int, rows: int) -> list[PlantedDefect]:
        middle_mm, half_mm = (top_px + rows / 2) * self.mm_per_px, (rows / 2 + 2) * self.mm_per_px
        return [defect for defect in self.defects if abs(defect.along_mm - middle_mm) < half_mm + defect.length_mm]

    def _render(self, index: int) -> np.ndarray:
        strip = altered_strip(self._woven, index, self._changes, self.mm_per_px, self.background)
        for defect in self._defects_within(index * STRIP_ROWS, STRIP_ROWS):
            if not (isinstance(self._source, Weave) and defect.kind in YARN_KINDS):
                defect.draw(strip, index * STRIP_ROWS, self.mm_per_px)
        return strip

    def _woven(self, index: int) -> np.ndarray:
        yarns = [defect for defect in self._defects_within(index * STRIP_ROWS, STRIP_ROWS) if defect.kind in YARN_KINDS]
        if yarns and isinstance(self._source, Weave):
            return self._source.strip(index, yarns)
        return self._source.strip(index)
