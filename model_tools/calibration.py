"""Sets each source's threshold on good frames kept out of training, through the device's own code."""

from collections.abc import Sequence

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.cloth import Cloth
from edge_inspector.detection.evidence import SOURCES, fuse
from edge_inspector.detection.inspector import all_cores
from edge_inspector.progress import progress
from model_tools.tail import fit_tail


def calibrate(bundle: Bundle, kept_out: Sequence[Cloth]) -> Bundle:
    names = ["mscdae", "ncsr"] + ["segmenter"] * ("segmenter" in bundle.networks) + ["hue"] * (bundle.channels == 3)
    maps = {}
    for name in progress(names, "Thresholds"):
        source = SOURCES[name](bundle, all_cores())
        maps[name] = [source(cloth, {}) for cloth in kept_out]
    calibrations = {name: fit_tail(maps[name], 1.0) for name in names}
    bundle = bundle.extended(calibrations=calibrations)
    fused = [fuse(bundle, *pair) for pair in zip(maps["mscdae"], maps["ncsr"], strict=True)]
    return bundle.extended(calibrations=calibrations | {"fused": fit_tail(fused)})
