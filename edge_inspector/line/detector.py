"""The detector's threads: a frame in; sightings with their kinds, and measures of the cloth, out."""

import logging
import math
import threading
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from edge_inspector.construction.gauge import Event
from edge_inspector.detection.edges import MARGIN_PX
from edge_inspector.detection.results import Box, Inspection, Reason, Region
from edge_inspector.detection.workers import all_cores
from edge_inspector.hardware.clock import Clock
from edge_inspector.hardware.worker import Worker
from edge_inspector.line.camera import Shot
from edge_inspector.line.style import Style
from edge_inspector.naming.kinds import Features, Name
from edge_inspector.records.rows import SnapshotRow
from edge_inspector.roll.patches import Patch, likeness
from edge_inspector.roll.second_look import Look
from edge_inspector.roll.tracking import Sighting
from edge_inspector.settings.schema import Settings

log = logging.getLogger(__name__)

_MOST_REGIONS = 24  # of one frame; sorting out more would hold up the loop, and with it the marker
_MOST_NAMED = 6  # new ones in a frame, since naming takes longer than finding
_SAME_OUTLINE = 0.6
_CROP_PX, _CROP_MARGIN_PX = (256, 1024), 48  # the least is enough to teach from, if the defect is called false


class Evidence(NamedTuple):
    """What is kept of a defect. The picture is a copy, so that the frame can be freed."""

    pixels: np.ndarray
    box: Box  # in the picture
    features: Features

    @classmethod
    def of(cls, frame: np.ndarray, box: Box, features: Features) -> "Evidence":
        def span(start: int, size: int, frame_size: int) -> tuple[int, int]:
            kept = min(max(size + 2 * _CROP_MARGIN_PX, _CROP_PX[0]), _CROP_PX[1], frame_size)
            return min(max(start + (size - kept) // 2, 0), frame_size - kept), kept

        (top, rows), (left, columns) = span(box.y, box.height, frame.shape[0]), span(box.x, box.width, frame.shape[1])
        inside = Box(max(box.x - left, 0), max(box.y - top, 0), min(box.width, columns), min(box.height, rows))
        return cls(frame[top : top + rows, left : left + columns].copy(), inside, features)

    def snapshot(self, defect_id: int) -> SnapshotRow:
        x, y, width, height = map(int, self.box)
        return SnapshotRow(defect_id, x, y, width, height, cv2.imencode(".png", self.pixels)[1].tobytes())


class Result(NamedTuple):
    shot: Shot
    style: Style
    took_s: float
    error: str | None = None  # the detector failed
    reason: Reason | None = None  # the frame cannot be inspected
    regions: tuple[Region, ...] = ()
    look: Look | None = None
    margin_mm: float = 0.0  # left out at a selvedge
    measured: tuple[Event, ...] = ()
    covered: tuple[Patch, ...] = ()  # by things that the style was taught with in view


@dataclass
class _Job:
    shot: Shot
    style: Style
    outcome: Inspection | Exception | None = None
    took_s: float = 0.0


def frames_at_once(settings: Settings) -> int:
    """Part of a frame's work cannot be shared out, so a second frame fills the cores that the first leaves idle."""
    return min(settings.detection.threads or all_cores(), 2)


class DetectorQueue:
    """The detector's threads, and the short queue in front of them. Results come in the order of their frames."""

    def __init__(self, settings: Settings, clock: Clock, on_result: Callable[[], None]) -> None:
        self.results: deque[Result] = deque()
        self._waiting: deque[_Job] = deque(maxlen=3 * len(settings.cameras))
        self._begun: deque[_Job] = deque()
        self._beginning, self._finishing = threading.Lock(), threading.Lock()
        self._width_mm, self._clock, self._on_result = settings.cloth.width_mm, clock, on_result
        self._last_error: str | None = None
        self._named: deque[tuple[Patch, Name]] = deque(maxlen=_MOST_REGIONS * len(settings.cameras))
        self.workers = [Worker(clock, "detector", self._inspect_next) for _ in range(frames_at_once(settings))]

    @property
    def is_idle(self) -> bool:
        with self._beginning:
            return not self._waiting and not self._begun and not self.results

    def submit(self, shot: Shot, style: Style) -> bool:
        """Whether there was room. If not, the oldest frame is dropped: the newest can still be marked in time."""
        has_room = len(self._waiting) != self._waiting.maxlen
        self._waiting.append(_Job(shot, style))
        self._wake()
        return has_room

    def _wake(self) -> None:
        for worker in self.workers:
            worker.wake()

    def _inspect_next(self) -> float:
        with self._beginning:
            if not self._waiting or len(self._begun) > len(self.workers):  # or frames would pile up behind a hung one
                return 60.0
            self._begun.append(job := self._waiting.popleft())
        start_s = self._clock.now()
        outcome: Inspection | Exception
        try:
            outcome = job.style.inspect(job.shot)
        except Exception as error:  # one bad frame must not end the watch
            outcome = error
        job.took_s, job.outcome = self._clock.now() - start_s, outcome
        with self._finishing:
            while self._begun and self._begun[0].outcome is not None:
                self.results.append(self._finish(self._begun[0]))
                self._begun.popleft()
                self._on_result()
        if self._waiting:
            self._wake()
        return 0.0

    def _finish(self, job: _Job) -> Result:
        start_s = self._clock.now() - job.took_s
        try:
            if isinstance(job.outcome, Exception):
                raise job.outcome
            assert job.outcome is not None
            result = self._result(job.shot, job.style, job.outcome)
        except Exception as error:
            result = Result(job.shot, job.style, 0.0, error=f"the detector failed: {error}")
            if result.error != self._last_error:
                log.exception("the detector failed")
            self._last_error = result.error
        return result._replace(took_s=self._clock.now() - start_s)

    def _result(self, shot: Shot, style: Style, inspection: Inspection) -> Result:
        status = style.status
        if inspection.reason:
            return Result(shot, style, 0.0, reason=inspection.reason)
        strongest = _limited(inspection.regions, status.record_level)
        namings = iter(range(_MOST_NAMED))
        sightings = [self._sighting(shot, style, inspection, region, namings) for region in strongest]
        measured = tuple(style.construction.measure(shot, inspection)) if shot.is_placed else ()
        area, view = shot.on_cloth(inspection.cloth), shot.view
        left_mm = area.left_mm if area.left_mm > view.left_mm else 0.0
        right_mm = self._width_mm - area.right_mm if area.right_mm < view.right_mm else 0.0
        margin_mm = math.ceil(min(max(left_mm, right_mm, 0.0), MARGIN_PX * shot.camera.mm_per_px))
        regions = tuple(region for region in inspection.regions if region.score > status.record_level)
        covered = tuple(map(shot.on_cloth, inspection.covered))
        look = Look(shot.position_mm, area, sightings)
        return Result(
            shot, style, 0.0, regions=regions, look=look, margin_mm=margin_mm, measured=measured, covered=covered
        )

    def _sighting(
        self, shot: Shot, style: Style, inspection: Inspection, region: Region, namings: Iterator[int]
    ) -> Sighting:
        status, patch, score = style.status, shot.on_cloth(region.box), float(region.score)
        if score <= status.record_level:
            return Sighting(patch, score, region.shape, "candidate", style=status.name)
        # A second look is not named again, since the alarm waits for it.
        name = next((name for named, name in self._named if likeness(named, patch) > _SAME_OUTLINE), None)
        if name is None and next(namings, None) is not None:
            name = style.namer.name(shot.image, region.box, shot.camera.warp_axis, inspection.cloth)
            self._named.append((patch, name))
        name = name or Name("other", ())
        return Sighting(
            patch,
            score,
            region.shape,
            "sure" if score >= style.mark_level_for(region.shape) else "doubtful",
            name.kind,
            status.name,
            shot.camera.name,
            shot.time_s,
            Evidence.of(shot.image, region.box, name.features),
            region.core and shot.on_cloth(region.core),
        )


def _limited(regions: tuple[Region, ...], record_level: float) -> tuple[Region, ...]:
    """The strongest. If that would leave out a defect, all the defects as one area."""
    if len(regions) <= _MOST_REGIONS or regions[_MOST_REGIONS].score <= record_level:
        return regions[:_MOST_REGIONS]
    boxes = [region.box for region in regions if region.score > record_level]
    left, top = min(box.x for box in boxes), min(box.y for box in boxes)
    right, bottom = max(box.x + box.width for box in boxes), max(box.y + box.height for box in boxes)
    return (Region(Box(left, top, right - left, bottom - top), regions[0].score, "area"),)
