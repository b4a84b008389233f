"""Inspects picture files, and writes a row of results and the pictures asked for."""

import hashlib
import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from edge_inspector.detection.inspector import UNINSPECTABLE_SCORE, Inspector
from edge_inspector.detection.pictures import heat_map, overlay
from edge_inspector.detection.results import Inspection
from edge_inspector.errors import InputError
from edge_inspector.imaging.images import read_image, write_image


@dataclass(frozen=True)
class Batch:
    inspector: Inspector
    out: Path
    overlays: bool
    maps: bool

    def rows(self, paths: Sequence[Path]) -> Iterator[dict[str, Any]]:
        """One for each path, in order. The next file is decoded while this one is inspected."""
        brightness = self.inspector.bundle.manifest.look.brightness
        with ThreadPoolExecutor(1) as decoding:
            frames = deque([decoding.submit(read_image, paths[0], brightness)])
            for index, path in enumerate(paths, 1):
                frames.extend(decoding.submit(read_image, coming, brightness) for coming in paths[index : index + 1])
                yield {"image": str(path)} | self._row(path, frames.popleft())

    def _row(self, path: Path, decoded: Future[np.ndarray]) -> dict[str, Any]:
        maps: dict[str, np.ndarray] = {}
        try:
            frame = decoded.result()
            inspection = self.inspector.inspect(frame, maps=maps)
        except InputError as error:
            cause = str(error).removeprefix(f"{path}: ")
            verdict = {"verdict": "uninspectable", "reason": cause, "error": f"{path}: {cause}"}
            return verdict | {"score": UNINSPECTABLE_SCORE, "defective": True, "mask": None, "defects": []}
        row = _describe(inspection)
        row["mask"] = self._save("masks", path, inspection.mask()) if row["defective"] else None
        if self.overlays:
            row["overlay"] = self._save("overlays", path, overlay(frame, inspection))
        if self.maps:
            row["maps"] = {
                name: self._save("maps", path, heat_map(values), f"-{name}") for name, values in maps.items()
            }
        return row

    def _save(self, folder: str, source: Path, picture: np.ndarray, ending: str = "") -> str:
        """Named after the whole path, so that two pictures of one name stay apart."""
        tag = hashlib.sha256(os.fsencode(source.absolute())).hexdigest()[:10]
        name = f"{folder}/{source.stem[:48]}-{tag}{ending}.png"
        (self.out / folder).mkdir(exist_ok=True)
        write_image(self.out / name, picture)
        return name


def _describe(inspection: Inspection) -> dict[str, Any]:
    return {
        "verdict": inspection.verdict,
        "reason": inspection.reason,
        "score": inspection.score,
        "defective": inspection.verdict != "good",
        "cloth": inspection.cloth._asdict(),
        "defects": [r.box._asdict() | {"score": r.score, "shape": r.shape} for r in inspection.regions],
    }
