"""Keras building blocks that XNNPACK takes whole in int8, at any frame size."""

from typing import Any

import keras
import tensorflow as tf


def convolve(x: Any, channels: int, kernel: int = 3, stride: int = 1) -> Any:
    """Convolution, batch norm and ReLU, which the converter folds into one operation."""
    x = keras.layers.Conv2D(channels, kernel, stride, padding="same", use_bias=False)(x)
    return keras.layers.ReLU()(keras.layers.BatchNormalization(momentum=0.95)(x))


class DepthToSpace(keras.layers.Layer):
    """Enlarges by unfolding channels. Unlike a resize it holds no output size, so the graph fits any frame."""

    def __init__(self, factor: int) -> None:
        super().__init__()
        self.factor = factor

    def call(self, x: Any) -> Any:
        return tf.nn.depth_to_space(x, self.factor)


def enlarge(x: Any, channels: int, factor: int, kernel: int = 1, name: str | None = None) -> Any:
    return DepthToSpace(factor)(keras.layers.Conv2D(channels * factor**2, kernel, padding="same", name=name)(x))


class SpaceToDepth(keras.layers.Layer):
    """Folds blocks of pixels into channels: XNNPACK convolves a one-channel image eight times slower than this."""

    def __init__(self, factor: int) -> None:
        super().__init__()
        self.factor = factor

    def call(self, x: Any) -> Any:
        return tf.nn.space_to_depth(x, self.factor)
