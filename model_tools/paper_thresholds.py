"""Sets the thresholds of the papers' methods, by running the exported models through the device's own code."""

from collections.abc import Sequence

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.evidence import SOURCES, fuse
from edge_inspector.detection.workers import all_cores
from edge_inspector.progress import progress
from edge_inspector.teaching.calibration import RULES, Peaksets, calibration_of, recording_rate
from edge_inspector.teaching.photos import Photo, random_samples, spread
from edge_inspector.teaching.tail import Peaks, Tail, find_peaks, fit_tail
from edge_inspector.teaching.teaching_set import TeachingSet

_MOST_FRAMES = 30  # kept out, and as many learned
_KEPT_OUT_PEAKS = 10
_VOUCHED_SCORE = 0.92


def _peaks(bundle: Bundle, frames: TeachingSet, kept_out: Sequence[Photo]) -> Peaksets:
    sources = {
        name: SOURCES[name](bundle, all_cores()) for name in ["mscdae", "ncsr"] + ["hue"] * (bundle.channels == 3)
    }
    learned = spread([photo for photo in frames.photos if photo not in kept_out], _MOST_FRAMES)
    chosen = {*spread(kept_out, _MOST_FRAMES), *learned}
    peaks: Peaksets = {}
    for photo in progress([photo for photo in frames.photos if photo in chosen or photo.vouched], "Thresholds"):
        cloth, hidden = frames.read(photo)
        maps = {name: source(cloth, {}) for name, source in sources.items()}
        for name, evidence in (maps | {"fused": fuse(maps["mscdae"], maps["ncsr"])}).items():
            peaks.setdefault(name, {})[photo] = find_peaks(evidence, hidden)
    return peaks


def _tail(everything: Sequence[Peaks], kept_out: Sequence[Peaks], rate: float) -> Tail:
    """The kept-out frames place the tail. They are too few to give its slope, and may happen to be the cleanest:
    the learned frames help with both, and can only raise the level."""
    pooled, unseen = fit_tail(everything), fit_tail(kept_out, _KEPT_OUT_PEAKS)
    placed = Tail(unseen.start, pooled.scale, unseen.peaks_per_megapixel)
    return max(pooled, placed, key=lambda tail: tail.level(rate))


def with_paper_thresholds(bundle: Bundle, frames: TeachingSet, kept_out: Sequence[Photo]) -> Bundle:
    """These methods have no memory to add a vouched place to, so their levels rise until it passes."""
    calibrations = dict(bundle.manifest.calibrations)
    for name, peaks in _peaks(bundle, frames, kept_out).items():
        samples = [peaks[photo] for photo in random_samples(list(peaks))]
        rate = recording_rate(samples, bundle.mm_per_px) * RULES[name].rate_share
        tail = _tail(samples, [peaks[photo] for photo in kept_out if photo in peaks], rate)
        scale = calibration_of(name, samples, bundle.manifest, tail)
        highest = max((own.highest for photo, own in peaks.items() if photo.vouched), default=scale.base)
        level = max(scale.level, scale.base + (highest - scale.base) / _VOUCHED_SCORE)
        calibrations[name] = scale.model_copy(update={"level": level})
    return bundle.extended(calibrations=calibrations)
