"""Trains the one network that every style shares, on invented cloth only, and writes it into the source tree.

python -m model_tools.segmenter.pretraining [--steps N] [--rate R] [--afresh]
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click
import keras
import numpy as np
import tensorflow as tf

from edge_inspector.detection.flatten import STEPS_PER_DEVIATION
from edge_inspector.detection.runtime import Graph
from edge_inspector.files import write_atomically
from edge_inspector.progress import progress
from edge_inspector.teaching.remembering import NETWORKS_FOLDER
from model_tools.export import export, spanning
from model_tools.segmenter.episodes import invented_batches
from model_tools.segmenter.learning import episode_inputs, episode_loss, learner, rate_at
from model_tools.segmenter.network import build_decoder, build_encoder

WEIGHTS = Path(__file__).with_name("weights.npz")
_STEPS_A_CHECKPOINT = 1000


def pretrained(path: Path = WEIGHTS) -> tuple[keras.Model, keras.Model]:
    encoder, decoder = build_encoder(), build_decoder()
    with np.load(path) as arrays:
        for weight, values in zip([*encoder.weights, *decoder.weights], arrays.values(), strict=True):
            weight.assign(values.astype(np.float32))
    return encoder, decoder


def save_weights(encoder: keras.Model, decoder: keras.Model) -> None:
    with write_atomically(WEIGHTS) as file:
        np.savez_compressed(file, *(x.astype(np.float16) for x in [*encoder.get_weights(), *decoder.get_weights()]))


def export_decoder(decoder: keras.Model, encoder: bytes, samples: Sequence[np.ndarray]) -> bytes:
    """Its features have the encoder's own int8 ranges, so that they pass from one to the other as they are."""
    ranges = [
        [(end - zero) * scale for end in (-128, 127)]
        for scale, zero in (x["quantization"] for x in Graph(encoder).outputs[:3])
    ]
    features = [spanning(x, *ends) for x, ends in zip(samples[:3], ranges, strict=True)]
    return export(decoder, [*features, *map(spanning, samples[3:])])


def export_both(encoder: keras.Model, decoder: keras.Model, batch: Sequence[np.ndarray]) -> dict[str, bytes]:
    images = [spanning(x.reshape(-1, *x.shape[2:]) / STEPS_PER_DEVIATION) for x in batch[:2]]
    packed = export(encoder, images)
    return {
        "encoder": packed,
        "decoder": export_decoder(decoder, packed, [x.numpy() for x in episode_inputs(encoder, *batch)]),
    }


def write_networks(encoder: keras.Model, decoder: keras.Model) -> None:
    for name, model in export_both(encoder, decoder, next(invented_batches(np.random.default_rng(0), 24))).items():
        with write_atomically(NETWORKS_FOLDER / f"{name}.tflite") as file:
            file.write(model)


def train(encoder: keras.Model, decoder: keras.Model, batches: Iterator[Any], steps: int, peak_rate: float) -> None:
    step = learner(
        partial(episode_loss, encoder, decoder), [*encoder.trainable_variables, *decoder.trainable_variables]
    )
    for index in progress(range(steps), "Learning defects"):
        step(tf.constant(rate_at(index / steps) * peak_rate), *next(batches))
        if (steps - 1 - index) % _STEPS_A_CHECKPOINT == 0:
            save_weights(encoder, decoder)


@click.command(help=__doc__)
@click.option("--steps", default=25_000, show_default=True, help="0 only exports the weights.")
@click.option("--rate", default=0.005, show_default=True, help="The peak step, as a share of each kernel.")
@click.option("--seed", default=0, show_default=True)
@click.option("--afresh", is_flag=True, help="Start from random weights, not the present ones.")
def main(steps: int, rate: float, seed: int, afresh: bool) -> None:
    keras.utils.set_random_seed(seed)
    encoder, decoder = (build_encoder(), build_decoder()) if afresh else pretrained()
    train(encoder, decoder, invented_batches(np.random.default_rng(seed)), steps, rate)
    write_networks(*pretrained())


if __name__ == "__main__":
    main()
