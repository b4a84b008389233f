"""The frames of good cloth in, a calibrated bundle out."""

from dataclasses import replace

import keras
import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.cloth import Cloth
from edge_inspector.detection.evidence import sources_of
from edge_inspector.detection.manifest import Teaching
from edge_inspector.detection.scoring import to_scores
from model_tools.calibration import calibrate, passing_vouched
from model_tools.faintest import faintest_faults
from model_tools.options import Options
from model_tools.papers import teach_mscdae, teach_ncsr, with_level_gains
from model_tools.pieces import piece_around, sample_pieces, without_scraps
from model_tools.screening import faulty_frames
from model_tools.segmenter.training import teach_segmenter
from model_tools.spreads import with_statistics
from model_tools.survey.photos import random_samples, spread
from model_tools.survey.teaching_set import TeachingSet
from model_tools.trial import Trial, run_trial

_SEGMENTER_MEGAPIXELS, _MOST_PIECES = 48, 500
_PAPERS_MEGAPIXELS, _MOST_PAPERS_PIECES = 5, 64
_DRAFT_EFFORT = 0.1  # too little to learn a fault by heart
_TROUBLING_SCORE = 0.7
_TROUBLE_SHARE = 0.3  # beside the other pieces


def _teach_papers(frames: TeachingSet, options: Options, rng: np.random.Generator) -> tuple[Bundle, list[Cloth]]:
    """A bundle with the two papers' methods, and the cloth for the segmenter to learn from."""
    kept_out = set(frames.kept_out)
    learned = spread([photo for photo in random_samples(frames.photos) if photo not in kept_out], _MOST_PIECES)
    pieces = without_scraps(sample_pieces(frames.cloths(learned), len(learned), _SEGMENTER_MEGAPIXELS, rng))
    some = spread(pieces, _MOST_PAPERS_PIECES)
    few = sample_pieces(some, len(some), _PAPERS_MEGAPIXELS, rng)
    bundle = teach_mscdae(with_level_gains(frames.blank_bundle, few), few, options, rng)
    return with_statistics(teach_ncsr(bundle, few, rng), few), pieces


def _troubling_pieces(bundle: Bundle, trial: Trial, frames: TeachingSet) -> list[Cloth]:
    """The places on vouched frames that look like faults, and must be learned as good."""
    scale = calibrate(bundle, trial, frames.kept_out).manifest.calibrations["segmenter"]
    places = {
        photo: peaks.place_px
        for photo, peaks in trial["segmenter"].items()
        if photo.vouched and photo not in frames.kept_out and to_scores(peaks.highest, scale) > _TROUBLING_SCORE
    }
    return [piece_around(cloth, place) for cloth, place in zip(frames.cloths([*places]), places.values(), strict=True)]


def _teach_default(frames: TeachingSet, options: Options, rng: np.random.Generator) -> Bundle:
    """A draft of the segmenter looks the frames over first, so that the real one learns from sound cloth."""
    bundle, pieces = _teach_papers(frames, options, rng)
    draft = teach_segmenter(bundle, pieces, replace(options, effort=_DRAFT_EFFORT), rng, "First look")
    trial = run_trial(draft, frames, "Checking the frames", with_papers=False)
    hard = _troubling_pieces(draft, trial, frames)
    if faulty := faulty_frames(trial):
        frames.leave_out(faulty)
        del pieces
        bundle, pieces = _teach_papers(frames, options, rng)
    if hard:
        pieces += hard * max(1, round(len(pieces) * _TROUBLE_SHARE / len(hard)))
    bundle = teach_segmenter(bundle, pieces, options, rng, "Segmenter")
    trial = run_trial(bundle, frames, "Thresholds")
    frames.leave_out(faulty_frames(trial))  # too faint for the draft, but they would still raise the thresholds
    trial = {name: {p: peaks[p] for p in frames.photos if p in peaks} for name, peaks in trial.items()}
    strict = calibrate(bundle, trial, frames.kept_out)
    bundle = passing_vouched(strict, trial)
    before, after = strict.manifest.calibrations, bundle.manifest.calibrations
    if any(before[name] != after[name] for name in sources_of("segmenter", bundle)):
        frames.warnings.append("The threshold was raised so that the vouched frames pass: check what it still finds.")
    return bundle


def teach(frames: TeachingSet, options: Options) -> Bundle:
    keras.utils.set_random_seed(options.seed)
    rng = np.random.default_rng(options.seed)
    if options.preset == "paper":
        bundle = _teach_papers(frames, options, rng)[0]
        bundle = calibrate(bundle, run_trial(bundle, frames, "Thresholds"), frames.kept_out)
    else:
        bundle = _teach_default(frames, options, rng)
    spare = spread(frames.kept_out, 10)
    teaching = Teaching(
        seed=options.seed,
        frames_learned=len(frames.photos) - len(frames.kept_out),
        frames_kept_out=len(frames.kept_out),
        left_out=frames.left_out,
        warnings=tuple(frames.warnings),
        faintest=faintest_faults(bundle, sample_pieces(frames.cloths(spare), len(spare), 4, rng), rng),
    )
    return bundle.extended(teaching=teaching)
