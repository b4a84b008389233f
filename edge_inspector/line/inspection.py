"""From a camera's frames to sightings that are certain: choosing frames, the detector's thread, and second looks."""

import logging
import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from edge_inspector.construction.gauge import Event
from edge_inspector.detection.edges import MARGIN_PX
from edge_inspector.detection.results import Box, Inspection, Reason, Region
from edge_inspector.hardware.clock import Clock
from edge_inspector.hardware.worker import Worker
from edge_inspector.line.api import Picture
from edge_inspector.line.camera import Capture, Shot
from edge_inspector.line.health import Health
from edge_inspector.line.style import Style
from edge_inspector.naming.kinds import Features, Name
from edge_inspector.records.rows import SnapshotRow
from edge_inspector.roll.patches import Patch, grown, holds
from edge_inspector.roll.second_look import Look, SecondLook, Settled
from edge_inspector.roll.tracking import Sighting
from edge_inspector.settings.inspection import FaultKind
from edge_inspector.settings.schema import Settings

log = logging.getLogger(__name__)

IDLE_LOOK_S = 2.0  # a frame is inspected at least this often, so a dead lamp is noticed on cloth that hardly moves
BLIND_LOOK_S = 0.5
BEHIND_FAULT_S = 3.0
_AT_REST_MM, _AT_REST_S = 1.0, 1.0
_SECOND_LOOK_PX = 64
_MOST_REGIONS = 24  # of one frame; sorting out more would hold up the loop, and with it the marker
_MOST_NAMED = 6  # of one frame, since naming takes longer than finding
_CROP_PX, _CROP_MARGIN_PX = (256, 1024), 48  # the least is enough to teach from, if the defect is called false
_FAULTS: dict[Reason, tuple[FaultKind, str]] = {
    "too dark": ("light", "the picture is too dark"),
    "too bright": ("light", "the picture is too bright"),
    "out of focus": ("focus", "the picture is out of focus"),
    "no cloth": ("no_cloth", "there is no cloth in the picture"),
    "another style": ("wrong_style", "the cloth is not the style that is loaded"),
}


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


class DetectorQueue:
    """The detector's thread, and the short queue in front of it."""

    def __init__(self, settings: Settings, clock: Clock, on_result: Callable[[], None]) -> None:
        self.results: deque[Result] = deque()
        self._waiting: deque[tuple[Shot, Style]] = deque(maxlen=3 * len(settings.cameras))
        self._width_mm, self._clock, self._on_result = settings.cloth.width_mm, clock, on_result
        self._is_working = False
        self._last_error: str | None = None
        self.worker = Worker(clock, "detector", self._inspect_next)

    @property
    def is_idle(self) -> bool:
        return not self._waiting and not self._is_working and not self.results

    def submit(self, shot: Shot, style: Style) -> bool:
        """Whether there was room. If not, the oldest frame is dropped: the newest can still be marked in time."""
        has_room = len(self._waiting) != self._waiting.maxlen
        self._waiting.append((shot, style))
        self.worker.wake()
        return has_room

    def _inspect_next(self) -> float:
        if not self._waiting:
            return 60.0
        self._is_working = True
        (shot, style), start_s = self._waiting.popleft(), self._clock.now()
        try:
            result = self._inspect(shot, style)
        except Exception as error:  # one bad frame must not end the watch
            result = Result(shot, style, 0.0, error=f"the detector failed: {error}")
            if result.error != self._last_error:
                log.exception("the detector failed")
            self._last_error = result.error
        self.results.append(result._replace(took_s=self._clock.now() - start_s))
        self._is_working = False
        self._on_result()
        return 0.0

    def _inspect(self, shot: Shot, style: Style) -> Result:
        inspection, status = style.inspect(shot), style.status
        if inspection.reason:
            return Result(shot, style, 0.0, reason=inspection.reason)
        strongest = _limited(inspection.regions, status.record_level)
        sightings = [_sighting(shot, style, inspection, *numbered) for numbered in enumerate(strongest)]
        measured = tuple(style.construction.measure(shot, inspection)) if shot.is_placed else ()
        area, view = shot.on_cloth(inspection.cloth), shot.view
        left_mm = area.left_mm if area.left_mm > view.left_mm else 0.0
        right_mm = self._width_mm - area.right_mm if area.right_mm < view.right_mm else 0.0
        margin_mm = math.ceil(min(max(left_mm, right_mm, 0.0), MARGIN_PX * shot.camera.mm_per_px))
        regions = tuple(region for region in inspection.regions if region.score > status.record_level)
        look = Look(shot.position_mm, area, sightings)
        return Result(shot, style, 0.0, regions=regions, look=look, margin_mm=margin_mm, measured=measured)


