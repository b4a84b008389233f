"""Moves score 1 to the false-alarm rate that a user asks for."""

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.evidence import sources_of
from edge_inspector.detection.scoring import score_at
from edge_inspector.errors import InputError


def recording_at(bundle: Bundle, detector: str | None, false_alarms_per_100m2: float) -> Bundle:
    if bundle.mm_per_px is None:
        raise InputError(f"style {bundle.style} has no scale to measure area by: teach it with --mm-per-px")
    calibrations = bundle.manifest.calibrations
    used = {name: calibrations[name] for name in sources_of(detector or bundle.detectors[0], bundle)}
    # A megapixel covers mm_per_px squared square metres.
    score = max(score_at(false_alarms_per_100m2 / 100 * bundle.mm_per_px**2, list(used.values())), 0.01)
    moved = {name: c.model_copy(update={"level": c.base + score * (c.level - c.base)}) for name, c in used.items()}
    return bundle.extended(calibrations=calibrations | moved)
