"""The style in use: its bundle made ready for this line's cameras, and what people have set for it."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from edge_inspector.construction.watch import ConstructionWatch
from edge_inspector.detection.bundle import Bundle, load_bundle
from edge_inspector.detection.inspector import Inspector
from edge_inspector.detection.regions import part_above
from edge_inspector.detection.results import Box, Inspection
from edge_inspector.errors import InputError
from edge_inspector.imaging.orientation import quarter_turn
from edge_inspector.line.api import Refused, StyleStatus
from edge_inspector.line.camera import Shot
from edge_inspector.line.construction import Construction
from edge_inspector.names import folded
from edge_inspector.naming.kinds import Namer
from edge_inspector.records.reader import Reader
from edge_inspector.records.rows import Inspected
from edge_inspector.records.writer import Writer
from edge_inspector.roll.kinds import ACTIONS, USUAL_CAUSES, Response, usual_response
from edge_inspector.settings.construction import Figures
from edge_inspector.settings.schema import Settings

log = logging.getLogger(__name__)

HIGHEST_RECORD_LEVEL = 100.0


@dataclass(frozen=True)
class Style:
    status: StyleStatus
    inspector: Inspector
    cloth_width_mm: float
    construction: Construction
    namer: Namer

    def inspect(self, shot: Shot) -> Inspection:
        """The detector sees the warp run as it did in teaching, whichever way round the camera is mounted."""
        height, width = shot.image.shape[:2]
        left, right = shot.across_px(0), shot.across_px(self.cloth_width_mm)
        if shot.camera.warp_axis == self.inspector.bundle.manifest.warp_axis:
            return self._inspect(shot.image, (left, right))
        is_mirrored = shot.camera.warp_axis == "y"
        turned = self._inspect(
            quarter_turn(shot.image), (width - left, width - right) if is_mirrored else (left, right)
        )

        def turned_back(box: Box) -> Box:
            return Box(width - box.y - box.height, box.x, box.height, box.width)

        regions = (
            replace(one, box=turned_back(one.box), core=one.core and turned_back(one.core)) for one in turned.regions
        )
        low, high = (px and width - px for px in turned.edges[::-1]) if is_mirrored else turned.edges
        found = turned_back(turned.cloth), tuple(regions), turned.reason
        return Inspection(turned.verdict, turned.score, (height, width), *found, edges=(low, high))

    def _inspect(self, frame: np.ndarray, selvedges: tuple[float, float]) -> Inspection:
        maps: dict[str, np.ndarray] = {}
        found, level = (
            self.inspector.inspect(frame, self.status.candidate_floor, maps, selvedges),
            self.status.mark_level,
        )
        regions = (
            replace(one, core=part_above(maps["score"], found.cloth, one.box, level)) if one.score >= level else one
            for one in found.regions
        )
        return replace(found, regions=tuple(regions))

    def at_level(self, record_level: float) -> "Style":
        floor = self.status.candidate_floor
        if not floor <= record_level <= HIGHEST_RECORD_LEVEL:
            limits = {"least": floor, "most": HIGHEST_RECORD_LEVEL}
            raise Refused(f"the record level must lie between {floor:g} and {HIGHEST_RECORD_LEVEL:g}", "level", limits)
        levels = replace(
            self.status, record_level=record_level, mark_level=max(record_level, self.status.least_mark_level)
        )
        return replace(self, status=levels)

    def as_recorded(self, trial: bool) -> Inspected:
        status = self.status
        levels = status.candidate_floor, status.record_level, status.mark_level
        return Inspected(status.name, status.bundle_sha256, status.detector, *levels, trial)


def chosen_bundle(state: dict[str, str] | None, settings: Settings) -> Path | None:
    """The bundle last chosen at the console holds until the config names another."""
    is_switched = state and state["configured"] == str(settings.detection.bundle)
    return Path(state["path"]) if state and is_switched else settings.detection.bundle


def load_style(path: Path, settings: Settings) -> Style:
    detection = settings.detection
    try:
        bundle = load_bundle(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    for camera in settings.cameras:
        bundle.require_scale(camera.mm_per_px)
        if bundle.channels == 3 and not camera.colour:
            raise InputError(f"{path}: it was taught in colour, and camera {camera.name} has colour: false")
    inspector = Inspector(bundle, detection.detector, detection.threads)
    megapixels_per_100_m2 = 100 / min(camera.mm_per_px for camera in settings.cameras) ** 2
    mark_level = detection.mark_level or inspector.score_at(detection.false_marks_per_100_m2 / megapixels_per_100_m2)
    levels = detection.candidate_floor, 0.0, 0.0, float(mark_level)
    status = StyleStatus(bundle.style, path, bundle.sha256, inspector.name, *levels)
    construction = _construction(bundle, settings, settings.construction.figures_for(bundle.style), None)
    return Style(status, inspector, settings.cloth.width_mm, construction, Namer()).at_level(detection.record_level)


def _construction(bundle: Bundle, settings: Settings, figures: Figures, saved: Any) -> Construction:
    section = settings.construction.model_copy(update={"styles": {bundle.style: figures}})
    return Construction(ConstructionWatch(section, settings.cameras, settings.cloth.width_mm, bundle, saved))


def with_corrections(style: Style, reader: Reader) -> Style:
    """The style with what people have called false or renamed."""
    return replace(style, namer=Namer(reader.corrected_kinds(style.status.name)))


class Styles:
    """A bundle that cannot be loaded at the start leaves the line without a style, so that the console can say why."""

    def __init__(self, settings: Settings, writer: Writer) -> None:
        self._settings, self._writer = settings, writer
        self.current: Style | None = None
        self.absent = "no style is loaded"
        if path := chosen_bundle(writer.recall("bundle"), settings):
            try:
                self._begin(with_corrections(load_style(path, settings), Reader(writer.store.connection)))
            except InputError as error:
                self.absent = str(error)
        if path == settings.detection.bundle:
            writer.remember("bundle", None)

    @property
    def name(self) -> str:
        return self.current.status.name if self.current else ""

    def switch(self, style: Style) -> None:
        configured = str(self._settings.detection.bundle)
        self._writer.remember("bundle", {"configured": configured, "path": str(style.status.bundle_path)})
        self._begin(style)

    def correct(self, corrected: Style) -> None:
        """Take up what `with_corrections` made of the style in use."""
        self.current = replace(self._require(), inspector=corrected.inspector, namer=corrected.namer)

    def set_figures(self, figures: Figures) -> None:
        self._amend("figures", folded(self._require().status.name), figures.model_dump(exclude_none=True))
        self._begin(self._require())

    def set_sensitivity(self, record_level: float | None) -> None:
        """A score means something only for one bundle, so the level is kept by its checksum."""
        style = self._require()
        style.at_level(style.status.record_level if record_level is None else record_level)
        self._amend("record_levels", style.status.bundle_sha256, record_level)

    def set_response(self, kind: str, response: Response | None) -> None:
        name = folded(self._require().status.name)
        require_kind(kind)
        if response and (response.action not in ACTIONS or response.action == "doubt" or not response.least_mm >= 0):
            raise Refused("a response is ignore, record, alarm, mark or stop, from a size of 0 or more", "response")
        if response and response.action == "stop" and self._settings.outputs.stop is None:
            raise Refused("there is no stop relay in the config", "no_stop_relay")
        own = self._writer.recall("responses", {}).get(name, {}) | {kind: response and vars(response)}
        self._amend("responses", name, own)

    def response(self, style: str, kind: str) -> Response:
        own = self._writer.recall("responses", {}).get(folded(style), {}).get(kind)
        return Response(**own) if own else usual_response(kind)

    def _require(self) -> Style:
        if self.current is None:
            raise Refused("no style is loaded", "no_style")
        return self.current

    def _amend(self, setting: str, key: str, value: Any) -> None:
        self._writer.remember(setting, self._writer.recall(setting, {}) | {key: value})
        self._use(self._require())

    def _begin(self, style: Style) -> None:
        bundle, recall = style.inspector.bundle, self._writer.recall
        typed = recall("figures", {}).get(folded(bundle.style), {})
        figures = self._settings.construction.figures_for(bundle.style).model_copy(update=typed)
        construction = _construction(bundle, self._settings, figures, recall(f"construction {bundle.sha256}"))
        self._use(replace(style, status=replace(style.status, figures=figures), construction=construction))

    def _use(self, style: Style) -> None:
        status = style.status
        level = self._writer.recall("record_levels", {}).get(status.bundle_sha256)
        style = style.at_level(max(level or self._settings.detection.record_level, status.candidate_floor))
        status = replace(style.status, responses={kind: self.response(status.name, kind) for kind in USUAL_CAUSES})
        self.current = replace(style, status=status)
        levels = status.record_level, status.mark_level
        log.info("style %s, detector %s: records above %.2f, marks from %.2f", status.name, status.detector, *levels)


def require_kind(kind: str) -> None:
    if kind not in USUAL_CAUSES:
        raise Refused(f"{kind!r} is no kind of defect; the kinds are {', '.join(USUAL_CAUSES)}", "kind")
