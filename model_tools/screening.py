"""Finds the faulty frames that were left among the good ones."""

from edge_inspector.detection.evidence import LINE_SOURCES
from model_tools.calibration import RULES
from model_tools.survey.photos import MIN_FRAMES, Photo
from model_tools.tail import Peaks, fit_tail
from model_tools.trial import Trial

_CHANCE = 3e-4  # that a good frame would reach so high, by the tail of the others
_MOST_FAULTY_SHARE = 0.25


def outliers(peaks: dict[Photo, Peaks], least: float) -> list[Photo]:
    """The most frames that all lie far beyond the tail of the rest, so that several faults cannot hide each other."""
    ranked = sorted((photo for photo in peaks if not photo.vouched), key=lambda photo: -peaks[photo].highest)
    for count in range(min(int(len(ranked) * _MOST_FAULTY_SHARE), len(ranked) - MIN_FRAMES), 0, -1):
        lowest = peaks[ranked[count - 1]]
        tail = fit_tail([peaks[photo] for photo in ranked[count:]])
        if lowest.highest > max(least, tail.level(_CHANCE / lowest.megapixels)):
            return ranked[:count]
    return []


def faulty_frames(trial: Trial) -> dict[str, str]:
    """Why each should be left out, by name."""
    faults = {}
    for name in filter(trial.__contains__, ("hue", *LINE_SOURCES, "segmenter")):
        for photo in outliers(trial[name], RULES[name].least_level):
            down, across = trial[name][photo].place_px
            faults[photo.name] = f"a fault, {across} px across the cloth and {down} px down"
    return faults
