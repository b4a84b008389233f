"""A frame in, a verdict and regions out."""

import os
from dataclasses import replace
from functools import partial, reduce

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from edge_inspector.detection import scoring
from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.cloth import Cloth, ClothReader
from edge_inspector.detection.evidence import SOURCES, sources_of
from edge_inspector.detection.masks import cells_to_pixels, refined_mask
from edge_inspector.detection.regions import find_regions, suspect_cells
from edge_inspector.detection.results import Box, Inspection
from edge_inspector.errors import InputError

UNINSPECTABLE_SCORE = 10.0


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Inspector:
    """Use one in each thread. `detector` defaults to the best that the bundle has, and `threads` to all cores."""

    def __init__(self, bundle: Bundle, detector: str | None = None, threads: int | None = None) -> None:
        self.bundle, self.name = bundle, detector or bundle.detectors[0]
        self.threads = threads or all_cores()
        if self.name not in bundle.detectors:
            raise InputError(f"style {bundle.style} has no {self.name} detector, only {', '.join(bundle.detectors)}")
        # The work around the networks is small: more pools of spinning threads would only take their cores.
        cv2.setNumThreads(1)
        threadpool_limits(1, "blas")
        names = sources_of(self.name, bundle)
        self._calibrations = [bundle.manifest.calibrations[name] for name in names]
        self._outline = scoring.to_scores(self._calibrations[0].outline, self._calibrations[0])
        try:
            self._reader = ClothReader(bundle)
            self._sources = [SOURCES[name](bundle, self.threads) for name in names]
            self._scores(self._reader.read_unchecked(np.full((64, 64, 3), 128, np.uint8)), {})
        except (KeyError, IndexError, ValueError, RuntimeError, cv2.error) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"the bundle of style {bundle.style} is incomplete or inconsistent ({cause})") from None

    def inspect(
        self,
        frame: np.ndarray,
        floor: float = 1.0,
        maps: dict[str, np.ndarray] | None = None,
        selvedges: tuple[float, float] | None = None,
    ) -> Inspection:
        """Regions are those that score above `floor`. `maps`, if given, receives the map of each level."""
        shape = (frame.shape[0], frame.shape[1])
        cloth = self._reader.read(frame, selvedges)
        if not isinstance(cloth, Cloth):
            return Inspection("uninspectable", UNINSPECTABLE_SCORE, shape, Box(0, 0, 0, 0), reason=cloth)
        maps = {} if maps is None else maps
        maps["score"] = scores = self._scores(cloth, maps)
        score = float(scores.max())
        if not np.isfinite(score):
            raise InputError(f"the bundle of style {self.bundle.style} gives scores that are not numbers")
        inspection = Inspection("defective" if score > 1 else "good", score, shape, cloth.box, edges=cloth.edges)
        if score <= floor:
            return inspection
        logits = maps.get("logits")
        grown = suspect_cells(scores, self._outline, floor, logits)
        regions, flagged = find_regions(scores, grown, floor, cloth.box, self.bundle.manifest.warp_axis)
        draw = (
            partial(cells_to_pixels, flagged) if logits is None else partial(refined_mask, flagged, logits, cloth.flat)
        )
        return replace(inspection, regions=regions, draw_regions=draw)

    def score_at(self, false_alarms_per_megapixel: float) -> float:
        """The score that good cloth passes so often, by the tail fitted in teaching."""
        return scoring.score_at(false_alarms_per_megapixel, self._calibrations)

    def false_alarms_per_megapixel(self, score: float) -> float:
        return scoring.false_alarms_per_megapixel(score, self._calibrations)

    def _scores(self, cloth: Cloth, maps: dict[str, np.ndarray]) -> np.ndarray:
        sources = zip(self._sources, self._calibrations, strict=True)
        return reduce(np.maximum, (scoring.to_scores(source(cloth, maps), scale) for source, scale in sources))
