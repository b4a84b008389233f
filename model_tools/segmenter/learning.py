"""What the network is taught to minimise, and the optimiser that does it."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf

from edge_inspector.detection.flatten import STEPS_PER_DEVIATION
from model_tools.segmenter.episodes import QUERIES, REFERENCES
from model_tools.segmenter.network import nearest, novelty

_MEMORY_ENTRIES = 256
_KINDS_OF_PLACE = 12


def segmentation_loss(logits: Any, answers: Any) -> Any:
    """Weighted cross-entropy, plus each crop's worst clean cells: one of those is enough for a false alarm."""
    defective, weights, clear, margins = tf.unstack(
        tf.cast(tf.reshape(answers, (*logits.shape[:3], 4)), tf.float32), axis=-1
    )
    errors = tf.nn.sigmoid_cross_entropy_with_logits(defective, logits[..., 0] - margins)
    worst_clean = tf.math.top_k(tf.reshape(errors * clear, (logits.shape[0], -1)), 4).values
    return tf.reduce_mean(errors * weights) + 0.05 * tf.reduce_mean(worst_clean)


def key_loss(distances: Sequence[Any], answers: Any) -> Any:
    """Each stride's distances must tell defects by themselves, which teaches the keys sooner than the decoder does."""
    defective, weights, clear, _ = tf.split(tf.cast(_crops(answers), tf.float32), 4, axis=-1)
    total = 0.0
    for level, distance in enumerate(distances):
        far, near = (tf.nn.avg_pool2d(x, 2**level, 2**level, "VALID") for x in (defective * weights, clear))
        total += tf.reduce_mean(far * tf.nn.softplus(5 - 2 * distance) + near**4 * tf.nn.softplus(2 * distance - 5))
    return total / len(distances)


def episode_loss(encoder: keras.Model, decoder: keras.Model, grey: Any, colour: Any, answers: Any) -> Any:
    inputs = episode_inputs(encoder, grey, colour, answers)
    return segmentation_loss(decoder(inputs), answers) + 0.4 * key_loss(inputs[3:6], answers)


def _crops(x: Any) -> Any:
    return tf.reshape(x, (-1, *x.shape[2:]))


def _over_usual(residuals: Any, keys: Any, memory: Any, good: Any) -> Any:
    """Over the usual length of residuals on good cloth: that of like places, then that of the crop if it is greater.

    A taught memory knows the first for each entry. Here a few entries stand for them all.
    """

    def mean_square(values: Any, axis: int) -> Any:
        squares = tf.reduce_sum(tf.square(values), -1, keepdims=True)
        return tf.reduce_sum(squares * good, axis, keepdims=True) / tf.reduce_sum(good, axis, keepdims=True) + 1e-4

    residuals = residuals * tf.math.rsqrt(mean_square(residuals, 1))
    kinds = tf.one_hot(nearest(keys, memory[:, :_KINDS_OF_PLACE]), _KINDS_OF_PLACE)
    squares = tf.stop_gradient(tf.reduce_sum(tf.square(residuals), -1, keepdims=True))
    sums, counts = (tf.matmul(kinds, x, transpose_a=True) + 8 for x in (squares * good, good))
    residuals = residuals * tf.math.rsqrt(kinds @ (sums / counts))
    residuals, good = (tf.reshape(x, (x.shape[0], QUERIES, -1, x.shape[-1])) for x in (residuals, good))
    error = tf.exp(tf.random.normal((residuals.shape[0], 1, 1, 1), 0, 0.08))
    return residuals * tf.math.rsqrt(tf.maximum(mean_square(residuals, 2), 0.85)) * error


def episode_inputs(encoder: keras.Model, grey: Any, colour: Any, answers: Any) -> list[Any]:
    """The decoder's inputs for the queries of a batch of episodes, each against a memory of its own references."""
    styles = grey.shape[0]
    outputs = encoder([_crops(tf.cast(x, tf.float32)) / STEPS_PER_DEVIATION for x in (grey, colour)])
    outputs = [tf.reshape(x, (styles, REFERENCES + QUERIES, *x.shape[1:])) for x in outputs]
    outputs = [tf.split(x, [REFERENCES, QUERIES], 1) for x in outputs]
    clear = tf.cast(_crops(answers)[..., 2:3], tf.float32)
    distances, residuals = [], []
    for level, (references, queries) in enumerate(outputs[3:]):
        memory, keys = (tf.reshape(x, (styles, -1, x.shape[-1])) for x in (references, queries))
        memory = tf.gather(memory, tf.random.shuffle(tf.range(memory.shape[1]))[:_MEMORY_ENTRIES], axis=1)
        found = keys - tf.gather(memory, nearest(keys, memory), batch_dims=1)
        good = tf.reshape(-tf.nn.max_pool2d(-clear, 2**level, 2**level, "VALID"), (styles, -1, 1)) + 1e-3
        distance, residual = novelty(_over_usual(found, keys, memory, good))
        distances.append(tf.reshape(distance, (-1, *queries.shape[2:4], 1)))
        residuals.append(tf.reshape(residual, (-1, *queries.shape[2:])))
    return [*(_crops(queries) for _, queries in outputs[:3]), *distances, *residuals[1:]]


def rate_at(share_done: float) -> float:
    """A short rise, then a straight fall."""
    return min(0.05 + share_done * 20, 1.02 - share_done, 1.0)


def _orthogonalised(matrix: Any) -> Any:
    """By Newton-Schulz iteration, with the coefficients of Jordan's Muon."""
    x = matrix / (tf.norm(matrix) + 1e-12)
    for _ in range(4):
        gram = tf.matmul(x, x, transpose_a=True)
        x = 3.4445 * x + x @ (2.0315 * gram @ gram - 4.775 * gram)
    return x


def learner(loss: Callable[..., Any], weights: Sequence[Any]) -> Callable[..., Any]:
    """A function of a learning rate and a batch that takes one step: Muon for kernels, and Adam for biases."""
    weights = [weight.value for weight in weights]
    means, squares = ([tf.Variable(tf.zeros_like(weight)) for weight in weights] for _ in range(2))

    @tf.function(autograph=False)
    def step(rate: Any, *batch: Any) -> Any:
        with tf.GradientTape() as tape:
            value = loss(*batch)
        gradients, _ = tf.clip_by_global_norm([tf.convert_to_tensor(g) for g in tape.gradient(value, weights)], 2.0)
        for weight, gradient, mean, square in zip(weights, gradients, means, squares, strict=True):
            ahead = 0.93 * mean.assign(0.93 * mean + 0.07 * gradient) + 0.07 * gradient
            if len(weight.shape) == 4 and weight.shape[-1] > 1:
                matrix = tf.reshape(ahead, (-1, weight.shape[-1]))
                size = tf.norm(weight) / min(matrix.shape) ** 0.5
                weight.assign_sub(rate * (tf.reshape(_orthogonalised(matrix), weight.shape) * size + 0.01 * weight))
            else:
                weight.assign_sub(rate * ahead / (tf.sqrt(square.assign(0.99 * square + 0.01 * gradient**2)) + 1e-8))
        return value

    return step
