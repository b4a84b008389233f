"""Finds the defective frames that were left among the good ones."""

from edge_inspector.detection.evidence import LONG_SOURCES
from edge_inspector.teaching.calibration import RULES, Peaksets
from edge_inspector.teaching.photos import MIN_FRAMES, Photo
from edge_inspector.teaching.tail import Peaks, fit_tail

_CHANCE = 3e-4  # that a good frame would reach so high, by the tail of the others
_GLARING = 1.15  # of the least level
_MOST_DEFECTIVE_SHARE = 0.25
_MOST_STREAKED_SHARE = 0.15  # a faint line in more frames than this is a streak that the cloth has


def outliers(peaks: dict[Photo, Peaks], least: float, most_share: float = _MOST_DEFECTIVE_SHARE) -> list[Photo]:
    """The most frames that all lie far beyond the tail of the rest, so that several defects cannot hide each other."""
    ranked = sorted((photo for photo in peaks if not photo.vouched), key=lambda photo: -peaks[photo].highest)
    for count in range(min(int(len(ranked) * most_share), len(ranked) - MIN_FRAMES), 0, -1):
        lowest = peaks[ranked[count - 1]]
        tail = fit_tail([peaks[photo] for photo in ranked[count:]])
        if lowest.highest > max(least, tail.level(_CHANCE / lowest.megapixels)):
            return ranked[:count]
    return []


def defective_frames(peaks: Peaksets) -> dict[str, str]:
    """Why each should be left out, by name."""
    reasons = {}
    for name in filter(peaks.__contains__, (*LONG_SOURCES, "weave", "specks", "segmenter")):
        most_share = _MOST_STREAKED_SHARE if name in LONG_SOURCES else _MOST_DEFECTIVE_SHARE
        for photo in outliers(peaks[name], RULES[name].least_level * _GLARING, most_share):
            down, across = peaks[name][photo].place_px
            reasons[photo.name] = f"a defect, {across} px across the cloth and {down} px down"
    return reasons
