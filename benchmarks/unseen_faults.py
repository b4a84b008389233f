"""Does the default detector find a kind of fault that was never drawn for it?

usage: unseen_faults.py spots|lines|blobs FABRIC_DIR...

The kind is left out of both the starting weights, which are made again in short, and the teaching of each fabric.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from edge_inspector.detection.inspector import Inspector
from model_tools.evaluation.cases import judge, list_samples
from model_tools.options import Options
from model_tools.segmenter import shapes, starting_weights
from model_tools.survey.teaching_set import survey
from model_tools.teach import teach

KINDS = {
    "spots": [shapes.spot],
    "lines": [shapes.thread_line, shapes.slanted_line, shapes.loose_thread],
    "blobs": [shapes.blob],
}


def main(kind, *fabrics):
    for shape in KINDS[kind]:
        del shapes.SHAPES[shape]
    with tempfile.TemporaryDirectory() as scratch:
        starting_weights.PATH = Path(scratch, "weights.npz")
        starting_weights.make_starting_weights(fabrics=300, steps=4000)
        for fabric in map(Path, fabrics):
            options = Options(fabric.name)
            inspector = Inspector(teach(survey(fabric / "train/good", options), options))
            print(kind, fabric.name, dict(Counter(judge(sample, inspector).outcome for sample in list_samples(fabric))))


if __name__ == "__main__":
    main(*sys.argv[1:])
