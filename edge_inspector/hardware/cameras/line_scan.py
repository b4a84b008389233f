"""A line-scan camera: blocks of lines in, overlapping frames out, each with its exact place on the cloth."""

from collections import deque
from collections.abc import Callable

import numpy as np

from edge_inspector.hardware.cameras import CameraError, ClothStands, Frame, UncountedTravel
from edge_inspector.hardware.cameras.aravis import Block, Stream
from edge_inspector.hardware.cameras.genicam import STANDING_S
from edge_inspector.hardware.cameras.scan_pixels import PixelCorrection, SpeckWatch
from edge_inspector.hardware.cameras.scan_rows import WIDEST_PITCH_PX, Cut, ScanRows
from edge_inspector.hardware.clock import Clock
from edge_inspector.hardware.encoder_trail import EncoderTrail
from edge_inspector.settings.camera import CameraSettings
from edge_inspector.settings.schema import Settings

_ANCHOR_BLOCKS = 16
_LATE_S = 0.01  # by how much the quickest of those blocks may be late
_CHANGES_TO_MOVE = 3


class LineScanCamera:
    def __init__(
        self,
        camera: CameraSettings,
        settings: Settings,
        stream: Stream,
        load_correction: Callable[[], PixelCorrection],
        trail: EncoderTrail,
        clock: Clock,
    ) -> None:
        self._camera, self._settings = camera, settings
        self._stream, self._load_correction, self._trail, self._clock = stream, load_correction, trail, clock
        self._specks = SpeckWatch()
        self._stillness = _Stillness()
        self._frames: deque[Frame] = deque()

    def open(self) -> None:
        camera = self._camera
        self._correction = self._load_correction()
        self._stream.open()
        self._rows = ScanRows(camera.height_px, self._settings.scan_step_px(camera))
        self._counted = _CountedLines(camera, self._settings, self._trail.now_mm()) if camera.trigger else None
        self._newest: tuple[float, float] | None = None  # the time of the last block, and the cloth's position then
        self._unframed_mm = 0.0  # the travel forward in the lines that have come since the last frame

    def read(self) -> Frame:
        """Slow cloth gives a frame twice a second, so that what has passed is inspected without waiting for more."""
        due_s = self._clock.now() + STANDING_S
        low_mm = high_mm = self._trail.now_mm()
        block = None
        while not self._frames and self._clock.now() < due_s:
            block = self._stream.read(STANDING_S)
            now_mm = self._trail.now_mm()
            low_mm, high_mm = min(low_mm, now_mm), max(high_mm, now_mm)
            if block:
                self._take(block)
            elif self._counted:
                self._counted.expect_none(now_mm)
            else:
                raise CameraError("it answers, but no lines arrive; check the firewall and the packet size")
        if not self._frames:
            self._give(self._rows.flush())
        if self._frames:
            self._stillness.forget()
            return self._frames.popleft()
        self._explain_no_frame(block, high_mm - low_mm)
        raise ClothStands

    def close(self) -> None:
        self._stream.close()

    def _take(self, block: Block) -> None:
        if not block.follows:
            self._give(self._rows.interrupt())
        count = len(block.image)
        times_s = block.end_s - self._camera.exposure_us / 2e6 - block.line_s * np.arange(count - 1, -1, -1)
        travelled_mm = self._trail.at(times_s)
        if travelled_mm is None:
            self._give(self._rows.interrupt())
            if self._counted:
                self._counted.start_again()
            return
        self._newest = float(times_s[-1]), float(travelled_mm[-1])
        lines_mm = self._counted.place(block, travelled_mm[-1]) if self._counted else travelled_mm
        lines_px = lines_mm / self._camera.mm_per_px
        if np.abs(np.diff(lines_px)).min() > WIDEST_PITCH_PX:
            raise CameraError("the cloth runs too fast for line_scan.lines_per_s")
        self._unframed_mm = max(self._unframed_mm + lines_mm[-1] - lines_mm[0], 0.0)
        self._give(self._rows.add(self._correction.apply(block.image), lines_px))

    def _give(self, cuts: list[Cut]) -> None:
        camera = self._camera
        for image, end_px in cuts:
            assert self._newest is not None
            time_s, position_mm = self._newest
            self._unframed_mm = 0.0
            middle_mm = (end_px - camera.height_px / 2) * camera.mm_per_px
            middle_mm += self._counted.anchor_mm if self._counted else 0.0
            specks = self._specks.see(image, end_px)
            image = np.ascontiguousarray(image[::-1]) if camera.cloth_moves == "down" else image
            self._frames.append(Frame(image, time_s, position_mm - middle_mm, specks))

    def _explain_no_frame(self, block: Block | None, moved_mm: float) -> None:
        """Raises unless the cloth stands, runs back, or has not yet filled a frame."""
        if block and not self._counted:
            if moved_mm > 2 * self._camera.mm_per_px:
                self._stillness.forget()
            elif self._stillness.keeps_changing(block.image[-1]):
                raise UncountedTravel("the cloth moves but the encoder does not count")
        if block and self._unframed_mm > 3 * self._camera.view_length_mm:
            raise CameraError("too many lines are lost to make a frame; check the cable and the packet size")


