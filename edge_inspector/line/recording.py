"""Saving frames of good cloth to teach from, with the production settings and spaced by travel."""

import json
import math
from collections import deque
from pathlib import Path

from edge_inspector.errors import InputError
from edge_inspector.files import write_atomically
from edge_inspector.hardware.clock import Clock
from edge_inspector.hardware.worker import Worker
from edge_inspector.imaging.images import write_image
from edge_inspector.imaging.orientation import quarter_turn
from edge_inspector.line.api import RecordingEnd, RecordingStatus
from edge_inspector.line.camera import Shot
from edge_inspector.settings.camera import CameraSettings
from edge_inspector.settings.schema import Settings

_DARK, _WHITE = 16, 245  # mean levels beyond which a frame shows no cloth worth teaching
_MOST_WAITING = 4


class Recording:
    """Adds to the frames already in the folder. They are compressed in a thread of their own."""

    def __init__(
        self, folder: Path, frames: int, settings: Settings, clock: Clock, spacing_mm: float | None = None
    ) -> None:
        if frames < 1:
            raise InputError("record at least one frame")
        self._folder, self._wanted = folder, frames
        self._spacing_mm = spacing_mm or settings.cameras[0].view_length_mm / 2
        self._warp_axis = settings.cameras[0].warp_axis
        _note_camera(folder, settings.cameras[0])
        numbers = (path.name.partition("-")[0] for path in folder.glob("*-*.png"))
        self._first_number = 1 + max((int(number) for number in numbers if number.isdecimal()), default=0)
        self._saved_at_mm: dict[str, float] = {}
        self._waiting: deque[Shot] = deque()
        self._taken = self._saved = 0
        self._error: str | None = None
        self.trouble: str | None = None
        self._ended: RecordingEnd | None = None
        self._worker = Worker(clock, "recording", self._save_next)
        self._worker.start()

    @property
    def status(self) -> RecordingStatus:
        ended = "done" if self._saved == self._wanted else self._ended
        return RecordingStatus(self._folder, self._wanted, self._saved, ended, self._error)

    @property
    def is_idle(self) -> bool:
        return self._saved == self._taken or self._ended is not None

    def offer(self, shot: Shot) -> None:
        if self._ended or not shot.is_placed or self._taken == self._wanted or len(self._waiting) >= _MOST_WAITING:
            return
        # Only new cloth counts, so a loom that runs back does not give the same cloth twice.
        is_new = shot.position_mm - self._saved_at_mm.get(shot.camera.name, -math.inf) >= self._spacing_mm
        is_lit = _DARK < shot.image[::16, ::16].mean() < _WHITE
        self.trouble = (
            None if is_lit else f"{shot.camera.name}: the picture is black or white; check the lamp and exposure_us"
        )
        if is_new and is_lit:
            self._saved_at_mm[shot.camera.name] = shot.position_mm
            self._taken += 1
            self._waiting.append(shot)
            self._worker.wake()

    def stop(self, why: RecordingEnd = "stopped") -> None:
        """Returns once the frame being written is whole."""
        self._ended = self._ended or why
        self._worker.stop(10)

    def _save_next(self) -> float:
        if not self._waiting or self._ended:
            return 60.0
        shot = self._waiting.popleft()
        image = shot.image if shot.camera.warp_axis == self._warp_axis else quarter_turn(shot.image)
        try:
            write_image(self._folder / f"{self._first_number + self._saved:05}-{shot.camera.name}.png", image)
            self._saved += 1
        except (OSError, InputError) as error:
            self._error, self._ended = str(getattr(error, "strerror", error)), "error"
        return 0.0


def _note_camera(folder: Path, camera: CameraSettings) -> None:
    """For teaching. Frames that are added to a folder must have been taken in the same way."""
    folder.mkdir(parents=True, exist_ok=True)
    note = folder / "recording.json"
    if note.exists():
        try:
            old = json.loads(note.read_bytes())
            same = math.isclose(old["mm_per_px"], camera.mm_per_px, rel_tol=0.02)
            same &= old.get("warp_axis", camera.warp_axis) == camera.warp_axis
        except (ValueError, KeyError, TypeError):
            same = False
        if not same:
            raise InputError(f"{note}: these frames were taken at another scale or angle; use another folder")
    else:
        with write_atomically(note) as file:
            file.write(json.dumps({"mm_per_px": camera.mm_per_px, "warp_axis": camera.warp_axis}).encode() + b"\n")
