"""Turns a Keras network into TFLite that takes a frame of any size."""

import contextlib
import logging
import warnings
from collections.abc import Iterator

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


def export(model: keras.Model, samples: np.ndarray | None) -> bytes:
    """Full-integer int8 with its ranges set by `samples`, or float32 without them.

    The samples must show faults as well as good cloth, or the large activations that faults cause would clip.
    """
    call = tf.function(lambda image: model(image, training=False), autograph=False)
    with _converter_silenced():
        graph = convert_variables_to_constants_v2(call.get_concrete_function(tf.TensorSpec((1, None, None, 1))))
        converter = tf.lite.TFLiteConverter.from_concrete_functions([graph])
        if samples is not None:
            # Spanning exactly the range of int8 makes the network's input scale that of a flattened frame.
            low, high = -128 / STEPS_PER_DEVIATION, 127 / STEPS_PER_DEVIATION
            spanning = np.clip(samples, low, high).astype(np.float32)
            spanning[0, 0, 0], spanning[0, -1, -1] = low, high
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
            converter.representative_dataset = lambda: ([sample[None]] for sample in spanning)
            converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
            converter.inference_input_type = converter.inference_output_type = tf.int8
        return bytes(converter.convert())
