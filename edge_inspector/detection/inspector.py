"""A frame in, a verdict and regions out."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import TypeVar

import cv2
import numpy as np

from edge_inspector.detection import scoring
from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.cloth import Cloth, ClothReader
from edge_inspector.detection.dust import Covers
from edge_inspector.detection.edges import Selvedges
from edge_inspector.detection.evidence import evidence_for, sources_of
from edge_inspector.detection.firming import Firming
from edge_inspector.detection.grid import CELL_PX, cells_to_pixels
from edge_inspector.detection.regions import find_regions, part_above, suspect_cells
from edge_inspector.detection.rescaling import Rescaler, at_frame_scale
from edge_inspector.detection.results import Box, Inspection
from edge_inspector.detection.workers import Workers, all_cores, prepare_process
from edge_inspector.errors import InputError

UNINSPECTABLE_SCORE = 10.0
FALSE_MARKS_PER_100_M2 = 1.0
_MM_PER_PX_IF_UNKNOWN = 0.25
LARGE_FRAME_PX = 4_000_000  # several at once would take too much memory
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Inspector:
    """`detector` defaults to the best that the bundle has, and `threads` to all cores.

    `mm_per_px` is the camera's, if it may differ from the bundle's. `called_false` holds arrays from
    `teaching.calling_false.entries_for`.
    """

    def __init__(
        self,
        bundle: Bundle,
        detector: str | None = None,
        threads: int | None = None,
        *,
        mm_per_px: float | None = None,
        called_false: Sequence[np.ndarray] = (),
    ) -> None:
        self.bundle, self.name = bundle, detector or bundle.detectors[0]
        self.threads = threads or all_cores()
        if self.name not in bundle.detectors:
            raise InputError(f"style {bundle.style} has no {self.name} detector, only {', '.join(bundle.detectors)}")
        if mm_per_px:
            bundle.require_scale(mm_per_px)
        self.mm_per_px = mm_per_px or bundle.mm_per_px or _MM_PER_PX_IF_UNKNOWN
        prepare_process()
        self.workers, self._rescaler = Workers(self.threads), Rescaler(bundle, mm_per_px)
        self._calibrations = {name: bundle.manifest.calibrations[name] for name in sources_of(self.name, bundle)}
        self._outline = scoring.to_scores(self._calibrations[self.name].outline, self._calibrations[self.name])
        try:
            self._reader, self._covers = ClothReader(bundle), Covers(bundle)
            self._evidence = evidence_for(self.name, bundle, self.workers, called_false)
            self._scores(self._reader.read_unchecked(np.full((64, 64, 3), 128, np.uint8)), {}, None)
        except (KeyError, IndexError, ValueError, RuntimeError, cv2.error) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"the bundle of style {bundle.style} is incomplete or inconsistent ({cause})") from None

    def inspect(
        self,
        frame: np.ndarray,
        floor: float = 1.0,
        maps: dict[str, np.ndarray] | None = None,
        selvedges: Selvedges | None = None,
        core_level: float | None = None,
    ) -> Inspection:
        """Regions are those that score above `floor`. `maps`, if given, receives the maps behind the score.

        A region that reaches `core_level` gets a `core`: the box of its part above that.
        """
        seen = self._rescaler.to_taught_scale(frame)
        zoom = seen.shape[1] / frame.shape[1]
        selvedges = selvedges and (selvedges[0] * zoom, selvedges[1] * zoom)
        with self.workers.on_a_frame():
            inspection = self._inspect(seen, floor, maps, selvedges, core_level)
        return inspection if seen is frame else at_frame_scale(inspection, (frame.shape[0], frame.shape[1]))

    def each(self, work: Callable[[_Item], _Result], items: Iterable[_Item], frame_px: int) -> Iterator[_Result]:
        """Run `work`, which inspects a frame of about `frame_px` pixels, on every core; results come in order.

        It may fork, so it is for commands, and not for the line.
        """
        return map(work, items) if frame_px >= LARGE_FRAME_PX else self.workers.each_forked(work, items)

    def score_at(self, false_alarms_per_megapixel: float) -> float:
        """The score that good cloth passes so often, by the tail fitted in teaching."""
        return scoring.score_at(false_alarms_per_megapixel, list(self._calibrations.values()))

    def false_alarms_per_megapixel(self, score: float) -> float:
        return scoring.false_alarms_per_megapixel(score, list(self._calibrations.values()))

    def mark_level(self, false_marks_per_100_m2: float = FALSE_MARKS_PER_100_M2) -> float:
        """The score from which the line alarms and marks. A megapixel covers mm_per_px squared square metres."""
        return self.score_at(false_marks_per_100_m2 / 100 * self.mm_per_px**2)

    def firming(self, candidate_floor: float, false_marks_per_100_m2: float = FALSE_MARKS_PER_100_M2) -> Firming:
        """The mark level, ready to be firmed up on a running line."""
        level = self.mark_level(false_marks_per_100_m2)
        e_fold = max(level - self.mark_level(false_marks_per_100_m2 * math.e), 1e-3)
        return Firming(level, e_fold, false_marks_per_100_m2, candidate_floor)

    def _inspect(
        self,
        frame: np.ndarray,
        floor: float,
        maps: dict[str, np.ndarray] | None,
        selvedges: Selvedges | None,
        core_level: float | None,
    ) -> Inspection:
        shape = (frame.shape[0], frame.shape[1])
        cloth = self._reader.read(frame, selvedges)
        if not isinstance(cloth, Cloth):
            return Inspection("uninspectable", UNINSPECTABLE_SCORE, shape, Box(0, 0, 0, 0), reason=cloth)
        maps = {} if maps is None else maps
        covered = self._covers.present(cloth.flat, cloth.box, shape)
        maps["score"] = scores = self._scores(cloth, maps, covered.cells)
        score = float(scores.max())
        if not np.isfinite(score):
            raise InputError(f"the bundle of style {self.bundle.style} gives scores that are not numbers")
        inspection = Inspection(
            "defective" if score > 1 else "good", score, shape, cloth.box, edges=cloth.edges, covered=covered.boxes
        )
        if score <= floor:
            return inspection
        grown = suspect_cells(scores, self._outline, floor, maps)
        regions, flagged = find_regions(scores, grown, floor, cloth.box, self.bundle.manifest.warp_axis)
        if core_level is not None:
            regions = tuple(
                replace(r, core=part_above(scores, cloth.box, r.box, core_level)) if r.score >= core_level else r
                for r in regions
            )
        return replace(inspection, regions=regions, draw_regions=partial(cells_to_pixels, flagged))

    def _scores(self, cloth: Cloth, maps: dict[str, np.ndarray], hidden: np.ndarray | None) -> np.ndarray:
        evidence = self._evidence(cloth, maps, hidden)
        scores = reduce(np.maximum, (scoring.to_scores(evidence[name], c) for name, c in self._calibrations.items()))
        for x, y, width, height in cloth.bare:  # a tear may be as bright as the cloth
            cells = np.s_[y // CELL_PX : (y + height) // CELL_PX, x // CELL_PX : (x + width) // CELL_PX]
            scores[cells] = max(scores.max(), UNINSPECTABLE_SCORE)
        if hidden is not None:
            scores[hidden] = 0
        return scores
