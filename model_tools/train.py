"""Teaches a style as the device does, and adds the papers' methods, which need gradients."""

import keras
import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.teaching.options import Options
from edge_inspector.teaching.photos import random_samples, spread
from edge_inspector.teaching.remembering import shared_networks
from edge_inspector.teaching.teach import Learner, Taught, finished
from edge_inspector.teaching.teaching_set import TeachingSet
from model_tools.export import export
from model_tools.paper_thresholds import with_paper_thresholds
from model_tools.papers import teach_mscdae, teach_ncsr, with_level_gains
from model_tools.pieces import sample_pieces, without_scraps
from model_tools.segmenter.pretraining import pretrained
from model_tools.spreads import with_statistics

_PAPERS_MEGAPIXELS, _MOST_PAPERS_PIECES = 5, 64


def _with_papers(bundle: Bundle, frames: TeachingSet, options: Options) -> Bundle:
    rng, samples = np.random.default_rng(options.seed), random_samples(frames.photos)
    kept_out = samples[2::4]  # these set the thresholds, and nothing learns from them
    learned = spread([photo for photo in samples if photo not in kept_out], _MOST_PAPERS_PIECES)
    cloths = (frames.read(photo)[0] for photo in learned)
    pieces = without_scraps(sample_pieces(cloths, len(learned), _PAPERS_MEGAPIXELS, rng))
    bundle = teach_mscdae(with_level_gains(bundle, pieces), pieces, options, rng)
    return with_paper_thresholds(with_statistics(teach_ncsr(bundle, pieces, rng), pieces), frames, kept_out)


def _float_networks() -> dict[str, bytes]:
    return {name: export(model, None) for name, model in zip(shared_networks(), pretrained(), strict=True)}


def train(frames: TeachingSet, options: Options) -> Taught:
    keras.utils.set_random_seed(options.seed)
    bundle = frames.blank_bundle
    if options.preset != "paper":
        bundle = Learner(
            frames, options, _float_networks() if options.float_networks else shared_networks()
        ).calibrated()
    return finished(_with_papers(bundle, frames, options), frames, options)
