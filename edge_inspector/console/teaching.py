"""Good cloth recorded for teaching, kept by style, and its download."""

import hashlib
import io
import json
import secrets
import shutil
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import cv2

from edge_inspector.console.storage import MB, require_room
from edge_inspector.files import write_atomically
from edge_inspector.imaging.orientation import quarter_turn
from edge_inspector.records.reports.pictures import decoded
from edge_inspector.records.reports.reader import NotRecorded, reading
from edge_inspector.settings.schema import Settings

BUDGET_BYTES = 4000 * MB


class TeachingCloth:
    """teaching/KEY/style.txt names a style, and teaching/KEY/MOUNTING/TIME/ holds each of its recordings."""

    def __init__(self, settings: Settings) -> None:
        self._records, self._cameras = settings.records.folder, settings.cameras
        self._folder = self._records / "teaching"
        self._mm_per_px, self._warp_axis = settings.cameras[0].mm_per_px, settings.cameras[0].warp_axis

    def counts(self) -> dict[str, tuple[int, int]]:
        """For each style, how many frames were recorded and how many defects were called false."""
        with reading(self._records) as reader:
            called_false = reader.called_false_by_style()
        styles = {label.read_bytes().decode() for label in self._folder.glob("*/style.txt")} | set(called_false)
        counts = {style: (len(self._frames(style)), len(called_false.get(style, ()))) for style in sorted(styles)}
        return {style: count for style, count in counts.items() if any(count)}

    def new_folder(self, style: str, frames: int) -> Path:
        frame_bytes = max(each.width_px * each.height_px * (3 if each.colour else 1) for each in self._cameras)
        require_room(self._folder, frames * frame_bytes, BUDGET_BYTES, "Discard cloth that has been taught.")
        recordings = self._recordings(style)
        recordings.mkdir(parents=True, exist_ok=True)
        with write_atomically(recordings.parent / "style.txt") as file:
            file.write(style.encode())
        # No name comes twice, so downloads from any day or loom can be unpacked into one folder.
        return recordings / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"

    def discard(self, style: str) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self._recordings(style).parent)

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
        for path in self._frames(style):
            yield f"recording-{path.parent.name}/{path.name}", path.read_bytes()
        with reading(self._records) as reader:
            source, called_false = reader.database_id(), reader.called_false_by_style().get(style, [])
        for defect_id in called_false:
            with suppress(NotRecorded):
                yield f"vouched/{source}-{defect_id}.png", self._snapshot_png(defect_id)

    def _snapshot_png(self, defect_id: int) -> bytes:
        """Turned, like the recorded frames, so that the warp runs as the first camera sees it."""
        with reading(self._records) as reader:  # one at a time: a slow download must not pin the database's log
            camera, snapshot = reader.defect(defect_id).camera, reader.snapshot(defect_id)
        if any(each.name == camera and each.warp_axis != self._warp_axis for each in self._cameras):
            return cv2.imencode(".png", quarter_turn(decoded(snapshot)))[1].tobytes()
        return snapshot.png

    def _frames(self, style: str) -> list[Path]:
        return sorted(self._recordings(style).glob("*/[!.]*.png"))

    def _recordings(self, style: str) -> Path:
        """Frames taken at another scale or angle, before the camera was moved, must not be taught with the rest."""
        key = hashlib.sha256(style.encode()).hexdigest()[:16]
        return self._folder / key / f"{self._mm_per_px:.3g}{self._warp_axis}"


class _Sink(io.RawIOBase):
    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, chunk: bytes) -> int:  # type: ignore[override]
        self._chunks.append(bytes(chunk))
        return len(chunk)

    def drain(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)
