"""From a camera's frames to sightings that are certain: which frames to inspect, and what to make of each result."""

import math
from collections.abc import Callable, Sequence

from edge_inspector.detection.results import Box, Reason
from edge_inspector.line.api import Picture
from edge_inspector.line.camera import Capture, Shot
from edge_inspector.line.detector import Result
from edge_inspector.line.health import Health
from edge_inspector.roll.patches import Patch, grown, holds, lanes_beside
from edge_inspector.roll.second_look import Look, SecondLook, Settled
from edge_inspector.roll.tracking import Sighting
from edge_inspector.settings.inspection import FaultKind
from edge_inspector.settings.schema import Settings

IDLE_LOOK_S = 2.0  # a frame is inspected at least this often, so a dead lamp is noticed on cloth that hardly moves
BLIND_LOOK_S = 0.5
BEHIND_FAULT_S = 3.0
_AT_REST_MM, _AT_REST_S = 1.0, 1.0
_SECOND_LOOK_PX = 64
_FAULTS: dict[Reason, tuple[FaultKind, str]] = {
    "too dark": ("light", "the picture is too dark"),
    "too bright": ("light", "the picture is too bright"),
    "out of focus": ("focus", "the picture is out of focus"),
    "no cloth": ("no_cloth", "there is no cloth in the picture"),
    "another style": ("wrong_style", "the cloth is not the style that is loaded"),
}


def _speck_lanes(shot: Shot) -> list[Patch]:
    lanes = (shot.on_cloth(Box(left, 0, right - left, len(shot.image))) for left, right in shot.specks_px)
    return sorted(lanes, key=lambda lane: lane.left_mm)


def _beside_specks(look: Look, shot: Shot) -> Settled:
    """What dust on a line scan shades is neither a defect nor inspected."""
    specks, area = _speck_lanes(shot), look.area
    sightings = [seen for seen in look.sightings if not any(holds(grown(one, 1, 1), seen.patch) for one in specks)]
    return Settled(sightings, lanes_beside(area, (grown(speck, 0, 1) for speck in specks)))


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
        self._covered: tuple[Patch, ...] = ()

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
        self._has_inspected, self._covered = True, result.covered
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
        return settled._replace(
            inspected=[lane for area in settled.inspected for lane in lanes_beside(area, self._covered)]
        )

    def _report(self, kind: FaultKind, message: str | None, for_s: float = math.inf) -> None:
        self._health.report(kind, message, self.camera.name, for_s)
