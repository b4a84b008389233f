"""The training loop that every network shares."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from edge_inspector.progress import progress


def fit(
    model: keras.Model,
    loss: Callable[..., Any],
    batches: Iterator[tuple[np.ndarray, ...]],
    steps: int,
    peak_rate: float,
    label: str,
) -> None:
    """One cycle of AdamW. A batch is the input, then whatever `loss` takes after the model's output."""
    warmup = max(1, steps // 10)
    schedule = keras.optimizers.schedules.CosineDecay(
        peak_rate / 20, max(1, steps - warmup), alpha=0.005, warmup_target=peak_rate, warmup_steps=warmup
    )
    optimizer = keras.optimizers.AdamW(schedule, weight_decay=0.02, beta_2=0.99)
    optimizer.exclude_from_weight_decay(var_names=["bias", "beta", "gamma"])
    weights = model.trainable_variables
    optimizer.build(weights)

    @tf.function(autograph=False)
    def step(inputs: Any, *targets: Any) -> None:
        with tf.GradientTape() as tape:
            value = loss(model(inputs, training=True), *targets)
        optimizer.apply(tape.gradient(value, weights), weights)

    with ThreadPoolExecutor(1) as drawing:  # the next batch is drawn while this one is learned
        coming = drawing.submit(next, batches)
        for _ in progress(range(steps), label):
            batch, coming = coming.result(), drawing.submit(next, batches)
            step(*batch)
