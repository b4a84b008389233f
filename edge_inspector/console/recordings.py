"""Good cloth recorded for teaching, kept by style, and its download."""

import hashlib
import io
import json
import math
import secrets
import shutil
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2

from edge_inspector.console.storage import MB, require_room
from edge_inspector.console.words import translatable
from edge_inspector.files import write_atomically
from edge_inspector.imaging.orientation import quarter_turn
from edge_inspector.names import folded
from edge_inspector.records.reader import NotRecorded, reading
from edge_inspector.reports.pictures import decoded
from edge_inspector.settings.schema import Settings

BUDGET_BYTES = 4000 * MB
SCALE_TOLERANCE = 0.05  # a recalibration, not a camera that has been moved
NO_ROOM = translatable("That needs {wanted} MB, and there is room for {room}. Discard cloth that has been taught.")


@dataclass(frozen=True)
class StoredRecording:
    style: str
    folder: Path
    frames: list[Path]
    usable: bool  # False if it was taken at another scale or angle, and so must not be taught with the rest


class Recordings:
    """teaching/KEY/style.txt names a style, and teaching/KEY/MOUNTING/TIME/ holds each of its recordings."""

    def __init__(self, settings: Settings) -> None:
        self._records, self._cameras = settings.records.folder, settings.cameras
        self._folder = self._records / "teaching"
        self._mm_per_px, self._warp_axis = settings.cameras[0].mm_per_px, settings.cameras[0].warp_axis

    def stored(self, style: str | None = None) -> list[StoredRecording]:
        """Oldest first: those of one style, or all."""
        found = []
        for label in self._folder.glob("*/style.txt"):
            name = label.read_bytes().decode()
            if style is None or folded(name) == folded(style):
                for folder in label.parent.glob("*/*"):
                    if frames := sorted(folder.glob("[!.]*.png")):
                        found.append(StoredRecording(name, folder, frames, self._fits(folder.parent.name)))
        return sorted(found, key=lambda recording: recording.folder.name)

    def called_false(self) -> dict[str, list[int]]:
        with reading(self._records) as reader:
            return reader.called_false_by_style()

    def new_folder(self, style: str, frames: int) -> Path:
        frame_bytes = max(each.width_px * each.height_px * (3 if each.colour else 1) for each in self._cameras)
        require_room(self._folder, frames * frame_bytes, BUDGET_BYTES, NO_ROOM)
        key = hashlib.sha256(style.encode()).hexdigest()[:16]
        mounting = self._folder / key / f"{self._mm_per_px:.3g}{self._warp_axis}"
        mounting.mkdir(parents=True, exist_ok=True)
        with write_atomically(mounting.parent / "style.txt") as file:
            file.write(style.encode())
        # No name comes twice, so downloads from any day or loom can be unpacked into one folder.
        return mounting / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"

    def discard(self, recording: StoredRecording) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(recording.folder)

    def zip_stream(self, style: str) -> Iterator[bytes]:
        """A teaching folder as a zip, made file by file so that it takes neither memory nor disk."""
        sink = _Sink()
        with zipfile.ZipFile(sink, "w") as archive:
            for name, content in self._files(style):
                archive.writestr(name, content)
                yield sink.drain()
        yield sink.drain()

    def _files(self, style: str) -> Iterator[tuple[str, bytes]]:
        note = {"mm_per_px": self._mm_per_px, "warp_axis": self._warp_axis, "style": style}
        yield "recording.json", json.dumps(note).encode()
        for recording in self.stored(style):
            for path in recording.frames if recording.usable else ():
                yield f"recording-{path.parent.name}/{path.name}", path.read_bytes()
        with reading(self._records) as reader:
            source = reader.database_id()
        for name, defect_ids in self.called_false().items():
            for defect_id in defect_ids if folded(name) == folded(style) else ():
                with suppress(NotRecorded):
                    yield f"vouched/{source}-{defect_id}.png", self._snapshot_png(defect_id)

    def _snapshot_png(self, defect_id: int) -> bytes:
        """Turned, like the recorded frames, so that the warp runs as the first camera sees it."""
        with reading(self._records) as reader:  # one at a time: a slow download must not pin the database's log
            camera, snapshot = reader.defect(defect_id).camera, reader.snapshot(defect_id)
        if any(each.name == camera and each.warp_axis != self._warp_axis for each in self._cameras):
            return cv2.imencode(".png", quarter_turn(decoded(snapshot)))[1].tobytes()
        return snapshot.png

    def _fits(self, mounting: str) -> bool:
        mm_per_px, warp_axis = float(mounting[:-1]), mounting[-1]
        return warp_axis == self._warp_axis and math.isclose(mm_per_px, self._mm_per_px, rel_tol=SCALE_TOLERANCE)


class _Sink(io.RawIOBase):
    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, chunk: bytes) -> int:  # type: ignore[override]
        self._chunks.append(bytes(chunk))
        return len(chunk)

    def drain(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)
