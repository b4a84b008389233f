"""Sets the level at which each source of evidence records a defect."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.manifest import Calibration, Manifest
from edge_inspector.teaching.photos import Photo
from edge_inspector.teaching.tail import Peaks, Tail, fit_tail

Peaksets = dict[str, dict[Photo, Peaks]]  # by source, then by frame

_RECORDS_A_FRAME = 0.006
_MOST_RECORDS_A_MEGAPIXEL = 0.06  # so that small frames do not add up to more
_MOST_RECORDS_A_SQUARE_METRE = 0.1  # where the scale is known: more would swamp a roll's grade
_TAIL_CAUTION = 1.1  # set on simulated cloth, with benchmarks/promised_rate.py
_PLAIN_LOOKS_A_MEGAPIXEL, _PATTERNED_LOOKS_A_MEGAPIXEL = 1.5, 6


@dataclass(frozen=True)
class Rule:
    least_level: float  # however even the teaching cloth, less than this is no defect
    rate_share: float  # of the recording rate
    outline_share: float  # regions grow down to this score
    tail_peaks: int = 50  # a frame has few separate lines


_PAPERS_RULE = Rule(4.0, 1, 0.6)  # in deviations
_LINES_RULE, _PATHS_RULE, _BANDS_RULE = (Rule(least, 0.2, 0.7, 18) for least in (0.1, 1.0, 2.5))
RULES = {
    "segmenter": Rule(10.5, 0.6, 0.7),
    "specks": Rule(7.2, 0.6, 0.7),
    "weave": Rule(0.3, 0.2, 0.5),
    "mscdae": _PAPERS_RULE,
    "ncsr": _PAPERS_RULE,
    "fused": _PAPERS_RULE,
    "rows": _LINES_RULE,
    "columns": _LINES_RULE,
    "row paths": _PATHS_RULE,
    "column paths": _PATHS_RULE,
    "row bands": _BANDS_RULE,
    "column bands": _BANDS_RULE,
    "hue": Rule(6.0, 0.1, 0.7),
}


def recording_rate(frames: Sequence[Peaks], mm_per_px: float | None) -> float:
    """False alarms a megapixel at score 1. A megapixel covers mm_per_px squared square metres."""
    rate = min(_RECORDS_A_FRAME / float(np.median([frame.megapixels for frame in frames])), _MOST_RECORDS_A_MEGAPIXEL)
    return min(rate, _MOST_RECORDS_A_SQUARE_METRE * mm_per_px**2) if mm_per_px else rate


def second_look_level(frames: Sequence[Peaks], is_plain: bool) -> float:
    """The patches' evidence that good cloth passes a few times in a megapixel."""
    rate = _PLAIN_LOOKS_A_MEGAPIXEL if is_plain else _PATTERNED_LOOKS_A_MEGAPIXEL
    return fit_tail(frames, max(10, round(rate * sum(frame.megapixels for frame in frames)))).start


def _cautious_tail(frames: Sequence[Peaks], peaks: int) -> Tail:
    """The slope is uncertain, and rare kinds of place are missing from a few frames: both make the far tail heavier."""
    tail = fit_tail(frames, peaks)
    return replace(tail, scale=tail.scale * _TAIL_CAUTION)


def calibration_of(name: str, frames: Sequence[Peaks], manifest: Manifest, tail: Tail | None = None) -> Calibration:
    rule, tail = RULES[name], tail or _cautious_tail(frames, RULES[name].tail_peaks)
    base = float(np.median([frame.usual for frame in frames]))
    level = max(tail.level(recording_rate(frames, manifest.mm_per_px) * rule.rate_share), rule.least_level, base + 1e-3)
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


def calibrate(bundle: Bundle, peaks: Peaksets) -> Bundle:
    found = {name: calibration_of(name, list(frames.values()), bundle.manifest) for name, frames in peaks.items()}
    return bundle.extended(calibrations=bundle.manifest.calibrations | found)
