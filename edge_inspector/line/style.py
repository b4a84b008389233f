"""A bundle made ready for this line's cameras."""

from dataclasses import dataclass, replace
from pathlib import Path

from edge_inspector.detection.bundle import load_bundle
from edge_inspector.detection.inspector import Inspector
from edge_inspector.detection.results import Box, Inspection
from edge_inspector.errors import InputError
from edge_inspector.imaging.orientation import quarter_turn
from edge_inspector.line.shot import Shot
from edge_inspector.line.status import StyleStatus
from edge_inspector.settings.schema import Settings

HIGHEST_RECORD_LEVEL = 100.0


@dataclass(frozen=True)
class Style:
    status: StyleStatus
    inspector: Inspector
    least_mark_level: float

    def inspect(self, shot: Shot) -> Inspection:
        """The detector sees the warp run as it did in teaching, whichever way round the camera is mounted."""
        floor = self.status.candidate_floor
        if shot.camera.warp_axis == self.inspector.bundle.manifest.warp_axis:
            return self.inspector.inspect(shot.image, floor)
        turned = self.inspector.inspect(quarter_turn(shot.image), floor)
        height, width = shot.image.shape[:2]

        def turned_back(box: Box) -> Box:
            return Box(width - box.y - box.height, box.x, box.height, box.width)

        regions = tuple(replace(region, box=turned_back(region.box)) for region in turned.regions)
        return Inspection(
            turned.verdict, turned.score, (height, width), turned_back(turned.cloth), regions, turned.reason
        )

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
    inspector = Inspector(bundle, detection.detector, detection.threads)
    megapixels_per_100_m2 = 100 / min(camera.mm_per_px for camera in settings.cameras) ** 2
    mark_level = detection.mark_level or inspector.score_at(detection.false_marks_per_100_m2 / megapixels_per_100_m2)
    status = StyleStatus(bundle.style, path, bundle.sha256, inspector.name, detection.candidate_floor, 0.0, 0.0)
    return Style(status, inspector, float(mark_level)).at_level(detection.record_level)
