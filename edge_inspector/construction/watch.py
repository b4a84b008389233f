"""Follows one style's construction along the roll, from the frames that the line inspects."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import cv2
import numpy as np

from edge_inspector.construction.gauge import WINDOW, Event, Gauge, Place, Quantity
from edge_inspector.construction.shade import BANDS, Shade, cell_means, measure_shade
from edge_inspector.construction.shade_watch import SPREADS, ShadeWatch
from edge_inspector.construction.taught import Taught, learn
from edge_inspector.construction.threads import measure_threads
from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.edges import Edges
from edge_inspector.detection.results import Box, Inspection
from edge_inspector.errors import InputError
from edge_inspector.imaging.orientation import upright, upright_point
from edge_inspector.imaging.video import with_channels
from edge_inspector.settings.camera import CameraSettings
from edge_inspector.settings.construction import ConstructionSettings

_FRAMES_TO_LEARN = 12  # for a bundle that has no figures
_THREADS_EVERY_PX = 3_000_000  # of cloth in the frames, while all is well
_LEAST_STEP = 0.3  # of a frame's length, between frames that are measured
_BACKGROUND_PX = 16
_USABLE_LEVELS = (20, 245)  # of a reference


@dataclass(frozen=True)
class _View:
    """What is needed of one frame, upright."""

    camera: CameraSettings
    cloth: np.ndarray
    place: Place
    edges_mm: tuple[float | None, float | None]
    references: dict[str, np.ndarray]
    spoilt: np.ndarray  # for each band, whether a wide defect lies in it


class _Lane:
    """One camera's gauges."""

    def __init__(self, shade: ShadeWatch) -> None:
        self.shade = shade
        self.threads: dict[Quantity, Gauge] = {}
        self.pixels_unmeasured = math.inf
        self.measured_to_mm = math.inf


