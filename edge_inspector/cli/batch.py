"""Inspects picture files, and writes a row of results and the pictures asked for."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from edge_inspector.detection.inspector import LARGE_FRAME_PX, UNINSPECTABLE_SCORE, Inspector
from edge_inspector.detection.pictures import heat_map, overlay
from edge_inspector.detection.results import Inspection
from edge_inspector.errors import InputError
from edge_inspector.imaging.images import read_image, write_image
from edge_inspector.naming.kinds import Namer


class Batch:
    def __init__(self, inspector: Inspector, out: Path, overlays: bool, maps: bool) -> None:
        self.inspector, self.out, self.overlays, self.maps = inspector, out, overlays, maps
        self._namer, self._mark_level = Namer(), max(inspector.mark_level(), 1)

    def rows(self, paths: Sequence[Path]) -> Iterator[dict[str, Any]]:
        """One for each path, in order. Small pictures take a core each; a large one takes them all."""
        for size_px, run in groupby(paths, _size_class_px):
            yield from self.inspector.each(lambda path: {"image": str(path)} | self._row(path), run, size_px)

    def _row(self, path: Path) -> dict[str, Any]:
        maps: dict[str, np.ndarray] = {}
        try:
            frame = read_image(path, self.inspector.bundle.manifest.look.brightness)
            inspection = self.inspector.inspect(frame, maps=maps)
        except InputError as error:
            cause = str(error).removeprefix(f"{path}: ")
            verdict = {"verdict": "uninspectable", "reason": cause, "error": f"{path}: {cause}", "would_mark": False}
            return verdict | {"score": UNINSPECTABLE_SCORE, "defective": True, "mask": None, "defects": []}
        row = self._describe(inspection, frame)
        row["mask"] = self._save("masks", path, inspection.mask()) if row["defective"] else None
        if self.overlays:
            row["overlay"] = self._save("overlays", path, overlay(frame, inspection))
        if self.maps:
            row["maps"] = {
                name: self._save("maps", path, heat_map(values), f"-{name}") for name, values in maps.items()
            }
        return row

    def _describe(self, inspection: Inspection, frame: np.ndarray) -> dict[str, Any]:
        manifest, defects = self.inspector.bundle.manifest, []
        for region in inspection.regions:
            kind = self._namer.name(frame, region.box, manifest.warp_axis, inspection.cloth).kind
            defects.append(region.box._asdict() | {"score": region.score, "shape": region.shape, "kind": kind})
        return {
            "verdict": inspection.verdict,
            "reason": inspection.reason,
            "score": inspection.score,
            "defective": inspection.verdict != "good",
            "would_mark": inspection.verdict == "defective" and inspection.score >= self._mark_level,
            "cloth": inspection.cloth._asdict(),
            "defects": defects,
        } | ({"unfit": manifest.unfit.cause} if manifest.unfit else {})

    def _save(self, folder: str, source: Path, picture: np.ndarray, ending: str = "") -> str:
        """Named after the whole path, so that two pictures of one name stay apart."""
        tag = hashlib.sha256(os.fsencode(source.absolute())).hexdigest()[:10]
        name = f"{folder}/{source.stem[:48]}-{tag}{ending}.png"
        (self.out / folder).mkdir(exist_ok=True)
        write_image(self.out / name, picture)
        return name


def _size_class_px(path: Path) -> int:
    """From the header: 0, unless the picture is large."""
    try:
        with Image.open(path) as image:
            return LARGE_FRAME_PX if image.width * image.height >= LARGE_FRAME_PX else 0
    except (OSError, ValueError, SyntaxError):  # reading it will tell why
        return 0
