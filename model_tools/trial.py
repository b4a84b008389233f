"""Runs the exported models over the teaching frames, by the device's own code, and keeps the evidence's peaks."""

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.evidence import LINE_SOURCES, SOURCES, fuse
from edge_inspector.detection.inspector import all_cores
from edge_inspector.progress import progress
from model_tools.survey.photos import Photo, spread
from model_tools.survey.teaching_set import TeachingSet
from model_tools.tail import Peaks, find_peaks

Trial = dict[str, dict[Photo, Peaks]]  # by source, then by frame

_SLOW_FRAMES = 20  # the papers' methods see so many kept-out frames and so many learned ones, if frames are large
_LARGE_FRAME_PX = 300_000


def run_trial(bundle: Bundle, frames: TeachingSet, label: str, with_papers: bool = True) -> Trial:
    quick = ["segmenter", *LINE_SOURCES] * ("segmenter" in bundle.networks) + ["hue"] * (bundle.channels == 3)
    sources = {name: SOURCES[name](bundle, all_cores()) for name in quick + ["mscdae", "ncsr"] * with_papers}
    kept_out = frames.kept_out
    for_slow = {photo for photo in frames.photos if photo.vouched}
    for_slow |= {
        *spread(kept_out, _SLOW_FRAMES),
        *spread([p for p in frames.photos if p not in kept_out], _SLOW_FRAMES),
    }
    trial: Trial = {}
    for photo, cloth in zip(progress(frames.photos, label), frames.cloths(frames.photos), strict=True):
        names = sources if photo in for_slow or cloth.flat.size < _LARGE_FRAME_PX else quick
        maps = {name: sources[name](cloth, {}) for name in names}
        if "ncsr" in maps:
            maps["fused"] = fuse(maps["mscdae"], maps["ncsr"])
        for name, evidence in maps.items():
            trial.setdefault(name, {})[photo] = find_peaks(evidence)
    return trial
