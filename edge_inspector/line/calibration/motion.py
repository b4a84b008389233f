"""Which way the cloth moves in each picture, and how many pixels pass for each count of the encoder."""

from typing import NamedTuple

from edge_inspector.errors import InputError
from edge_inspector.hardware.pins import ReadCounts
from edge_inspector.imaging.orientation import upright
from edge_inspector.imaging.travel import ClothFollower, Strip
from edge_inspector.line.camera import Sensors, Shot
from edge_inspector.settings.camera import Direction

_OPPOSITE: dict[Direction, Direction] = {"up": "down", "left": "right"}


class Motion(NamedTuple):
    cloth_moves: Direction
    travel_px: float
    counts: float


class _Axis:
    def __init__(self, direction: Direction) -> None:
        self.direction = direction
        self.travel_px = self.counts = 0.0
        self._follower = ClothFollower()
        self._last_counts: float | None = None

    def see(self, shot: Shot, counts: float) -> None:
        if step := self._follower.follow(Strip.of(upright(shot.image, self.direction))):
            if step.linked and self._last_counts is not None:
                self.travel_px += step.forward_px
                self.counts += counts - self._last_counts
            self._last_counts = counts

    @property
    def motion(self) -> Motion:
        return Motion(
            self.direction if self.travel_px > 0 else _OPPOSITE[self.direction], abs(self.travel_px), self.counts
        )


def watch_motion(
    sensors: Sensors, read_counts: ReadCounts | None, travel_px: float, patience_s: float
) -> list[Motion] | None:
    """Each camera's, once the cloth has moved so far. None if it stands for `patience_s`. It trusts no setting."""
    axes = {capture.settings.name: [_Axis(direction) for direction in _OPPOSITE] for capture in sensors.captures}
    for capture in sensors.captures:
        capture.frames.clear()
    least_px, moved_s = 0.0, sensors.clock.now()
    for shot in sensors.watch():
        if shot:
            for axis in axes[shot.camera.name]:
                axis.see(shot, read_counts() if read_counts else 0.0)
        motions = [max((axis.motion for axis in both), key=lambda one: one.travel_px) for both in axes.values()]
        if (now_px := min(motion.travel_px for motion in motions)) >= travel_px:
            return motions
        if now_px > least_px + 8:
            least_px, moved_s = now_px, sensors.clock.now()
        elif sensors.clock.now() - moved_s > patience_s:
            break
    if trouble := sensors.camera_trouble():
        raise InputError(trouble)
    return None
