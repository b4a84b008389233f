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

_PATH = Path(__file__).with_suffix(".npz")
_FABRICS = 1500
_STEPS = 24_000


def pretrained_segmenter() -> keras.Model:
    model = build_segmenter()
    with np.load(_PATH) as arrays:
        model.set_weights([array.astype(np.float32) for array in arrays.values()])
    return model


def make_starting_weights() -> None:
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    swatches = [invent_swatch(rng) for _ in progress(range(_FABRICS), "Inventing fabrics")]
    model = build_segmenter()
    fit(model, segmentation_loss, batches(swatches, rng), _STEPS, 0.006, "Learning faults")
    with write_atomically(_PATH) as file:
        np.savez_compressed(file, *(weights.astype(np.float16) for weights in model.get_weights()))


if __name__ == "__main__":
    make_starting_weights()