class ConstructionWatch:
    """Use from one thread. `saved` is what `saved()` last gave for this bundle."""

    def __init__(
        self,
        settings: ConstructionSettings,
        cameras: tuple[CameraSettings, ...],
        width_mm: float,
        bundle: Bundle,
        saved: dict[str, Any] | None = None,
    ) -> None:
        self._settings, self._figures = settings, settings.figures_for(bundle.style)
        self._colour, self._taught_mm_per_px = bundle.channels == 3, bundle.mm_per_px
        self._saved = saved or {}
        self._taught = Taught.in_bundle(bundle.arrays)
        if self._taught is None and "taught" in self._saved:
            self._taught = Taught.from_numbers(self._saved["taught"])
        self._numbers: Iterator[int] = count(1)
        self._lanes: dict[str, _Lane] = {}
        self._held: dict[str, list[_View]] = {}  # each camera's first frames, which show how its light falls
        self._last_mm: dict[str, float] = {}
        self._edges: list[tuple[float, float] | None] = [None, None]  # where last seen: along, across
        target_mm = self._figures.width_mm or width_mm
        limit_mm = settings.tolerances.width_mm or max(5.0, 0.015 * target_mm)
        self._width = Gauge("width", "", target_mm - limit_mm, target_mm + limit_mm, self._numbers)
        self._edges_within_mm = np.ptp([one.downstream_mm for one in cameras]) + 2 * cameras[0].view_length_mm
        if patch := settings.reference_mm:
            if patch[1] > 0 and patch[0] < width_mm:
                raise InputError("construction.reference_mm: the patch must lie beside the cloth, and not under it")
            if not any(one.across_mm <= patch[0] and patch[1] <= one.across_mm + one.view_width_mm for one in cameras):
                raise InputError("construction.reference_mm: no camera has all of the patch in view")

    def see(
        self, camera: CameraSettings, image: np.ndarray, found: Inspection, edges: Edges, start_mm: float
    ) -> list[Event]:
        """`found` and `edges` are in the pixels of `image`, which shows the cloth from `start_mm` on."""
        if not self._settings.enabled or found.reason:
            return []
        length_mm = image.shape[camera.warp_axis == "x"] * camera.mm_per_px
        if -length_mm < start_mm - self._last_mm.get(camera.name, -math.inf) < _LEAST_STEP * length_mm:
            return []
        self._last_mm[camera.name] = start_mm
        view = self._view(camera, image, found, edges, start_mm)
        if camera.name in self._lanes:
            return self._measure(view)
        held = self._held.setdefault(camera.name, [])
        held.append(view)
        return self._begin(camera.name) if len(held) >= (WINDOW if self._taught else _FRAMES_TO_LEARN) else []

    def answer(self, number: int, lamp: bool) -> list[Event]:
        """A person says whether a stretch in doubt is the lamp's. If it is still open, the watch goes on by that."""
        for lane in self._lanes.values():
            for gauge in lane.shade.gauges:
                if gauge.stretch and gauge.stretch.number == number and gauge.stretch.doubt:
                    return lane.shade.answer(gauge, lamp)
        return []

    def saved(self) -> dict[str, Any]:
        """What it has learned of the rig, as JSON. It changes in a camera's first frames, and with each answer."""
        lamps = self._saved.get("lamps", {}) | {name: lane.shade.saved() for name, lane in self._lanes.items()}
        return {"lamps": lamps} | ({"taught": self._taught.numbers()} if self._taught else {})

    def _view(
        self, camera: CameraSettings, image: np.ndarray, found: Inspection, edges: Edges, start_mm: float
    ) -> _View:
        def turned(box: Box) -> tuple[list[int], list[int]]:
            corners = ((box.x, box.y), (box.x + box.width, box.y + box.height))
            across, along = zip(*(upright_point(*at, image.shape, camera.cloth_moves) for at in corners), strict=True)
            return sorted(map(int, across)), sorted(map(int, along))

        frame, scale = upright(with_channels(image, self._colour), camera.cloth_moves), camera.mm_per_px
        (left, right), _ = turned(found.cloth)
        length, width = frame.shape[:2]
        spoilt = np.zeros(BANDS, bool)
        for (low, high), (top, bottom) in (turned(region.box) for region in found.regions if region.score > 1):
            if high - low > (right - left) / 3:
                spoilt[max(top * BANDS // length - 2, 0) : bottom * BANDS // length + 3] = True
        if camera.cloth_moves in ("down", "left"):  # upright, the lower edge is the right one
            edges = (None if edges[1] is None else width - edges[1], None if edges[0] is None else width - edges[0])
        left_mm, right_mm = (None if px is None else camera.across_mm + px * scale for px in edges)
        place = Place(start_mm, start_mm + length * scale, *(camera.across_mm + px * scale for px in (left, right)))
        references = self._references(camera, frame, edges)
        return _View(camera, frame[:, left:right], place, (left_mm, right_mm), references, spoilt)

    def _references(self, camera: CameraSettings, frame: np.ndarray, edges: Edges) -> dict[str, np.ndarray]:
        """The level of the patch, or else of the background at each side of the frame."""
        columns, width = {}, frame.shape[1]
        first, last = (
            round((mm - camera.across_mm) / camera.mm_per_px) for mm in self._settings.reference_mm or (0, 0)
        )
        if 0 <= first < last <= width:
            columns["patch"] = frame[:, first:last]
        else:
            if edges[0] is not None and edges[0] > 1.5 * _BACKGROUND_PX:
                columns["left"] = frame[:, :_BACKGROUND_PX]
            if edges[1] is not None and edges[1] < width - 1.5 * _BACKGROUND_PX:
                columns["right"] = frame[:, -_BACKGROUND_PX:]
        levels = {name: np.array(cv2.mean(part)[: 3 if self._colour else 1]) for name, part in columns.items()}
        low, high = _USABLE_LEVELS
        return {name: np.log(level + 0.5) for name, level in levels.items() if low < level.min() <= level.max() < high}

    def _begin(self, name: str) -> list[Event]:
        views = self._held.pop(name)
        taught = self._taught = self._taught or learn(view.cloth for view in views)
        lamp = self._saved.get("lamps", {}).get(name)
        lane = self._lanes[name] = _Lane(ShadeWatch(name, taught, self._settings.tolerances, self._numbers, lamp))
        lane.shade.learn_lighting([self._shade(view) for view in views])
        return [event for view in views for event in self._measure(view)]

    def _shade(self, view: _View) -> Shade:
        assert self._taught is not None
        return measure_shade(cell_means(view.cloth), self._taught.ground)

    def _measure(self, view: _View) -> list[Event]:
        lane = self._lanes[view.camera.name]
        events = lane.shade.add(view.place, self._shade(view), view.references, view.spoilt)
        lane.pixels_unmeasured += view.cloth.shape[0] * view.cloth.shape[1]
        if lane.pixels_unmeasured >= _THREADS_EVERY_PX or any(gauge.is_uneasy for gauge in lane.threads.values()):
            events += self._measure_threads(view, lane)
        return events + self._measure_width(view)

    def _measure_threads(self, view: _View, lane: _Lane) -> list[Event]:
        taught, place = self._taught, view.place
        assert taught is not None
        threads = measure_threads(view.cloth, taught.picks, taught.ends)
        events: list[Event] = []
        per_cm = 10 / view.camera.mm_per_px
        # A change began or ended somewhere since the last measurement, and none of that cloth may pass.
        reach_mm = 3 * _THREADS_EVERY_PX / view.cloth.shape[1] * view.camera.mm_per_px
        if 0 < place.start_mm - lane.measured_to_mm < reach_mm:
            events = [event for gauge in lane.threads.values() for event in gauge.carry_on(place.start_mm)]
            place = place._replace(start_mm=lane.measured_to_mm)
        lane.pixels_unmeasured, lane.measured_to_mm = 0, place.end_mm
        quantities: tuple[Quantity, ...] = ("picks", "ends", "skew", "bow")
        for quantity, value, spread in zip(quantities, threads, taught.thread_spreads, strict=True):
            if value is not None:
                if quantity not in lane.threads:
                    low, high = self._band(quantity, spread, view.camera, threads.ends_per_px)
                    lane.threads[quantity] = Gauge(quantity, view.camera.name, low, high, self._numbers)
                events += lane.threads[quantity].add(place, value * (per_cm if quantity in quantities[:2] else 1))
        return events

    def _band(
        self, quantity: Quantity, spread: float, camera: CameraSettings, ends_per_px: float | None
    ) -> tuple[float, float]:
        taught, typed = self._taught, self._figures
        assert taught is not None
        limit = max(getattr(self._settings.tolerances, f"{quantity}_percent"), SPREADS * spread)
        yarn, target = (taught.picks, typed.picks_per_cm) if quantity == "picks" else (taught.ends, typed.ends_per_cm)
        if quantity in ("picks", "ends") and yarn:
            scale = self._taught_mm_per_px or camera.mm_per_px
            if taught.ends and ends_per_px:  # the reed tells a camera that moved from a scale that was put right
                ratio = ends_per_px / taught.ends.per_px
                scale = camera.mm_per_px if abs(ratio - 1) < abs(ratio - camera.mm_per_px / scale) else scale
            target = target or 10 * yarn.per_px / scale
            return target * (1 - limit / 100), target * (1 + limit / 100)
        skew = taught.skew_percent if typed.skew_percent is None else typed.skew_percent
        target = skew if quantity == "skew" else 0.0
        return target - limit, target + limit

    def _measure_width(self, view: _View) -> list[Event]:
        """The two edges may be seen by two cameras. Their newest sightings are paired, since a web sways as one."""
        for side, across_mm in enumerate(view.edges_mm):
            if across_mm is not None:
                self._edges[side] = (view.place.start_mm, across_mm)
        left, right = self._edges
        if view.edges_mm[1] is None or not (left and right) or abs(left[0] - right[0]) > self._edges_within_mm:
            return []
        return self._width.add(Place(*view.place[:2], left[1], right[1]), right[1] - left[1])
