"""Where the cloth is, from an encoder, from the pictures, or from a count of stills."""

import math

from edge_inspector.hardware.cameras import Frame
from edge_inspector.imaging.orientation import upright
from edge_inspector.imaging.travel import ClothFollower, Step, Strip
from edge_inspector.line.shot import Shot
from edge_inspector.roll.odometer import Odometer
from edge_inspector.settings.camera import CameraSettings

_LOST_AFTER_S = 1.0
_LONGEST_RECKONING_S = 60.0


class Travel:
    """What all sources share. `camera` is the one whose frames it is shown."""

    def __init__(self, camera: CameraSettings, now_s: float) -> None:
        self.trouble: str | None = None
        self.breaks = 0  # counts the times that places on the cloth, known until then, became uncertain
        self._camera = camera
        self._odometer = Odometer(now_s)
        self._offset_mm = 0.0
        self._follower = ClothFollower()

    @property
    def measured_mm(self) -> float:
        """Since the start, without the lengths that were guessed."""
        return self._odometer.last_mm

    def at(self, time_s: float) -> float:
        return self._odometer.at(time_s) + self._offset_mm

    def speed_mm_per_s(self, over_s: float = 0.06) -> float:
        return self._odometer.speed_mm_per_s(over_s)

    def shift(self, by_mm: float) -> None:
        self._offset_mm += by_mm

    def tick(self, now_s: float, loom_running: bool) -> None:
        """Called at every turn of the loop."""

    def is_ready_for(self, frame: Frame, now_s: float) -> bool:
        return True

    def see(self, frame: Frame) -> None:
        """Called with each frame, before its position is asked for."""

    def _follow(self, frame: Frame) -> tuple[Strip, Step | None]:
        strip = Strip.of(upright(frame.image, self._camera.cloth_moves))
        return strip, self._follower.follow(strip)

    def _skip_unknown_length(self, speed_mm_per_s: float, lost_s: float) -> None:
        """A guess, and always enough to leave a gap in the coverage."""
        self.shift(max(speed_mm_per_s * min(lost_s, _LONGEST_RECKONING_S), 2 * self._camera.view_length_mm))
        self.breaks += 1


class ImageTravel(Travel):
    """No encoder: the shift between frames. Slow cloth is measured ten times a second, not at every frame."""

    def __init__(self, camera: CameraSettings, now_s: float) -> None:
        super().__init__(camera, now_s)
        self._tried_s = self._matched_s = -math.inf
        self._last_speed = math.inf

    def tick(self, now_s: float, loom_running: bool) -> None:
        if self._camera.driver != "replay" and now_s - self._matched_s > _LOST_AFTER_S < now_s - self._tried_s:
            self._odometer.add(now_s - _LOST_AFTER_S, self._odometer.last_mm)  # no frames, so no speed

    def see(self, frame: Frame) -> None:
        since_s = frame.time_s - self._tried_s
        if since_s < 0.1 and abs(self._last_speed) * since_s < 8 * self._camera.mm_per_px:
            return
        self._tried_s = frame.time_s
        _, step = self._follow(frame)
        lost_s = frame.time_s - self._matched_s
        if step is None:
            self.trouble = "the cloth cannot be followed from frame to frame"
            self._odometer.add(frame.time_s, self._odometer.last_mm)
            return
        self.trouble = None
        if not step.linked:
            self._skip_unknown_length(self._last_speed if math.isfinite(self._last_speed) else 0.0, lost_s)
        self._odometer.add(frame.time_s, self._odometer.last_mm + step.forward_px * self._camera.mm_per_px)
        if math.isfinite(lost_s):
            self._last_speed = self._odometer.speed_mm_per_s()
        self._matched_s = frame.time_s


class SteadyTravel(Travel):
    """Cloth that moves at one speed up to a goal: stills laid end to end, or the run-out after a replay."""

    def __init__(self, camera: CameraSettings, now_s: float, speed_mm_per_s: float, goal_mm: float = 0.0) -> None:
        super().__init__(camera, now_s)
        self._speed = speed_mm_per_s
        self._goal_mm = goal_mm
        self._end_mm: float | None = None  # of the last still
        self._ticked_s = now_s

    def at(self, time_s: float) -> float:
        return self._odometer.last_mm + self._offset_mm

    def tick(self, now_s: float, loom_running: bool) -> None:
        step_mm = self._speed * min(now_s - self._ticked_s, 0.02)
        self._odometer.add(now_s, min(self._odometer.last_mm + step_mm, self._goal_mm))
        self._ticked_s = now_s

    def is_ready_for(self, frame: Frame, now_s: float) -> bool:
        if self._end_mm is not None:
            self._goal_mm = self._end_mm + self._half_length_mm(frame)
        return self._odometer.last_mm >= self._goal_mm

    def see(self, frame: Frame) -> None:
        self._end_mm = self._goal_mm + self._half_length_mm(frame)

    def _half_length_mm(self, frame: Frame) -> float:
        return Shot(self._camera, frame.image, frame.time_s, 0.0, 0).length_mm / 2
