"""A bundle made ready for this line's cameras, with what people's corrections have added to it."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from edge_inspector.construction.watch import ConstructionWatch
from edge_inspector.detection.bundle import Bundle, load_bundle
from edge_inspector.detection.evidence import has_memory
from edge_inspector.detection.inspector import Inspector
from edge_inspector.detection.results import Box, Inspection
from edge_inspector.errors import InputError
from edge_inspector.files import write_atomically
from edge_inspector.imaging.orientation import quarter_turn
from edge_inspector.line.api import StyleStatus
from edge_inspector.line.camera import Shot
from edge_inspector.line.construction import Construction
from edge_inspector.naming.kinds import Namer
from edge_inspector.records.reader import Reader
from edge_inspector.records.rows import DefectRow, Inspected, MemoryRow, SnapshotRow
from edge_inspector.reports.pictures import decoded
from edge_inspector.settings.camera import CameraSettings
from edge_inspector.settings.construction import Figures
from edge_inspector.settings.schema import Settings
from edge_inspector.teaching.calling_false import entries_for

MOST_CALLED_FALSE = 100  # for one bundle; the newest are remembered
_SAME_SCALE = 0.02


@dataclass(frozen=True)
class Style:
    status: StyleStatus
    inspectors: dict[str, Inspector]  # by camera; those of one scale share one
    cloth_width_mm: float
    construction: Construction
    namer: Namer
    long_mark_level: float  # for lines, whose level never rises above the taught one

    @property
    def inspector(self) -> Inspector:
        """The first camera's."""
        return next(iter(self.inspectors.values()))

    @property
    def learns(self) -> bool:
        return has_memory(self.inspector.name, self.inspector.bundle)

    def mark_level_for(self, shape: str) -> float:
        return self.status.mark_level if shape == "spot" else self.long_mark_level

    def inspect(self, shot: Shot) -> Inspection:
        """The detector sees the warp run as it did in teaching, whichever way round the camera is mounted."""
        inspector, floor, level = self.inspectors[shot.camera.name], self.status.candidate_floor, self.long_mark_level
        left, right = shot.across_px(0), shot.across_px(self.cloth_width_mm)
        if shot.camera.warp_axis == inspector.bundle.manifest.warp_axis:
            return inspector.inspect(shot.image, floor, selvedges=(left, right), core_level=level)
        (height, width), is_mirrored = shot.image.shape[:2], shot.camera.warp_axis == "y"
        selvedges = (width - left, width - right) if is_mirrored else (left, right)
        turned = inspector.inspect(quarter_turn(shot.image), floor, selvedges=selvedges, core_level=level)

        def back(box: Box) -> Box:
            return Box(width - box.y - box.height, box.x, box.height, box.width)

        low, high = (px and width - px for px in turned.edges[::-1]) if is_mirrored else turned.edges
        return replace(
            turned,
            frame_shape=(height, width),
            cloth=back(turned.cloth),
            regions=tuple(replace(one, box=back(one.box), core=one.core and back(one.core)) for one in turned.regions),
            draw_regions=None,
            edges=(low, high),
            covered=tuple(map(back, turned.covered)),
        )

    def as_recorded(self, trial: bool) -> Inspected:
        status = self.status
        levels = status.candidate_floor, status.record_level, status.mark_level
        return Inspected(status.name, status.bundle_sha256, status.detector, *levels, trial)

    def memory_of(self, defect: DefectRow, snapshot: SnapshotRow, cameras: Sequence[CameraSettings]) -> MemoryRow:
        """What it takes for this bundle to know that place as good cloth."""
        camera = next((one for one in cameras if one.name == defect.camera), cameras[0])
        bundle, picture, box = self.inspector.bundle, decoded(snapshot), Box(*snapshot.box)
        if camera.warp_axis != bundle.manifest.warp_axis:
            picture, box = (
                quarter_turn(picture),
                Box(box.y, picture.shape[1] - box.x - box.width, box.height, box.width),
            )
        np.save(stored := io.BytesIO(), entries_for(bundle, picture, box, camera.mm_per_px), allow_pickle=False)
        return MemoryRow(defect.id, bundle.sha256, stored.getvalue())


def load_style(path: Path, settings: Settings) -> Style:
    """At the config's levels, and as it was taught."""
    detection = settings.detection
    try:
        bundle = load_bundle(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    for camera in settings.cameras:
        bundle.require_scale(camera.mm_per_px)
        if bundle.channels == 3 and not camera.colour:
            raise InputError(f"{path}: it was taught in colour, and camera {camera.name} has colour: false")
    inspectors = _inspectors(bundle, settings, ())
    finest = min(inspectors.values(), key=lambda inspector: inspector.mm_per_px)
    least_mark_level = float(detection.mark_level or finest.mark_level(detection.false_marks_per_100_m2))
    mark_level, unfit = max(least_mark_level, detection.record_level), bundle.manifest.unfit
    levels = detection.candidate_floor, detection.record_level, mark_level, least_mark_level
    status = StyleStatus(bundle.style, path, bundle.sha256, finest.name, *levels, unfit=unfit.cause if unfit else None)
    construction = construction_for(bundle, settings, settings.construction.figures_for(bundle.style), None)
    return Style(status, inspectors, settings.cloth.width_mm, construction, Namer(), mark_level)


def construction_for(bundle: Bundle, settings: Settings, figures: Figures, saved: Any) -> Construction:
    section = settings.construction.model_copy(update={"styles": {bundle.style: figures}})
    return Construction(ConstructionWatch(section, settings.cameras, settings.cloth.width_mm, bundle, saved))


def with_corrections(style: Style, settings: Settings, reader: Reader) -> Style:
    """The style with what people have called false or renamed, as the records have it now."""
    bundle, inspectors = style.inspector.bundle, style.inspectors
    if style.learns:
        memories = reader.memories(bundle.sha256, MOST_CALLED_FALSE)
        inspectors = _inspectors(bundle, settings, [np.load(io.BytesIO(row.entries)) for row in memories])
    return replace(style, inspectors=inspectors, namer=Namer(reader.corrected_kinds(style.status.name)))


def shelve(records: Path, draft: Path, sha256: str, name: str) -> Path:
    """Move a bundle in among the styles that the weaver can switch between. Its name is kept in a file beside it."""
    path = draft.replace(records / "styles" / f"{sha256}.bundle")
    with write_atomically(path.with_suffix(".name")) as file:
        file.write(name.encode())
    return path


def _inspectors(bundle: Bundle, settings: Settings, called_false: Sequence[np.ndarray]) -> dict[str, Inspector]:
    found: dict[str, Inspector] = {}
    detector, threads = settings.detection.detector, settings.detection.threads
    for camera in settings.cameras:
        alike = (one for one in found.values() if math.isclose(one.mm_per_px, camera.mm_per_px, rel_tol=_SAME_SCALE))
        found[camera.name] = next(alike, None) or Inspector(
            bundle, detector, threads, mm_per_px=camera.mm_per_px, called_false=called_false
        )
    return found