def _sighting(shot: Shot, style: Style, inspection: Inspection, rank: int, region: Region) -> Sighting:
    status, patch, score = style.status, shot.on_cloth(region.box), float(region.score)
    if score <= status.record_level:
        return Sighting(patch, score, region.shape, "candidate")
    name = Name("other", ())
    if rank < _MOST_NAMED:
        name = style.namer.name(shot.image, region.box, shot.camera.warp_axis, inspection.cloth)
    return Sighting(
        patch,
        score,
        region.shape,
        "sure" if score >= status.mark_level else "doubtful",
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


def _speck_lanes(shot: Shot) -> list[Patch]:
    lanes = (shot.on_cloth(Box(left, 0, right - left, len(shot.image))) for left, right in shot.specks_px)
    return sorted(lanes, key=lambda lane: lane.left_mm)


def _beside_specks(look: Look, shot: Shot) -> Settled:
    """What dust on a line scan shades is neither a defect nor inspected."""
    specks, area = _speck_lanes(shot), look.area
    sightings = [seen for seen in look.sightings if not any(holds(grown(one, 1, 1), seen.patch) for one in specks)]
    lefts_mm = [area.left_mm, *(max(one.right_mm + 1, area.left_mm) for one in specks)]
    rights_mm = [*(min(one.left_mm - 1, area.right_mm) for one in specks), area.right_mm]
    lanes = (area._replace(left_mm=left, right_mm=right) for left, right in zip(lefts_mm, rights_mm, strict=True))
    return Settled(sightings, [lane for lane in lanes if lane.right_mm > lane.left_mm])


class Sampler:
    """Which of a camera's frames to inspect: by distance, so that slow cloth costs little."""

    def __init__(self, overlap: float, is_line_scan: bool = False) -> None:
        self.newest: Shot | None = None
        self._stride = 1 - overlap
        self._leap = self._stride if is_line_scan else 0.95  # a line scan's frames come at uneven steps
        self._chosen: Shot | None = None
        self._rest = math.inf, 0.0  # where and when the cloth came to where it is

    def offer(self, shot: Shot, look_every_s: float) -> list[Shot]:
        """The frames to inspect, now that this one has come."""
        before, self.newest = self.newest, shot
        had_stood = self._has_started(shot)
        if before is None or self._chosen is None or (shot.is_placed and not before.is_placed):
            return self._choose(shot)
        chosen = []
        # The frame before closes the gap if the cloth has leapt or been lost, and shows what fell on it while it stood.
        needs_before = had_stood or self._gone_mm(shot) > self._leap * shot.length_mm or not shot.is_placed
        if needs_before and before.is_placed and before is not self._chosen:
            chosen = self._choose(before)
        next_gone_mm = self._gone_mm(shot) + abs(shot.middle_mm - before.middle_mm)
        if next_gone_mm > self._stride * shot.length_mm or shot.time_s - self._chosen.time_s >= look_every_s:
            chosen += self._choose(shot)
        return chosen

    def second_look(self, first_mm: float | None, distance_mm: float) -> list[Shot]:
        """The newest frame, if it is the first to lie far enough from one that needs confirming."""
        if first_mm is None or self.newest is None or self._chosen is None:
            return []
        if abs(self._chosen.position_mm - first_mm) < distance_mm <= abs(self.newest.position_mm - first_mm):
            return self._choose(self.newest)
        return []

    def last_look(self) -> list[Shot]:
        return self._choose(self.newest) if self.newest and self.newest is not self._chosen else []

    def _has_started(self, shot: Shot) -> bool:
        rest_mm, since_s = self._rest
        if abs(shot.position_mm - rest_mm) < _AT_REST_MM:
            return False
        self._rest = shot.position_mm, shot.time_s
        return shot.time_s - since_s >= _AT_REST_S

    def _gone_mm(self, shot: Shot) -> float:
        assert self._chosen is not None
        return abs(shot.middle_mm - self._chosen.middle_mm)

    def _choose(self, shot: Shot) -> list[Shot]:
        self._chosen = shot
        return [shot]


class CameraWatch:
    """One camera's part of the loop: it chooses frames, and turns their results into sightings and faults."""

    def __init__(
        self, settings: Settings, capture: Capture, health: Health, is_known: Callable[[Sighting], bool]
    ) -> None:
        camera = self.camera = capture.settings
        self.sampler = Sampler(settings.detection.overlap, camera.line_scan is not None)
        self.second_look = SecondLook(min(_SECOND_LOOK_PX * camera.mm_per_px, camera.view_length_mm / 4), is_known)
        self.picture: Picture | None = None
        self._has_inspected = False
        self.inspected_to_mm = self.shown_to_mm = -math.inf
        self._capture, self._health = capture, health
        self._is_stills = settings.travel.source == "frames"  # they share no cloth, so a second look tells nothing
        self._cannot_see = False

    @property
    def has_inspected(self) -> bool:
        """Or is ready to: a camera that works by travel has nothing to inspect until the cloth moves."""
        return self._has_inspected or (self._capture.stands and self.sampler.newest is None)

    @property
    def is_blind(self) -> bool:
        return self._cannot_see or self._capture.trouble() is not None

    def view_at(self, position_mm: float) -> Patch:
        """The stretch that is in view at a position. A replay's pictures may be of any size."""
        half_mm = (self.sampler.newest.length_mm if self.sampler.newest else self.camera.view_length_mm) / 2
        middle_mm = position_mm - self.camera.downstream_mm - (half_mm if self.camera.line_scan else 0)
        return Patch(middle_mm - half_mm, middle_mm + half_mm, 0, 0)

    def offer(self, shot: Shot, detector_is_idle: bool) -> list[Shot]:
        """The frames to inspect."""
        before, old = self.sampler.newest, self.picture
        self.picture = Picture(
            shot.number, shot.image, *((old.inspected_number, old.inspected, old.regions) if old else (0, None, ()))
        )
        if shot.is_placed:
            self.shown_to_mm = max(self.shown_to_mm, shot.view.end_mm)
        if before and before.is_placed and shot.is_placed and not self._is_stills:
            is_explained = self._health.has("travel") or self._health.has("camera", self.camera.name)
            step_mm = shot.middle_mm - before.middle_mm  # a camera that works by travel takes no frames running back
            if (step_mm if self.camera.works_by_travel else abs(step_mm)) > shot.length_mm and not is_explained:
                self._report("behind", "the cloth moved more than a frame's length between two frames", BEHIND_FAULT_S)
        look_every_s = (BLIND_LOOK_S if self._cannot_see else IDLE_LOOK_S) if detector_is_idle else math.inf
        return self.sampler.offer(shot, 0.0 if self._is_stills else look_every_s) + self.wanted_again()

    def wanted_again(self) -> list[Shot]:
        return self.sampler.second_look(self.second_look.wanted_after_mm(), self.second_look.distance_mm)

    def take(self, result: Result) -> Settled:
        shot, self._cannot_see = result.shot, result.look is None
        if result.error:
            self._report("behind", result.error, BEHIND_FAULT_S)
            return Settled([], [])
        if self.picture:
            self.picture = Picture(self.picture.number, self.picture.newest, shot.number, shot.image, result.regions)
        fault, message = _FAULTS[result.reason] if result.reason else (None, None)
        for kind in dict(_FAULTS.values()):
            self._report(kind, message if kind == fault else None)
        if result.look is None or not shot.is_placed:
            return Settled([], [])
        self._has_inspected = True
        if self._is_stills:
            return self._note(Settled(list(result.look.sightings), [result.look.area]))
        if self.camera.line_scan:  # a second look would see the very same lines
            return self._note(_beside_specks(result.look, shot), _speck_lanes(shot))
        return self._note(self.second_look.settle(result.look))

    def give_up(self) -> Settled:
        return self._note(self.second_look.give_up())

    def check_camera(self) -> list[Shot]:
        """The frames to inspect: the last one, once no more will come for now."""
        self._report("camera", self._capture.trouble())
        return self.sampler.last_look() if self._capture.stands and not self._capture.frames else []

    def _note(self, settled: Settled, specks: Sequence[Patch] = ()) -> Settled:
        self.inspected_to_mm = max([self.inspected_to_mm, *(area.end_mm for area in settled.inspected)])
        hidden = next((dirt.patch for dirt in self.second_look.dirt if dirt.strong), next(iter(specks), None))
        self._report("dirt", hidden and f"there is dirt on the lens, {hidden.left_mm:.0f} mm across the cloth")
        return settled

    def _report(self, kind: FaultKind, message: str | None, for_s: float = math.inf) -> None:
        self._health.report(kind, message, self.camera.name, for_s)
