"""One self-contained HTML page of measures and overlays, worst cases first."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path

import click
import cv2
import numpy as np
from jinja2 import Environment, PackageLoader

from edge_inspector.detection.inspector import Inspector
from edge_inspector.detection.pictures import outline, overlay
from edge_inspector.files import write_atomically
from model_tools.evaluation.cases import Case, inspect_sample

MOST_PICTURES = 120
_LONGEST_SIDE_PX = 1000
_GREEN = (80, 220, 0)


def _picture(case: Case, inspector: Inspector) -> str:
    frame, inspection, truth = inspect_sample(case.sample, inspector)
    picture, zoom = overlay(frame, inspection), _LONGEST_SIDE_PX / max(frame.shape)
    if truth is not None:
        outline(picture, truth.view(np.uint8), _GREEN, max(1, round(1 / zoom)))
    if zoom < 1:
        picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return base64.b64encode(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()).decode()


def write_page(path: Path, inspector: Inspector, figures: Mapping[str, str], cases: Sequence[Case]) -> None:
    worst = sorted(cases, key=lambda case: case.badness, reverse=True)[:MOST_PICTURES]
    template = Environment(loader=PackageLoader("model_tools.evaluation", "."), autoescape=True).get_template(
        "page.html"
    )
    shown = [(case, click.format_filename(case.sample.name), _picture(case, inspector)) for case in worst]
    page = template.render(
        style=inspector.bundle.style, detector=inspector.name, figures=figures, shown=shown, cases=cases
    )
    with write_atomically(path) as file:
        file.write(page.encode())
