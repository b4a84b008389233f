"""The cameras and the measure of travel together: frames come out placed on the cloth.

A position is the length of cloth that has passed the first camera's centre. A place on the cloth is the position at
which it passed there.
"""

import math
import zlib
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from edge_inspector.detection.results import Box
from edge_inspector.hardware.cameras import READ_TIMEOUT_S, Camera, CameraError, ClothStands, Frame, UncountedTravel
from edge_inspector.hardware.clock import Clock
from edge_inspector.hardware.devices import Devices
from edge_inspector.hardware.worker import Worker
from edge_inspector.imaging.orientation import upright_point
from edge_inspector.line.travel import EncoderTravel, ImageTravel, ScanTravel, SteadyTravel, Travel
from edge_inspector.roll.patches import Patch
from edge_inspector.settings.camera import CameraSettings
from edge_inspector.settings.schema import Settings

TICK_S = 0.02
_RETRY_S = 1.0
_START_UP_S = 10.0
_WAITING_FRAMES = 8


@dataclass(frozen=True, eq=False)
class Shot:
    """A frame and where on the cloth it was taken: the one place where pixels become millimetres."""

    camera: CameraSettings
    image: np.ndarray
    time_s: float
    position_mm: float
    number: int
    is_placed: bool = True  # whether its position can be trusted
    behind_mm: float = 0.0  # how far its middle had passed the camera's centre
    specks_px: tuple[tuple[int, int], ...] = ()

    @property
    def middle_mm(self) -> float:
        """The position at which its middle passed the camera's centre."""
        return self.position_mm - self.behind_mm

    @property
    def length_mm(self) -> float:
        return self.image.shape[self.camera.warp_axis == "x"] * self.camera.mm_per_px

    @property
    def view(self) -> Patch:
        return self.on_cloth(Box(0, 0, self.image.shape[1], self.image.shape[0]))

    def on_cloth(self, box: Box) -> Patch:
        camera = self.camera
        corners = ((box.x, box.y), (box.x + box.width, box.y + box.height))
        across_px, along_px = zip(
            *(upright_point(*at, self.image.shape, camera.cloth_moves) for at in corners), strict=True
        )
        top_mm = self.middle_mm - camera.downstream_mm - self.length_mm / 2
        return Patch(
            *(top_mm + px * camera.mm_per_px for px in sorted(along_px)),
            *(camera.across_mm + px * camera.mm_per_px for px in sorted(across_px)),
        )

    def across_px(self, across_mm: float) -> float:
        """The column, or the row if the warp runs along the rows, at a distance from the left selvedge."""
        px = (across_mm - self.camera.across_mm) / self.camera.mm_per_px
        is_mirrored = self.camera.cloth_moves in ("down", "left")
        return self.image.shape[self.camera.warp_axis == "y"] - px if is_mirrored else px


