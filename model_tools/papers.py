"""Teaches the two papers' methods and adds them to a bundle."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

import numpy as np

from edge_inspector.detection import mscdae, ncsr
from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.cloth import Cloth
from edge_inspector.detection.flatten import STEPS_PER_DEVIATION
from edge_inspector.detection.manifest import Stretch
from edge_inspector.detection.pyramid import LEVELS, to_int8
from edge_inspector.progress import progress
from edge_inspector.teaching.look import MOST_CONTRAST
from edge_inspector.teaching.options import Options
from model_tools.autoencoders import range_samples, train_autoencoder
from model_tools.dictionaries import PAPER_LEVELS, REDUCED_LEVELS, learn_dictionaries, stretch_slope
from model_tools.export import export, spanning
from model_tools.segmenter.swatch import Swatch


def with_level_gains(bundle: Bundle, pieces: Sequence[Cloth]) -> Bundle:
    spreads = np.median([[level.std() for level in piece.pyramid] for piece in pieces], axis=0)
    gains = STEPS_PER_DEVIATION / np.maximum(spreads, 1)
    gains[0] = gains[0] if bundle.manifest.look.contrast == MOST_CONTRAST else 1
    return bundle.extended(level_gains=tuple(gains.tolist()))


def _by_level(pyramids: Iterable[Sequence[np.ndarray]]) -> list[Sequence[np.ndarray]]:
    return list(zip(*pyramids, strict=True))


def teach_mscdae(bundle: Bundle, pieces: Sequence[Cloth], options: Options, rng: np.random.Generator) -> Bundle:
    manifest, networks = bundle.manifest, {}
    levels = _by_level(
        [to_int8(level) for level in mscdae.input_levels(piece, manifest, range(LEVELS))] for piece in pieces
    )
    for index, images in enumerate(levels):
        swatch = Swatch(images, manifest.look.contrast / manifest.level_gains[index], rng, samples=8)
        label = f"MSCDAE level {index + 1} of {LEVELS}"
        model = train_autoencoder(swatch, options.preset == "paper", options.effort, label, rng)
        samples = range_samples(swatch, rng)
        networks[f"mscdae/{index}"] = export(model, None if options.float_networks else [spanning(samples)])
    return bundle.extended(networks)


def teach_ncsr(bundle: Bundle, pieces: Sequence[Cloth], rng: np.random.Generator) -> Bundle:
    if bundle.manifest.preset == "paper":
        # Percentiles, since one black pixel or glint would set the slope if it came from the extremes.
        greys = np.median([np.percentile(piece.grey, [0.5, 50, 99.5]) for piece in pieces], axis=0)
        bundle = bundle.extended(ncsr_levels=PAPER_LEVELS, stretch=Stretch(slope=stretch_slope(*greys)))
    else:
        bundle = bundle.extended(ncsr_levels=REDUCED_LEVELS)
    levels = _by_level(ncsr.input_levels(piece, bundle.manifest) for piece in pieces)
    arrays: dict[str, np.ndarray] = {}
    for settings, images in zip(progress(bundle.manifest.ncsr_levels, "NCSR dictionaries"), levels, strict=True):
        learned = asdict(learn_dictionaries(images, settings, rng))
        arrays |= {f"ncsr/{settings.level}/{name}": array for name, array in learned.items()}
    return bundle.extended(arrays=arrays)
