"""Fits the starting weights to one style."""

from collections.abc import Sequence

import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.cloth import Cloth
from model_tools.export import export
from model_tools.fitting import fit
from model_tools.options import Options
from model_tools.segmenter.lessons import batches
from model_tools.segmenter.loss import segmentation_loss
from model_tools.segmenter.starting_weights import pretrained_segmenter
from model_tools.segmenter.swatch import Swatch

STEPS = 800
_PEAK_RATE = 0.002


def teach_segmenter(
    bundle: Bundle, pieces: Sequence[Cloth], options: Options, rng: np.random.Generator, label: str
) -> Bundle:
    swatch = Swatch([piece.flat for piece in pieces], bundle.manifest.look.contrast, rng)
    model, lessons = pretrained_segmenter(), batches([swatch], rng)
    fit(model, segmentation_loss, lessons, max(40, round(STEPS * options.effort)), _PEAK_RATE, label)
    samples = np.concatenate([next(lessons)[0] for _ in range(8)])
    return bundle.extended({"segmenter": export(model, None if options.float_networks else samples)})
