"""Sets the level at which each source of evidence records a defect."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.manifest import Calibration, Manifest
from model_tools.survey.photos import Photo, random_samples
from model_tools.tail import Peaks, Tail, fit_tail
from model_tools.trial import Trial

_RECORDS_A_FRAME = 0.01
_MOST_RECORDS_A_MEGAPIXEL = 0.1  # so that small frames do not add up to more
_MOST_RECORDS_A_SQUARE_METRE = 0.1  # where the scale is known: more would swamp a roll's grade
_KEPT_OUT_PEAKS = 10
_VOUCHED_SCORE = 0.92


@dataclass(frozen=True)
class Rule:
    least_level: float  # however even the teaching cloth, less than this is no fault
    rate_share: float  # of the recording rate
    outline_share: float  # regions grow down to this score


_PAPERS_RULE = Rule(4.0, 1, 0.6)  # in deviations
_LINES_RULE = Rule(0.1, 0.5, 0.7)
RULES = {
    "segmenter": Rule(2.0, 1, 0.85),
    "mscdae": _PAPERS_RULE,
    "ncsr": _PAPERS_RULE,
    "fused": _PAPERS_RULE,
    "rows": _LINES_RULE,
    "columns": _LINES_RULE,
    "hue": Rule(6.0, 0.1, 0.7),
}


def recording_rate(frames: Sequence[Peaks], mm_per_px: float | None) -> float:
    """False alarms a megapixel at score 1. A megapixel covers mm_per_px squared square metres."""
    rate = min(_RECORDS_A_FRAME / float(np.median([frame.megapixels for frame in frames])), _MOST_RECORDS_A_MEGAPIXEL)
    return min(rate, _MOST_RECORDS_A_SQUARE_METRE * mm_per_px**2) if mm_per_px else rate


def _tail(everything: Sequence[Peaks], kept_out: Sequence[Peaks], rate: float) -> Tail:
    """The kept-out frames place the tail. They are too few to give its slope, and may happen to be the cleanest:
    the learned frames help with both, and can only raise the level."""
    pooled, unseen = fit_tail(everything), fit_tail(kept_out, _KEPT_OUT_PEAKS)
    placed = Tail(unseen.start, pooled.scale, unseen.peaks_per_megapixel)
    return max(pooled, placed, key=lambda tail: tail.level(rate))


def _calibrate(name: str, peaks: dict[Photo, Peaks], kept_out: Sequence[Photo], manifest: Manifest) -> Calibration:
    rule, samples = RULES[name], [peaks[photo] for photo in random_samples(list(peaks))]
    rate = recording_rate(samples, manifest.mm_per_px) * rule.rate_share
    tail = _tail(samples, [peaks[photo] for photo in kept_out if photo in peaks], rate)
    base = float(np.median([frame.usual for frame in samples]))
    level = max(tail.level(rate), rule.least_level, base + 1e-3)
    outline = base + rule.outline_share * (level - base)
    if manifest.preset == "paper" and name != "hue":  # the evidence is already the ratio to the paper's own limit
        base, level, outline = 0, 1, 1
    return Calibration(
        base=base,
        level=level,
        outline=outline,
        tail_start=tail.start,
        tail_scale=tail.scale,
        tail_peaks_per_megapixel=tail.peaks_per_megapixel,
    )


def calibrate(bundle: Bundle, trial: Trial, kept_out: Sequence[Photo]) -> Bundle:
    return bundle.extended(
        calibrations={name: _calibrate(name, peaks, kept_out, bundle.manifest) for name, peaks in trial.items()}
    )


def passing_vouched(bundle: Bundle, trial: Trial) -> Bundle:
    """Raises each level as far as it takes for the vouched frames to pass, with a little to spare."""
    calibrations = dict(bundle.manifest.calibrations)
    for name, scale in calibrations.items():
        highest = max((peaks.highest for photo, peaks in trial[name].items() if photo.vouched), default=scale.base)
        level = max(scale.level, scale.base + (highest - scale.base) / _VOUCHED_SCORE)
        calibrations[name] = scale.model_copy(update={"level": level})
    return bundle.extended(calibrations=calibrations)
