"""Which style is in use, what people have set for it, and how its mark level firms up."""

import logging
import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeGuard

from edge_inspector.detection.firming import Firming
from edge_inspector.errors import InputError
from edge_inspector.line.api import Refused
from edge_inspector.line.style import Style, construction_for, load_style, with_corrections
from edge_inspector.names import folded
from edge_inspector.records.reader import Reader
from edge_inspector.records.writer import Writer
from edge_inspector.roll.kinds import ACTIONS, USUAL_CAUSES, Response, usual_response
from edge_inspector.roll.tracking import Sighting
from edge_inspector.settings.construction import Figures
from edge_inspector.settings.schema import Settings

log = logging.getLogger(__name__)

HIGHEST_RECORD_LEVEL = 100.0
_LEAST_MOVE = 0.02  # of the mark level, since each move is recorded


def _still_holds(choice: dict[str, str] | None, settings: Settings) -> TypeGuard[dict[str, str]]:
    """What was last chosen at the console holds until the config names another bundle."""
    configured = os.path.realpath(str(settings.detection.bundle))
    return choice is not None and os.path.realpath(choice["configured"]) == configured


def chosen_bundle(choice: dict[str, str] | None, settings: Settings) -> Path | None:
    """None also if the chosen style is not taught yet."""
    if not _still_holds(choice, settings):
        return settings.detection.bundle
    return Path(choice["path"]) if "path" in choice else None


class Styles:
    """A bundle that cannot be loaded at the start leaves the line without a style, so that the console can say why."""

    def __init__(self, settings: Settings, writer: Writer) -> None:
        self._settings, self._writer = settings, writer
        self.current: Style | None = None
        self.absent = "no style is loaded"
        self._firming: Firming | None = None
        if _still_holds(choice := writer.recall("bundle"), settings):
            self.absent = choice.get("absent", self.absent)
        else:
            writer.remember("bundle", None)
        if path := chosen_bundle(choice, settings):
            try:
                self._begin(with_corrections(load_style(path, settings), settings, Reader(writer.store.connection)))
            except InputError as error:
                self.absent = str(error)

    @property
    def name(self) -> str:
        return self.current.status.name if self.current else ""

    def switch(self, style: Style) -> None:
        self._choose(path=str(style.status.bundle_path))
        self._begin(style)

    def unload(self, why: str) -> None:
        """Through a restart too, or the old style would come back and pass the new cloth."""
        self._choose(absent=why)
        self.current, self.absent = None, why

    def firm_up(self, style: Style, area_mm2: float, sightings: Sequence[Sighting]) -> None:
        """Tell the mark level of new cloth that `style` has inspected, and of what scored on it."""
        firming, current = self._firming, self.current
        if not (firming and current) or style.status.bundle_sha256 != current.status.bundle_sha256:
            return
        whole_m2 = int(firming.area_m2)
        firming.add(area_mm2 / 1e6, [(one.score, (one.patch.left_mm + one.patch.right_mm) / 2) for one in sightings])
        if int(firming.area_m2) != whole_m2:
            self._writer.remember(f"firming {current.status.bundle_sha256}", asdict(firming))
            if abs(firming.level / current.status.least_mark_level - 1) > _LEAST_MOVE:
                self._use(current)

    def correct(self, corrected: Style) -> None:
        """Take up what `with_corrections` made of the style in use."""
        self.current = replace(self._require(), inspectors=corrected.inspectors, namer=corrected.namer)

    def set_figures(self, figures: Figures) -> None:
        self._amend("figures", folded(self._require().status.name), figures.model_dump(exclude_none=True))
        self._begin(self._require())

    def set_sensitivity(self, record_level: float | None) -> None:
        """A score means something only for one bundle, so the level is kept by its checksum."""
        status = self._require().status
        least, most = status.candidate_floor, HIGHEST_RECORD_LEVEL
        if record_level is not None and not least <= record_level <= most:
            message = f"the record level must lie between {least:g} and {most:g}"
            raise Refused(message, "level", {"least": least, "most": most})
        self._amend("record_levels", status.bundle_sha256, record_level)
        self._use(self._require())

    def set_response(self, kind: str, response: Response | None) -> None:
        name = folded(self._require().status.name)
        require_kind(kind)
        if response and (response.action not in ACTIONS or response.action == "doubt" or not response.least_mm >= 0):
            raise Refused("a response is ignore, record, alarm, mark or stop, from a size of 0 or more", "response")
        if response and response.action == "stop" and self._settings.outputs.stop is None:
            raise Refused("there is no stop relay in the config", "no_stop_relay")
        own = self._writer.recall("responses", {}).get(name, {}) | {kind: response and vars(response)}
        self._amend("responses", name, own)
        self._use(self._require())

    def response(self, style: str, kind: str) -> Response:
        own = self._writer.recall("responses", {}).get(folded(style), {}).get(kind)
        return Response(**own) if own else usual_response(kind)

    def _choose(self, **choice: str) -> None:
        self._writer.remember("bundle", {"configured": str(self._settings.detection.bundle), **choice})

    def _require(self) -> Style:
        if self.current is None:
            raise Refused("no style is loaded", "no_style")
        return self.current

    def _amend(self, setting: str, key: str, value: Any) -> None:
        self._writer.remember(setting, self._writer.recall(setting, {}) | {key: value})

    def _begin(self, style: Style) -> None:
        bundle, recall = style.inspector.bundle, self._writer.recall
        typed = recall("figures", {}).get(folded(bundle.style), {})
        figures = self._settings.construction.figures_for(bundle.style).model_copy(update=typed)
        construction = construction_for(bundle, self._settings, figures, recall(f"construction {bundle.sha256}"))
        self._firming, detection = None, self._settings.detection
        if style.learns and detection.mark_level is None:
            self._firming = style.inspector.firming(detection.candidate_floor, detection.false_marks_per_100_m2)
            kept = recall(f"firming {bundle.sha256}")
            if kept and (kept["taught_level"], kept["least_score"]) == (
                self._firming.taught_level,
                detection.candidate_floor,
            ):
                self._firming = Firming(**kept)
        self._use(replace(style, status=replace(style.status, figures=figures), construction=construction))

    def _use(self, style: Style) -> None:
        status, firming = style.status, self._firming
        chosen = self._writer.recall("record_levels", {}).get(status.bundle_sha256)
        record_level = max(chosen or self._settings.detection.record_level, status.candidate_floor)
        least, least_long = (firming.level, firming.long_level) if firming else (status.least_mark_level,) * 2
        status = replace(
            status,
            record_level=record_level,
            mark_level=max(record_level, least),
            least_mark_level=least,
            responses={kind: self.response(status.name, kind) for kind in USUAL_CAUSES},
        )
        self.current = replace(style, status=status, long_mark_level=max(record_level, least_long))
        levels = status.record_level, status.mark_level
        log.info("style %s, detector %s: records above %.2f, marks from %.2f", status.name, status.detector, *levels)


def require_kind(kind: str) -> None:
    if kind not in USUAL_CAUSES:
        raise Refused(f"{kind!r} is no kind of defect; the kinds are {', '.join(USUAL_CAUSES)}", "kind")
