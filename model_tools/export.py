"""Turns a Keras network into TFLite that takes a frame of any size."""

import contextlib
import logging
import warnings
from collections.abc import Iterator, Sequence

import keras
import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from edge_inspector.detection.flatten import STEPS_PER_DEVIATION
from edge_inspector.quiet import native_chatter_silenced


@contextlib.contextmanager
def _converter_silenced() -> Iterator[None]:
    logging.disable(logging.WARNING)
    try:
        with native_chatter_silenced(), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(logging.NOTSET)


def spanning(
    samples: np.ndarray, low: float = -128 / STEPS_PER_DEVIATION, high: float = 127 / STEPS_PER_DEVIATION
) -> np.ndarray:
    """Samples that fix an input's int8 range; by default, to that of a flattened frame."""
    samples = np.clip(samples, low, high).astype(np.float32)
    samples[0, 0, 0], samples[0, -1, -1] = low, high
    return samples


def export(model: keras.Model, samples: Sequence[np.ndarray] | None) -> bytes:
    """Full-integer int8 with its ranges set by `samples` of each input, or float32 without them.

    The samples must show defects as well as good cloth, or the large activations that defects cause would clip.
    """
    specs = [tf.TensorSpec((1, None, None, x.shape[-1]), name=f"input_{i}") for i, x in enumerate(model.inputs)]
    call = tf.function(
        lambda *inputs: model(list(inputs) if inputs[1:] else inputs[0], training=False), autograph=False
    )
    with _converter_silenced():
        graph = convert_variables_to_constants_v2(call.get_concrete_function(*specs))
        converter = tf.lite.TFLiteConverter.from_concrete_functions([graph])
        if samples is not None:
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
            converter.representative_dataset = lambda: (
                [x[None] for x in sample] for sample in zip(*samples, strict=True)
            )
            converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
            converter.inference_input_type = converter.inference_output_type = tf.int8
        return bytes(converter.convert())
