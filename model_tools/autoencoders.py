"""Trains MSCDAE's denoising autoencoders, one a pyramid level."""

from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from edge_inspector.detection.flatten import STEPS_PER_DEVIATION
from edge_inspector.detection.mscdae import STRIDE_PX
from model_tools.fitting import fit
from model_tools.layers import SpaceToDepth, enlarge
from model_tools.segmenter.harmless import varied_crop
from model_tools.segmenter.randomness import smooth_field
from model_tools.segmenter.swatch import Swatch
from model_tools.segmenter.weave_defects import draw_weave_defect

STEPS = 800
CORRUPTED_SHARE = 0.05  # p of eq. 7
_EXTREME = 127 / STEPS_PER_DEVIATION
_CROP_PX, _BATCH = 48, 16


def build_autoencoder() -> keras.Model:
    """Straight to quarter resolution and back by depth-to-space: four times as fast as transposed convolutions."""
    image = keras.Input((None, None, 1))
    x = keras.layers.Conv2D(24, 2, padding="same", activation="relu")(SpaceToDepth(4)(image))
    x = keras.layers.Conv2D(32, 3, strides=2, padding="same", activation="relu")(x)
    x = keras.layers.ReLU()(enlarge(x, 16, 2, kernel=2))
    return keras.Model(image, enlarge(x, 1, 4, kernel=3))


def salt_and_pepper(images: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Eq. 7 and 8, with black and white at the ends of the int8 range."""
    chance = rng.random(images.shape, np.float32)
    return np.where(chance < share, np.where(chance < share / 2, -_EXTREME, _EXTREME), images).astype(np.float32)


def _crop_px(swatch: Swatch) -> int:
    return min(_CROP_PX, swatch.side_px // STRIDE_PX * STRIDE_PX)


def _batches(swatch: Swatch, plain: bool, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, ...]]:
    side_px = _crop_px(swatch)
    while True:
        if plain:
            clean = shown = np.stack([swatch.crop(side_px, rng) for _ in range(_BATCH)])
        else:  # patches of tone are corruption too, or a stain would be rebuilt and leave no residual
            clean = np.stack([varied_crop(swatch, side_px, rng) for _ in range(_BATCH)])
            shown = clean + np.stack([smooth_field(rng, side_px, 20) * rng.uniform(0, 0.8) for _ in range(_BATCH)])
        yield salt_and_pepper(shown, CORRUPTED_SHARE, rng)[..., None], clean[..., None]


def _squared_error(rebuilt: Any, clean: Any) -> Any:
    """Eq. 3; its weight penalty is the optimizer's decay."""
    return tf.reduce_mean(tf.square(rebuilt - clean)) / 2


def train_autoencoder(swatch: Swatch, plain: bool, effort: float, label: str, rng: np.random.Generator) -> keras.Model:
    """`plain` keeps to the paper: salt and pepper on unchanged patches."""
    model = build_autoencoder()
    fit(model, _squared_error, _batches(swatch, plain, rng), max(60, round(STEPS * effort)), 0.006, label)
    return model


def range_samples(swatch: Swatch, rng: np.random.Generator) -> np.ndarray:
    """Crops with defects on them, for the quantizer."""
    crops = [varied_crop(swatch, _crop_px(swatch), rng) for _ in range(64)]
    for crop in crops:
        draw_weave_defect(crop, swatch, rng)
    return np.stack(crops)[..., None]
