"""The weights that every style's segmenter starts from. They have seen invented cloth only.

Make them again, after a change to the network, with `python -m model_tools.segmenter.starting_weights`.
"""

from pathlib import Path

import keras
import numpy as np

from edge_inspector.files import write_atomically
from edge_inspector.progress import progress
from model_tools.fitting import fit
from model_tools.segmenter.invented_cloth import invent_swatch
from model_tools.segmenter.lessons import batches
from model_tools.segmenter.loss import segmentation_loss
from model_tools.segmenter.network import build_segmenter

PATH = Path(__file__).with_suffix(".npz")


def pretrained_segmenter() -> keras.Model:
    model = build_segmenter()
    with np.load(PATH) as arrays:
        model.set_weights([array.astype(np.float32) for array in arrays.values()])
    return model


def make_starting_weights(fabrics: int = 1500, steps: int = 24_000) -> None:
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    swatches = [invent_swatch(rng) for _ in progress(range(fabrics), "Inventing fabrics")]
    model = build_segmenter()
    fit(model, segmentation_loss, batches(swatches, rng), steps, 0.006, "Learning faults")
    with write_atomically(PATH) as file:
        np.savez_compressed(file, *(weights.astype(np.float16) for weights in model.get_weights()))


if __name__ == "__main__":
    make_starting_weights()