class Capture:
    """One camera's thread: it reads frames, and opens the camera again whenever that fails."""

    def __init__(self, settings: CameraSettings, camera: Camera, clock: Clock, on_frame: Callable[[], None]) -> None:
        self.settings = settings
        self.frames: deque[Frame] = deque(maxlen=_WAITING_FRAMES)
        self.ended = False  # a replay has played to its end
        self.stands = False  # a camera that works by travel is well, and has no new cloth
        self.uncounted: str | None = None  # for the measure of travel to take
        self._camera = camera
        self._clock = clock
        self._on_frame = on_frame
        self._is_open = False
        self._error: str | None = None
        self._fresh_s = self._opened_s = clock.now()
        self._patience_s = _START_UP_S
        self._checksums: deque[int] = deque(maxlen=16)  # more than a driver has buffers to hand out again
        self.worker = Worker(clock, f"camera {settings.name}", self._take_frame, self._close)

    def start(self) -> None:
        self._fresh_s = self._clock.now()
        self.worker.start()

    def trouble(self) -> str | None:
        if self.settings.driver == "replay" or self._error:
            return self._error
        return "it gives no frames" if self._clock.now() - self._fresh_s > self._patience_s else None

    def _take_frame(self) -> float:
        is_replay = self.settings.driver == "replay"
        if self.ended or (is_replay and self.frames):  # a replay waits for the line, and so loses no frame
            return 60.0
        try:
            if not self._is_open:
                self._camera.open()
                self._is_open, self._opened_s = True, self._clock.now()
            frame = self._camera.read()
            self.stands = False
            if frame is None:
                self.ended = True
            elif not (is_replay or self._checksums or self.settings.works_by_travel):
                # The very first could be an old one, and a restart would then take the cloth to be where it was.
                self._is_fresh(frame.image)
                self._opened_s = self._clock.now()
            elif is_replay or self._is_fresh(frame.image):
                self.frames.append(frame)
                self._note_well()
            elif self._clock.now() - max(self._fresh_s, self._opened_s) > READ_TIMEOUT_S * 0.75:
                raise CameraError("its picture is frozen")
        except ClothStands:
            self.stands = True
            self._note_well()
        except UncountedTravel as error:
            self.stands, self.uncounted = False, str(error)
            self._note_well()
        except Exception as error:  # drivers raise whatever their libraries do
            self.stands = False
            self._error = str(error) or "it gives no frames"
            self._close()
            return _RETRY_S
        self._on_frame()
        return 0.0

    def _note_well(self) -> None:
        self._error, self._fresh_s, self._patience_s = None, self._clock.now(), READ_TIMEOUT_S

    def _is_fresh(self, image: np.ndarray) -> bool:
        """A live sensor's noise never repeats, unless the picture is all black or all white."""
        sample = np.ascontiguousarray(image[:: max(len(image) // 32, 1)])
        checksum = zlib.crc32(sample.data)
        if checksum in self._checksums:
            return int(sample.max()) - int(sample.min()) < 8
        self._checksums.append(checksum)
        return True

    def _close(self) -> None:
        self._is_open = False
        with suppress(Exception):  # the first error is the one to report
            self._camera.close()


class Sensors:
    """A context manager that runs the cameras' threads. Everything else happens in the caller's."""

    def __init__(self, settings: Settings, devices: Devices) -> None:
        self.clock = devices.clock
        self.wake = self.clock.signal()  # set when a frame arrives
        self.is_replay = settings.cameras[0].driver == "replay"
        self.captures = [
            Capture(camera, device, self.clock, self.wake.set)
            for camera, device in zip(settings.cameras, devices.cameras, strict=True)
        ]
        self._settings = settings
        self._numbers: Counter[str] = Counter()
        first, now_s = settings.cameras[0], self.clock.now()
        self.travel: Travel
        mm_per_count = settings.travel.mm_per_count or 0.0
        if devices.read_counts and first.works_by_travel:
            self.travel = ScanTravel(first, now_s, devices.read_counts, mm_per_count, devices.kept_count)
        elif devices.read_counts:
            self.travel = EncoderTravel(first, now_s, devices.read_counts, mm_per_count)
        elif settings.travel.source == "image":
            self.travel = ImageTravel(first, now_s)
        else:
            self.travel = SteadyTravel(first, now_s, settings.cloth.top_speed_mm_per_s)

    def __enter__(self) -> "Sensors":
        for capture in self.captures:
            capture.start()
        return self

    def __exit__(self, *_: object) -> None:
        for capture in self.captures:
            capture.worker.stop(0)
        for capture in self.captures:
            capture.worker.stop(3)

    @property
    def ended(self) -> bool:
        return all(capture.ended and not capture.frames for capture in self.captures)

    def camera_trouble(self) -> str | None:
        return next((f"{one.settings.name}: {trouble}" for one in self.captures if (trouble := one.trouble())), None)

    def trouble(self) -> str | None:
        return self.camera_trouble() or self.travel.trouble

    def shots(self) -> Iterator[Shot]:
        """The frames that have arrived. Call `travel.tick` first."""
        for capture in self.captures:
            uncounted, capture.uncounted = capture.uncounted, None
            if uncounted and isinstance(self.travel, ScanTravel):
                self.travel.distrust(uncounted)
            for _ in range(len(capture.frames)):
                if not self.travel.is_ready_for(capture.frames[0]):
                    break
                frame = capture.frames.popleft()
                if self.is_replay:
                    frame = frame._replace(time_s=self.clock.now())
                    capture.worker.wake()
                if capture is self.captures[0]:
                    self.travel.see(frame)
                camera, travel = capture.settings, self.travel
                self._numbers[camera.name] += 1
                position_mm, is_placed = travel.at(frame.time_s), travel.can_place(frame.time_s)
                number, scanned = self._numbers[camera.name], (frame.behind_mm, frame.specks_px)
                yield Shot(camera, frame.image, frame.time_s, position_mm, number, is_placed, *scanned)

    def watch(self, duration_s: float = math.inf) -> Iterator[Shot | None]:
        """For commands with no loop of their own: each frame as it comes, and None at every tick."""
        end_s = self.clock.now() + duration_s
        while self.clock.now() < end_s and not self.ended:
            self.wake.wait(TICK_S / 4)
            self.wake.clear()
            self.travel.tick(self.clock.now(), loom_running=None)
            yield None
            yield from self.shots()

    def run_out(self) -> None:
        """After a replay, let the cloth go on, so that its last defects reach the marker."""
        position_mm, now_s = self.travel.at(self.clock.now()), self.clock.now()
        self.travel = SteadyTravel(self._settings.cameras[0], now_s, self._settings.cloth.top_speed_mm_per_s, math.inf)
        self.travel.shift(position_mm)
