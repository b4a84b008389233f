"""A bundle made ready for this line's cameras."""

from dataclasses import dataclass, replace
from pathlib import Path

from edge_inspector.detection.bundle import load_bundle
from edge_inspector.detection.inspector import Inspector
from edge_inspector.detection.results import Inspection
from edge_inspector.errors import InputError
from edge_inspector.line.shot import Shot
from edge_inspector.line.status import StyleStatus
from edge_inspector.settings.schema import Settings

HIGHEST_RECORD_LEVEL = 100.0


@dataclass(frozen=True)
class Style:
    status: StyleStatus
    inspectors: dict[str, Inspector]  # by the image axis of travel
    least_mark_level: float

    def inspect(self, shot: Shot) -> Inspection:
        return self.inspectors[shot.camera.warp_axis].inspect(shot.image, floor=self.status.candidate_floor)

    def at_level(self, record_level: float) -> "Style":
        floor = self.status.candidate_floor
        if not floor <= record_level <= HIGHEST_RECORD_LEVEL:
            raise InputError(f"the record level must lie between {floor:g} and {HIGHEST_RECORD_LEVEL:g}")
        levels = replace(self.status, record_level=record_level, mark_level=max(record_level, self.least_mark_level))
        return replace(self, status=levels)


def switched_bundle(switch: dict[str, str] | None, settings: Settings) -> Path | None:
    """The bundle last chosen at the console. That choice holds until the config names another."""
    return Path(switch["path"]) if switch and switch["configured"] == str(settings.detection.bundle) else None


def load_style(path: Path, settings: Settings) -> Style:
    detection = settings.detection
    bundle = load_bundle(path)
    for camera in settings.cameras:
        bundle.require_scale(camera.mm_per_px)
        if bundle.channels == 3 and not camera.colour:
            raise InputError(f"{path}: it was taught in colour, and camera {camera.name} has colour: false")
    inspectors: dict[str, Inspector] = {
        axis: Inspector(bundle, detection.detector, detection.threads, axis)
        for axis in {camera.warp_axis for camera in settings.cameras}
    }
    inspector = next(iter(inspectors.values()))
    megapixels_per_100_m2 = 100 / min(camera.mm_per_px for camera in settings.cameras) ** 2
    mark_level = detection.mark_level or inspector.score_at(detection.false_marks_per_100_m2 / megapixels_per_100_m2)
    status = StyleStatus(bundle.style, path, bundle.sha256, inspector.name, detection.candidate_floor, 0.0, 0.0)
    return Style(status, inspectors, float(mark_level)).at_level(detection.record_level)
