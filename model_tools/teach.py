"""Good frames in, a bundle out."""

from pathlib import Path

import keras
import numpy as np

from edge_inspector.detection.bundle import Bundle
from model_tools.calibration import calibrate
from model_tools.options import Options
from model_tools.papers import teach_mscdae, teach_ncsr, with_level_gains
from model_tools.pieces import sample_pieces
from model_tools.segmenter.training import teach_segmenter
from model_tools.spreads import with_statistics
from model_tools.survey.teaching_set import survey


def teach(folder: Path, options: Options) -> Bundle:
    keras.utils.set_random_seed(options.seed)
    rng = np.random.default_rng(options.seed)
    frames = survey(folder, options, rng)
    kept_out = frames.photos[2::4]
    learned = [photo for photo in frames.photos if photo not in kept_out]
    pieces = sample_pieces(frames.cloths(learned), len(learned), 48, rng)
    spare = sample_pieces(frames.cloths(kept_out), len(kept_out), 24, rng)
    few = sample_pieces(pieces, len(pieces), 5, rng)
    bundle = with_level_gains(frames.blank_bundle, few)
    if options.preset != "paper":
        bundle = teach_segmenter(bundle, pieces, options, rng)
    bundle = teach_ncsr(teach_mscdae(bundle, few, options, rng), few, rng)
    return calibrate(with_statistics(bundle, few), spare)
