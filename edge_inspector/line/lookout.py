"""One camera's part of the loop: it chooses frames, and turns their verdicts into sightings and faults."""

import math
from collections.abc import Callable

from edge_inspector.detection.results import Box, Inspection, Reason, Region
from edge_inspector.line.capture import Capture
from edge_inspector.line.defects import Evidence
from edge_inspector.line.health import Health
from edge_inspector.line.inspecting import Job
from edge_inspector.line.sampling import BLIND_LOOK_S, IDLE_LOOK_S, Sampler
from edge_inspector.line.shot import Shot
from edge_inspector.line.status import Picture
from edge_inspector.roll.second_look import Look, SecondLook, Settled
from edge_inspector.roll.tracking import Sighting
from edge_inspector.settings.inspection import FaultKind
from edge_inspector.settings.schema import Settings

_SECOND_LOOK_PX = 64
_MOST_REGIONS = 24  # of one frame; sorting out more would hold up the loop, and with it the marker
_FAULTS: dict[Reason, tuple[FaultKind, str]] = {
    "too dark": ("light", "the picture is too dark"),
    "too bright": ("light", "the picture is too bright"),
    "out of focus": ("focus", "the picture is out of focus"),
    "no cloth": ("no_cloth", "there is no cloth in the picture"),
    "another style": ("wrong_style", "the cloth is not the style that is loaded"),
}


class Lookout:
    def __init__(
        self, settings: Settings, capture: Capture, health: Health, is_known: Callable[[Sighting], bool]
    ) -> None:
        camera = self.camera = capture.settings
        self.sampler = Sampler(settings.detection.overlap)
        self.picture: Picture | None = None
        self.has_inspected = False
        self.inspected_to_mm = -math.inf
        self._capture, self._health = capture, health
        self._is_stills = settings.travel.source == "frames"  # they share no cloth, so a second look tells nothing
        distance_mm = min(_SECOND_LOOK_PX * camera.mm_per_px, camera.view_length_mm / 4)
        self._second_look = SecondLook(distance_mm, is_known)
        self._cannot_see = False

    @property
    def is_blind(self) -> bool:
        return self._cannot_see or self._capture.trouble() is not None

    def offer(self, shot: Shot, detector_is_idle: bool, explained: bool) -> list[Shot]:
        """The frames to inspect. `explained` is whether a leap in position has a known cause."""
        before, old = self.sampler.newest, self.picture
        self.picture = Picture(
            shot.number, shot.image, *((old.inspected_number, old.inspected, old.regions) if old else (0, None, ()))
        )
        leapt = before and not self._is_stills and abs(shot.position_mm - before.position_mm) > shot.length_mm
        if leapt and not explained and not self._health.has("camera", self.camera.name):
            self._report("behind", "the cloth moved more than a frame's length between two frames", 3.0)
        look_every_s = (BLIND_LOOK_S if self._cannot_see else IDLE_LOOK_S) if detector_is_idle else math.inf
        return self.sampler.offer(shot, 0.0 if self._is_stills else look_every_s) + self.second_look()

    def second_look(self) -> list[Shot]:
        return self.sampler.second_look(self._second_look.wanted_after_mm(), self._second_look.distance_mm)

    def take(self, job: Job, inspection: Inspection) -> Settled:
        shot, style = job.shot, job.style.status
        if self.picture:
            regions = tuple(region for region in inspection.regions if region.score > style.record_level)
            self.picture = Picture(self.picture.number, self.picture.newest, shot.number, shot.image, regions)
        self._cannot_see = inspection.reason is not None
        fault, message = _FAULTS[inspection.reason] if inspection.reason else (None, None)
        for kind in {kind for kind, _ in _FAULTS.values()}:
            self._report(kind, message if kind == fault else None)
        if self._cannot_see or not job.placed:
            return Settled([], [])
        self.has_inspected = True
        sightings = [
            Sighting(shot.on_cloth(region.box), float(region.score), region.shape, Evidence(shot, region.box, style))
            for region in _limited(inspection.regions, style.record_level)
        ]
        area = shot.on_cloth(inspection.cloth)
        if self._is_stills:
            return self._note(Settled(sightings, [area]))
        return self._note(self._second_look.settle(Look(shot.position_mm, area, sightings, style.record_level)))

    def give_up(self) -> Settled:
        return self._note(self._second_look.give_up())

    def check_camera(self) -> None:
        self._report("camera", self._capture.trouble())

    def _note(self, settled: Settled) -> Settled:
        self.inspected_to_mm = max([self.inspected_to_mm, *(area.end_mm for area in settled.inspected)])
        hidden = next((dirt.patch for dirt in self._second_look.dirt if dirt.strong), None)
        self._report("dirt", hidden and f"there is dirt on the lens, {hidden.left_mm:.0f} mm across the cloth")
        return settled

    def _report(self, kind: FaultKind, message: str | None, for_s: float = math.inf) -> None:
        self._health.report(kind, self.camera.name, message and f"{self.camera.name}: {message}", for_s)


def _limited(regions: tuple[Region, ...], record_level: float) -> tuple[Region, ...]:
    """The strongest. If that would leave out a defect, all the defects as one area."""
    if len(regions) <= _MOST_REGIONS or regions[_MOST_REGIONS].score <= record_level:
        return regions[:_MOST_REGIONS]
    boxes = [region.box for region in regions if region.score > record_level]
    left, top = min(box.x for box in boxes), min(box.y for box in boxes)
    right, bottom = max(box.x + box.width for box in boxes), max(box.y + box.height for box in boxes)
    return (Region(Box(left, top, right - left, bottom - top), regions[0].score, "area"),)
