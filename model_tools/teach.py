"""The frames of good cloth in, a calibrated bundle out."""

from collections.abc import Mapping

import keras
import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.manifest import Teaching
from edge_inspector.detection.scoring import to_scores
from model_tools.calibration import calibrate, passing_vouched
from model_tools.faintest import faintest_faults
from model_tools.options import Options
from model_tools.papers import teach_mscdae, teach_ncsr, with_level_gains
from model_tools.pieces import piece_around, sample_pieces
from model_tools.screening import faulty_frames
from model_tools.segmenter.training import teach_segmenter
from model_tools.spreads import with_statistics
from model_tools.survey.photos import Photo, random_samples, spread
from model_tools.survey.teaching_set import TeachingSet
from model_tools.trial import Trial, run_trial

_SEGMENTER_MEGAPIXELS, _PAPERS_MEGAPIXELS = 48, 5
_MOST_PIECES = 500
_TROUBLING_SCORE = 0.8
_TROUBLE_SHARE = 0.25  # of the segmenter's lessons

Places = Mapping[Photo, tuple[int, int]]


def _learn(frames: TeachingSet, troubles: Places, options: Options) -> Bundle:
    """`troubles` are places on vouched frames that look like faults, and must be learned as good."""
    keras.utils.set_random_seed(options.seed)
    rng, kept_out = np.random.default_rng(options.seed), set(frames.kept_out)
    learned = spread([photo for photo in random_samples(frames.photos) if photo not in kept_out], _MOST_PIECES)
    pieces = sample_pieces(frames.cloths(learned), len(learned), _SEGMENTER_MEGAPIXELS, rng)
    some = spread(pieces, 64)
    few = sample_pieces(some, len(some), _PAPERS_MEGAPIXELS, rng)
    bundle = with_level_gains(frames.blank_bundle, few)
    bundle = with_statistics(teach_ncsr(teach_mscdae(bundle, few, options, rng), few, rng), few)
    if options.preset == "paper":
        return bundle
    if hard := [piece_around(c, place) for c, place in zip(frames.cloths([*troubles]), troubles.values(), strict=True)]:
        pieces += hard * max(1, round(len(pieces) * _TROUBLE_SHARE / len(hard)))
    return teach_segmenter(bundle, pieces, options, rng)


def _troubles(bundle: Bundle, trial: Trial) -> Places:
    scale, samples = bundle.manifest.calibrations["segmenter"], trial["segmenter"]
    return {
        photo: peaks.place_px
        for photo, peaks in samples.items()
        if photo.vouched and to_scores(peaks.highest, scale) > _TROUBLING_SCORE
    }


def _round(frames: TeachingSet, troubles: Places, options: Options) -> tuple[Bundle, Trial]:
    bundle = _learn(frames, troubles, options)
    trial = run_trial(bundle, frames)
    return calibrate(bundle, trial, frames.kept_out), trial


def teach(frames: TeachingSet, options: Options) -> Bundle:
    """What the first round shows of the frames, if anything, is put right in a second."""
    bundle, trial = _round(frames, {}, options)
    if options.preset != "paper":
        faulty, troubles = faulty_frames(bundle, trial), _troubles(bundle, trial)
        if faulty or troubles:
            frames.leave_out(faulty)
            bundle, trial = _round(frames, troubles, options)
        strict, bundle = bundle, passing_vouched(bundle, trial)
        if bundle.manifest.calibrations["segmenter"] != strict.manifest.calibrations["segmenter"]:
            frames.warnings.append(
                "The threshold was raised so that the vouched frames pass: check what it still finds."
            )
    rng, spare = np.random.default_rng(options.seed), spread(frames.kept_out, 10)
    teaching = Teaching(
        seed=options.seed,
        frames_learned=len(frames.photos) - len(frames.kept_out),
        frames_kept_out=len(frames.kept_out),
        left_out=frames.left_out,
        warnings=tuple(frames.warnings),
        faintest=faintest_faults(bundle, sample_pieces(frames.cloths(spare), len(spare), 4, rng), rng),
    )
    return bundle.extended(teaching=teaching)