class _CountedLines:
    """Places the lines of a triggered camera, which fires at each step beyond the furthest that the cloth has been.

    Lines are placed against each other by their count. `anchor_mm` ties that count to the line's encoder: a block
    can only arrive late, so the least difference is the true one.
    """

    def __init__(self, camera: CameraSettings, settings: Settings, now_mm: float) -> None:
        assert camera.line_scan is not None
        self._pitch_mm = settings.line_pitch_mm(camera)
        self._block_mm = self._pitch_mm * camera.line_scan.block_lines
        self._tolerance_mm = 1 + abs(settings.travel.mm_per_count or 0) + _LATE_S * settings.cloth.top_speed_mm_per_s
        self._trigger = camera.trigger
        self._furthest_mm = self._heard_mm = now_mm
        self._lines = 0
        self._differences_mm: deque[float] = deque(maxlen=2 * _ANCHOR_BLOCKS)
        self.anchor_mm = 0.0

    def place(self, block: Block, position_mm: float) -> np.ndarray:
        if not block.follows:
            self.start_again()
        self._furthest_mm = self._heard_mm = max(self._furthest_mm, position_mm)
        lines_mm = (self._lines + np.arange(len(block.image))) * self._pitch_mm
        self._lines += len(block.image)
        self._differences_mm.append(self._furthest_mm - lines_mm[-1])
        differences_mm = list(self._differences_mm)
        self.anchor_mm = min(differences_mm[-_ANCHOR_BLOCKS:])
        if len(differences_mm) > 1.25 * _ANCHOR_BLOCKS:
            drift_mm = self.anchor_mm - min(differences_mm[:-_ANCHOR_BLOCKS])
            if abs(drift_mm) > self._tolerance_mm:
                raise CameraError(
                    f"it takes too {'few' if drift_mm > 0 else 'many'} lines for the travel; check "
                    "line_scan.lines_per_count, and that it fires only on cloth that it has not seen"
                )
        return lines_mm

    def start_again(self) -> None:
        self._differences_mm.clear()

    def expect_none(self, now_mm: float) -> None:
        self._furthest_mm = max(self._furthest_mm, now_mm)
        if self._furthest_mm - self._heard_mm > 2 * self._block_mm + self._tolerance_mm:
            raise CameraError(f"the cloth moves, but no trigger comes on {self._trigger}")


class _Stillness:
    """Standing cloth gives the same line again and again. A hand or a flicker changes only a part, or only once."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._before: np.ndarray | None = None
        self._changes = 0

    def keeps_changing(self, line: np.ndarray) -> bool:
        parts = line.ravel()[: line.size // 64 * 64].reshape(-1, 64).astype(np.float32)
        parts -= parts.mean(axis=1, keepdims=True)
        before, self._before = self._before, parts
        if before is not None:
            change, texture = np.abs(parts - before).mean(axis=1), np.abs(parts).mean(axis=1)
            has_changed = np.mean(change > np.maximum(0.5 * texture, 4)) > 0.4
            self._changes = self._changes + 1 if has_changed else 0
        return self._changes >= _CHANGES_TO_MOVE
