"""The network's layers: an encoder that gives keys, and a decoder that judges how they differ from a memory."""

from typing import Any

import keras
import tensorflow as tf

from edge_inspector.detection.second_look import DISTANCE_FLOOR, MOST_NOVELTY
from model_tools.layers import SpaceToDepth, enlarge

FEATURES = (16, 32, 48)  # at strides 4, 8 and 16
KEY_SIZES = (12, 16, 24)


def _convolve(x: Any, channels: int, kernel: int = 3, stride: int = 1, name: str | None = None) -> Any:
    """Bounded activations let one set of int8 ranges serve every style."""
    return keras.layers.Conv2D(channels, kernel, stride, padding="same", activation="relu6", name=name)(x)


def _project(x: Any, channels: int, name: str) -> Any:
    return keras.layers.Conv2D(channels, 1, use_bias=False, name=name)(x)


def build_encoder() -> keras.Model:
    """Flattened brightness, and two colour ratios a cell, in; features, then keys, at strides 4, 8 and 16 out."""
    grey, colour = keras.Input((None, None, 1)), keras.Input((None, None, 2))
    first = _convolve(keras.layers.Concatenate()([SpaceToDepth(4)(grey), colour]), 32, 2, name="first")
    at_4 = _convolve(first, 16, 1, name="at_4")
    at_8 = _convolve(_convolve(at_4, 32, stride=2, name="to_8"), 32, name="at_8")
    at_16 = _convolve(_convolve(at_8, 48, stride=2, name="to_16"), 48, name="at_16")
    keys = [_project(x, size, f"keys_{size}") for x, size in zip((first, at_8, at_16), KEY_SIZES, strict=True)]
    return keras.Model([grey, colour], [at_4, at_8, at_16, *keys])


def build_decoder() -> keras.Model:
    """Features, log distances to the memory, and the two coarser residuals in; one logit for each 4 x 4 pixels out."""
    features = [keras.Input((None, None, channels)) for channels in FEATURES]
    distances = [keras.Input((None, None, 1)) for _ in FEATURES]
    residuals = [keras.Input((None, None, size)) for size in KEY_SIZES[1:]]
    join = keras.layers.Concatenate
    novel_8 = _convolve(join()([SpaceToDepth(2)(distances[0]), distances[1], residuals[0]]), 16, 1, name="novel_8")
    novel_16 = _convolve(novel_8, 24, stride=2, name="novel_to_16")
    at_16 = features[2] + _project(join()([novel_16, distances[2], residuals[1]]), 48, "join_16")
    at_32 = _convolve(_convolve(at_16, 64, stride=2, name="to_32"), 64, name="at_32")
    x = _convolve(at_16 + enlarge(at_32, 48, 2, name="from_32"), 32, name="up_16")
    at_8 = features[1] + _project(novel_8, 32, "join_8")
    x = _convolve(at_8 + enlarge(x, 32, 2, name="from_16"), 16, name="up_8")
    x = _convolve(join()([features[0] + enlarge(x, 16, 2, name="from_8"), distances[0]]), 16, 1, name="up_4")
    logits = keras.layers.Conv2D(1, 1, bias_initializer=keras.initializers.Constant(-3), name="logits")(x)
    return keras.Model([*features, *distances, *residuals], logits)


def nearest(keys: Any, memory: Any) -> Any:
    """For each key (style, place, number), the index of the nearest entry in its style's memory."""
    fixed = tf.stop_gradient(memory)
    entries = tf.concat([fixed, -tf.reduce_sum(tf.square(fixed), -1, keepdims=True) / 2], -1)
    likeness = tf.matmul(
        tf.pad(tf.stop_gradient(keys), [[0, 0], [0, 0], [0, 1]], constant_values=1), entries, False, True
    )
    indices = tf.numpy_function(
        lambda values: values.argmax(-1), [likeness], tf.int64, stateful=False
    )  # 5 times as fast
    return tf.reshape(indices, keys.shape[:2])


def novelty(relative: Any) -> tuple[Any, Any]:
    """The decoder's inputs, as `second_look` makes them: the log distance and the residual, over the usual."""
    distances = tf.math.log(tf.reduce_sum(tf.square(relative), -1, keepdims=True) + DISTANCE_FLOOR)
    return tf.minimum(distances, MOST_NOVELTY), tf.clip_by_value(relative * 2, -MOST_NOVELTY, MOST_NOVELTY)
