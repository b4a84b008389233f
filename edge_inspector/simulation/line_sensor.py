"""A line-scan camera on the simulated loom, with the uneven pixels and the dust of a real one."""

import math
from collections import deque

import cv2
import numpy as np

from edge_inspector.hardware.cameras import CameraError
from edge_inspector.hardware.cameras.aravis import Block
from edge_inspector.hardware.cameras.scan_pixels import PixelCorrection
from edge_inspector.hardware.clock import Clock
from edge_inspector.imaging.video import with_channels
from edge_inspector.settings.camera import CameraSettings
from edge_inspector.simulation.cloth import Cloth
from edge_inspector.simulation.loom import Loom
from edge_inspector.simulation.optics import SHARP_PX

_BUFFERED_S = 0.5
_WHITE = 200


class LineSensor:
    """Stands in for the stream. Its public attributes may be changed at any time.

    With a trigger it fires as a camera's own encoder module does: once for each step beyond the furthest so far.
    """

    def __init__(self, camera: CameraSettings, cloth: Cloth, loom: Loom, clock: Clock, seed: int) -> None:
        assert camera.line_scan is not None
        self._camera, self._scan = camera, camera.line_scan
        self._cloth, self._loom, self._clock = cloth, loom, clock
        self._rng = rng = np.random.default_rng([seed, 5])
        self._columns = np.arange(camera.width_px)
        self.light = 1.0
        self.is_unplugged = False
        self.blocks_to_lose = 0
        self.held_up: np.ndarray | None = None  # a line of levels in front of the cloth, such as a white strip
        fall_off = 1 - 0.25 * np.linspace(-1, 1, camera.width_px) ** 2
        self.gains = (fall_off * rng.normal(1, 0.02, camera.width_px)).astype(np.float32)
        self.dark = rng.uniform(2, 6, camera.width_px).astype(np.float32)
        self.add_speck(camera.width_px // 3)
        white = _WHITE * self.gains + self.dark
        self.correction = PixelCorrection(
            *(np.tile(one[:, None], 3) if camera.colour else one for one in (self.dark, white))
        )
        self._noise = (2 * rng.standard_normal(2**20 + 3 * camera.width_px * self._scan.block_lines)).astype(np.float32)
        self._is_open = False

    def add_speck(self, column_px: int, radius_px: float = 10, opacity: float = 0.3) -> None:
        self.gains *= 1 - opacity * np.exp(-(((self._columns - column_px) / radius_px) ** 2))

    def open(self) -> None:
        self._answer()
        self._started_s, self._number = self._clock.now(), 0
        self._triggered_mm: deque[float] = deque()
        self._turned: tuple[float, float] | None = None
        self._next_line = 0
        self._is_open, self._has_lost = True, True

    def close(self) -> None:
        self._is_open = False

    def turn(self, counts: float, position_mm: float) -> None:
        """The wheel has come to this count, signed so that it rises as the cloth runs forward."""
        if not (self._is_open and self._scan.lines_per_count):
            return
        lines = counts * self._scan.lines_per_count
        if self._turned is None:
            self._next_line = math.floor(lines) + 1
        elif lines >= self._next_line:
            fired = np.arange(self._next_line, math.floor(lines) + 1)
            self._triggered_mm.extend(np.interp(fired, (self._turned[0], lines), (self._turned[1], position_mm)))
            self._next_line = fired[-1] + 1
        self._turned = lines, position_mm

    def read(self, timeout_s: float) -> Block | None:
        due_s = self._clock.now() + timeout_s
        while self._clock.now() < due_s:
            self._answer()
            taken = self._wait_for_triggers() if self._scan.lines_per_count else self._run_free()
            if taken and self.blocks_to_lose:
                self.blocks_to_lose, self._has_lost = self.blocks_to_lose - 1, True
            elif taken:
                places_mm, end_s, line_s = taken
                follows, self._has_lost = not self._has_lost, False
                return Block(self.expose(places_mm - self._camera.downstream_mm), end_s, line_s, follows)
        return None

    def expose(self, places_mm: np.ndarray) -> np.ndarray:
        camera = self._camera
        if self.held_up is None:
            rows_px = places_mm / self._cloth.mm_per_px - 0.5
            top = math.floor(rows_px.min()) - 3
            left = round(camera.across_mm / self._cloth.mm_per_px)
            view = self._cloth.view(top, math.ceil(rows_px.max()) + 4 - top, left, camera.width_px)
            view = cv2.GaussianBlur(with_channels(view, camera.colour).astype(np.float32), (0, 0), SHARP_PX)
            above, share = np.divmod(rows_px - top, 1)
            share = share.astype(np.float32).reshape(-1, *[1] * (view.ndim - 1))
            lines = view[above.astype(int)] * (1 - share) + view[above.astype(int) + 1] * share
        else:
            lines = with_channels(np.tile(self.held_up.astype(np.float32), (len(places_mm), 1)), camera.colour)
        lines = lines[:, ::-1] if camera.cloth_moves == "down" else lines
        gains, dark = (one[:, None] if camera.colour else one for one in (self.gains, self.dark))
        noise = self._noise[self._rng.integers(2**20) :][: lines.size].reshape(lines.shape)
        return (lines * (gains * self.light) + dark + noise + 0.5).clip(0, 255).astype(np.uint8)

    def _run_free(self) -> tuple[np.ndarray, float, float]:
        line_s, count = 1 / (self._scan.lines_per_s or 1), self._scan.block_lines
        oldest = math.floor((self._clock.now() - _BUFFERED_S - self._started_s) / (count * line_s))
        self._has_lost |= oldest > self._number
        self._number = max(self._number, oldest) + 1
        end_s = self._started_s + self._number * count * line_s
        self._clock.sleep(end_s - self._clock.now())
        times_s = end_s - self._camera.exposure_us / 2e6 - line_s * np.arange(count - 1, -1, -1)
        some_s = np.linspace(times_s[0], times_s[-1], 9)
        return np.interp(times_s, some_s, [self._loom.motion(time_s)[0] for time_s in some_s]), end_s, line_s

    def _wait_for_triggers(self) -> tuple[np.ndarray, float, float] | None:
        if len(self._triggered_mm) < self._scan.block_lines:
            self._clock.sleep(0.002)
            return None
        return np.array([self._triggered_mm.popleft() for _ in range(self._scan.block_lines)]), self._clock.now(), 0.0

    def _answer(self) -> None:
        if self.is_unplugged:
            raise CameraError(f"{self._camera.address or self._camera.usb_id} does not answer")
