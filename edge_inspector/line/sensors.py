"""The cameras and the measure of travel together: frames come out placed on the cloth."""

import math
from collections import Counter
from collections.abc import Iterator

from edge_inspector.hardware.devices import Devices
from edge_inspector.line.capture import Capture
from edge_inspector.line.encoder_travel import EncoderTravel
from edge_inspector.line.shot import Shot
from edge_inspector.line.travel import ImageTravel, SteadyTravel, Travel
from edge_inspector.settings.schema import Settings

TICK_S = 0.02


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
        if devices.read_counts is not None:
            self.travel = EncoderTravel(first, now_s, devices.read_counts, settings.travel.mm_per_count or 0.0)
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
            for _ in range(len(capture.frames)):
                if not self.travel.is_ready_for(capture.frames[0], self.clock.now()):
                    break
                frame = capture.frames.popleft()
                if self.is_replay:
                    frame = frame._replace(time_s=self.clock.now())
                    capture.worker.wake()
                if capture is self.captures[0]:
                    self.travel.see(frame)
                name = capture.settings.name
                self._numbers[name] += 1
                yield Shot(
                    capture.settings, frame.image, frame.time_s, self.travel.at(frame.time_s), self._numbers[name]
                )

    def watch(self, duration_s: float = math.inf) -> Iterator[Shot | None]:
        """For commands with no loop of their own: each frame as it comes, and None at every tick."""
        end_s = self.clock.now() + duration_s
        while self.clock.now() < end_s and not self.ended:
            self.wake.wait(TICK_S / 4)
            self.wake.clear()
            self.travel.tick(self.clock.now(), loom_running=False)
            yield None
            yield from self.shots()

    def run_out(self) -> None:
        """After a replay, let the cloth go on, so that its last defects reach the marker."""
        position_mm, now_s = self.travel.at(self.clock.now()), self.clock.now()
        breaks = self.travel.breaks
        self.travel = SteadyTravel(self._settings.cameras[0], now_s, self._settings.cloth.top_speed_mm_per_s, math.inf)
        self.travel.shift(position_mm)
        self.travel.breaks = breaks
