"""What the segmenter is taught to minimise."""

from typing import Any

import tensorflow as tf


def segmentation_loss(logits: Any, faulty: Any, weights: Any, clear: Any) -> Any:
    """Weighted cross-entropy, plus each crop's worst clean cells: one of those is enough for a false alarm."""
    errors = tf.nn.sigmoid_cross_entropy_with_logits(faulty, logits)
    worst_clean = tf.math.top_k(tf.reshape(errors * clear, (logits.shape[0], -1)), 4).values
    return tf.reduce_mean(errors * weights) + 0.03 * tf.reduce_mean(worst_clean)
