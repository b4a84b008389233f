"""Where the cloth is, from an encoder, from the pictures, or from a count of stills; and when nobody can tell."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from edge_inspector.hardware.cameras import Frame
from edge_inspector.hardware.kernel_encoder import KeptCount
from edge_inspector.hardware.pins import ReadCounts
from edge_inspector.imaging.orientation import upright
from edge_inspector.imaging.travel import ClothFollower, Step, Strip, is_same_place, measure_shift
from edge_inspector.roll.odometer import Odometer
from edge_inspector.settings.camera import CameraSettings

_LOST_AFTER_S = 1.0
_WITNESS_EVERY_S = 0.25
_END_SHARE = 0.26  # of a frame; the follower finds shifts of up to the rest
_FORGIVEN = 0.1  # the share of travel by which encoder and pictures may differ without a fault
_SLIP_OVER_MM, _SLIP_MM = 300.0, 2.5  # a wheel that loses more than this, over that length, is slipping
_FRAME_LAG_S = 0.1  # how far a frame's timestamp may be off
_CATCH_UP_S = 0.015  # for the thread that counts edges
_SILENT_S = 3.0
_STOOD_MM = 10.0  # the count rolls over, so a larger change proves nothing
_JOIN_MM = 0.5  # frames that only touch must not leave a gap by rounding
_STUCK = "the cloth moves but the encoder does not count"
_SILENT = "the loom runs but the encoder does not count"
_WRONG = "the encoder and the pictures disagree about the travel; run `edge-inspector calibrate`"


class Upset(NamedTuple):
    """Places on the cloth, known until now, have become uncertain."""

    is_length_unknown: bool
    stood_since_cut: bool = False  # there is proof that no cloth has passed since the last roll ended
    by_restart: bool = False


class Landmark(NamedTuple):
    """A picture of the cloth, and the position at which its middle passed the camera."""

    strip: Strip
    position_mm: float
    wheel: tuple[str, float, float] | None = None  # the kernel's count, and the position at that count


class Travel:
    """What all sources share. `camera` is the one whose frames it is shown."""

    def __init__(self, camera: CameraSettings, now_s: float) -> None:
        self.trouble: str | None = None
        self.upset: Upset | None = None  # for the loop to take
        self._camera = camera
        self._odometer = Odometer(now_s)
        self._offset_mm = 0.0
        self._follower = ClothFollower()
        self._is_lost = self._is_resuming = False
        self._found_s = -math.inf
        self._parked: Landmark | None = None
        self._newest: Frame | None = None
        self._at_cut: Strip | None = None
        self._is_idle_since_cut = False  # by the loom's own signal
        self._first_frame_within_mm = camera.view_length_mm * (2 if camera.works_by_travel else 1)

    @property
    def is_lost(self) -> bool:
        """Whether cloth could be passing unmeasured."""
        return self._is_lost or self._is_resuming

    @property
    def measured_mm(self) -> float:
        """Since the start."""
        return self._odometer.last_mm

    def at(self, time_s: float) -> float:
        return self._odometer.at(time_s) + self._offset_mm

    def can_place(self, time_s: float) -> bool:
        return not self.trouble and not self.is_lost and time_s >= self._found_s

    def course(self, time_s: float) -> tuple[float, float]:
        """Position and speed, without the shaking."""
        position_mm, speed = self._odometer.course(time_s)
        return position_mm + self._offset_mm, speed

    def speed_mm_per_s(self, over_s: float = 0.06) -> float:
        return self._odometer.speed_mm_per_s(over_s)

    def shift(self, by_mm: float) -> None:
        self._offset_mm += by_mm

    def strip_of(self, image: np.ndarray) -> Strip:
        return Strip.of(upright(image, self._camera.cloth_moves))

    def landmark(self, image: np.ndarray, middle_mm: float) -> Landmark:
        return Landmark(self.strip_of(image), middle_mm)

    def resume(self, parked: Landmark | None, near_mm: float) -> None:
        """After a restart, the cloth is lost unless the first clear frame shows what was last seen."""
        self._is_resuming, self._parked = True, parked
        self.shift(near_mm)

    def note_cut(self) -> None:
        """A roll has ended. If the cloth is lost, keep what could prove that none passed afterwards."""
        newest = self._newest
        is_fresh = newest is not None and self._odometer.last_s - newest.time_s < _LOST_AFTER_S / 4
        self._at_cut = self.strip_of(newest.image) if self.is_lost and newest and is_fresh else None
        self._is_idle_since_cut = self.is_lost

    def tick(self, now_s: float, loom_running: bool | None) -> None:
        """Called at every turn of the loop. `loom_running` is None where that input is not wired."""
        self._is_idle_since_cut &= loom_running is False
        self._tick(now_s, bool(loom_running))
        if self._is_resuming and abs(self.measured_mm) > self._first_frame_within_mm:
            self._give_up_place(now_s, None)

    def is_ready_for(self, frame: Frame) -> bool:
        return True

    def see(self, frame: Frame) -> None:
        """Called with each frame, before its position is asked for."""
        self._newest = frame
        if not self._is_resuming:
            self._see(frame)
        elif not (strip := self.strip_of(frame.image)).is_blank or self._camera.driver == "replay":
            self._see(frame)
            parked = self._parked and self._parked._replace(position_mm=self._parked.position_mm + frame.behind_mm)
            if parked and self._recognise(parked, strip, frame.time_s, within_mm=0.0):
                self._is_resuming, self._found_s = False, frame.time_s
            else:
                self._give_up_place(frame.time_s, strip)

    def _tick(self, now_s: float, loom_running: bool) -> None:
        raise NotImplementedError

    def _see(self, frame: Frame) -> None:
        raise NotImplementedError

    def _recognise(self, landmark: Landmark, strip: Strip, time_s: float, within_mm: float) -> bool:
        """Take the position from the landmark, if the strip shows it and the position is further out than that."""
        shift_px = measure_shift(landmark.strip, strip)
        if shift_px is not None:
            error_mm = landmark.position_mm + shift_px * self._camera.mm_per_px - self.at(time_s)
            self.shift(error_mm if abs(error_mm) > within_mm else 0.0)
        return shift_px is not None

    def _give_up_place(self, time_s: float, strip: Strip | None) -> None:
        is_unmoved = strip is not None and self._at_cut is not None and is_same_place(self._at_cut, strip)
        self.upset = Upset(True, self._is_idle_since_cut or is_unmoved, self._is_resuming)
        self._is_lost = self._is_resuming = self._is_idle_since_cut = False
        self._at_cut, self._found_s = None, time_s


class ImageTravel(Travel):
    """No encoder: the shift between frames. Slow cloth is measured ten times a second, not at every frame."""

    def __init__(self, camera: CameraSettings, now_s: float) -> None:
        super().__init__(camera, now_s)
        self._tried_s = self._matched_s = -math.inf
        self._last_speed = math.inf

    def _tick(self, now_s: float, loom_running: bool) -> None:
        patience_s = _LOST_AFTER_S / 2 + 1 / self._camera.frames_per_s  # for so long, the odometer reckons on
        if self._camera.driver != "replay" and patience_s < now_s - self._tried_s < math.inf:
            self._is_lost = True
            self._follower.interrupt()
            self._odometer.add(now_s - _LOST_AFTER_S, self._odometer.last_mm)  # no frames, so no speed

    def _see(self, frame: Frame) -> None:
        since_s = frame.time_s - self._tried_s
        if since_s < 0.1 and abs(self._last_speed) * since_s < 8 * self._camera.mm_per_px:
            return
        self._tried_s = frame.time_s
        step = self._follower.follow(strip := self.strip_of(frame.image))
        self._is_lost = step is None
        self.trouble = "the cloth cannot be followed from frame to frame" if step is None else None
        self._odometer.add(frame.time_s, self.measured_mm + (step.forward_px * self._camera.mm_per_px if step else 0))
        if step is None:
            return
        if not step.linked:
            self._give_up_place(frame.time_s, strip)
        if math.isfinite(self._matched_s):
            self._last_speed = self._odometer.speed_mm_per_s()
        self._matched_s = frame.time_s


class EncoderTravel(Travel):
    """The pictures are a witness that the encoder tells the truth. While it slips or fails, they measure the length.

    The cloth is lost while the encoder is silent and the pictures cannot show that it stands.
    """

    def __init__(self, camera: CameraSettings, now_s: float, read_counts: ReadCounts, mm_per_count: float) -> None:
        super().__init__(camera, now_s)
        self._read_counts, self._mm_per_count = read_counts, mm_per_count
        self._tolerance_mm = 4 + 2 * abs(mm_per_count)
        self._zero_counts = self._counts = read_counts()
        self._counted_s = self._running_since_s = self._followed_s = now_s
        self._witnessed_s, self._witnessed_mm = -math.inf, 0.0
        self._witness: Strip | None = None
        self._woke_s: float | None = None
        self._lit_s = self._dark_s = -math.inf  # when there last was a picture, and when there last was none
        self._landmark: Landmark | None = None  # the last picture before the cloth was lost, while it could be in view
        self._lost_at_mm = 0.0
        self._picture_speed = self._peak_speed = 0.0
        self._drift_mm = 0.0  # what the pictures have seen and the encoder has not, beyond what is forgiven
        self._agreed_mm = 0.0
        self._short_mm = 0.0  # the same in full, over the last stretch
        self._slips_for_mm = 0.0

    def is_ready_for(self, frame: Frame) -> bool:
        return self._woke_s is None

    def _tick(self, now_s: float, loom_running: bool) -> None:
        if now_s - self._odometer.last_s > _FRAME_LAG_S:  # the process has stalled, and edges may still be on their way
            self._woke_s = self._woke_s or now_s
            if now_s - self._woke_s < _CATCH_UP_S:
                return
        self._woke_s, counts = None, self._read_counts()
        self._odometer.add(now_s, (counts - self._zero_counts) * self._mm_per_count)
        if abs(counts - self._counts) >= 1:
            self._counts, self._counted_s = counts, now_s
        if not loom_running:
            self._running_since_s = now_s
        if now_s - max(self._counted_s, self._running_since_s) > _SILENT_S:
            self._distrust(_SILENT)
        if _LOST_AFTER_S + 1 / self._camera.frames_per_s < now_s - self._lit_s < math.inf:
            self._dark_s = now_s
            if self._landmark and abs(self.at(now_s) - self._landmark.position_mm) > 1.25 * self._camera.view_length_mm:
                self._landmark = None  # the encoder counts in the dark, and far enough to leave a gap
            if self.trouble or now_s - self._counted_s > _LOST_AFTER_S:
                self._lose()
            elif self._landmark is None:
                self._is_lost = False

    def _see(self, frame: Frame) -> None:
        time_s, encoder_mm = frame.time_s, self._odometer.at(frame.time_s)
        counted_mm, since_s = encoder_mm - self._witnessed_mm, time_s - self._witnessed_s
        is_first = not math.isfinite(since_s)
        expected_mm = max(abs(counted_mm), 0 if is_first else abs(self._picture_speed) * since_s)
        if since_s < _WITNESS_EVERY_S and expected_mm < self._camera.view_length_mm / 8 and not self._is_lost:
            return
        self._witnessed_s, self._witnessed_mm = time_s, encoder_mm
        step = self._follow(strip := self.strip_of(frame.image), counted_mm)
        seen_mm = counted_mm if step is None or is_first else step.forward_px * self._camera.mm_per_px
        if step:
            self._picture_speed = seen_mm / since_s
        self._peak_speed = max(abs(counted_mm) / since_s, self._peak_speed * 0.5**since_s)
        if step or counted_mm or strip.is_blank:
            self._followed_s = time_s
        elif time_s - self._followed_s > _SILENT_S:
            self._distrust(_STUCK)
        self._compare(seen_mm, counted_mm)
        if is_first or not strip.is_blank:
            self._lit_s = time_s
        if not strip.is_blank:
            self._keep_track(strip, step, counted_mm, time_s)

    def _follow(self, strip: Strip, counted_mm: float) -> Step | None:
        """Frames that share only their ends are matched by those ends."""
        before, self._witness = self._witness, strip
        rows, step = int(_END_SHARE * len(strip.pixels)), None
        if before and 1 - _END_SHARE < counted_mm / self._camera.view_length_mm < 1:
            tail, head = Strip(before.pixels[-rows:]), Strip(strip.pixels[:rows])
            if (shift_px := measure_shift(tail, head, is_known_near=True)) is not None:
                step = Step(strip.length_px - head.length_px + shift_px, True)
        if step or not (step := self._follower.follow(strip)):
            self._follower.start_at(strip)
        return step

    def _keep_track(self, strip: Strip, step: Step | None, counted_mm: float, time_s: float) -> None:
        is_silent = not counted_mm and (time_s - self._counted_s > _LOST_AFTER_S or self._peak_speed > 50)
        if step is None and (self.trouble or (is_silent and not strip.repeats_exactly)):
            self._lose()
        if self._is_lost:
            landmark = self._landmark
            is_found = self._recognise(landmark, strip, time_s, self._tolerance_mm) if landmark else not self.trouble
            has_moved = abs(self.at(time_s) - self._lost_at_mm) > 2 or (step is not None and abs(step.forward_px) > 8)
            if is_found:
                self._is_lost = False
            elif (step or counted_mm) and (has_moved or time_s - self._dark_s < 2 * _LOST_AFTER_S):
                self._give_up_place(time_s, strip)  # on standing cloth in the light, it may only be a hand
        if not self._is_lost:
            self._landmark = Landmark(strip, self.at(time_s))

    def _lose(self) -> None:
        if not self._is_lost:
            self._is_lost, self._lost_at_mm = True, self.measured_mm + self._offset_mm

    def _compare(self, seen_mm: float, counted_mm: float) -> None:
        lag_mm, drift_mm = _FRAME_LAG_S * self._peak_speed, self._drift_mm + seen_mm - counted_mm
        self._drift_mm = math.copysign(max(abs(drift_mm) - _FORGIVEN * abs(counted_mm), 0), drift_mm)
        if self.trouble is None:
            is_corrected = self._correct_slip(seen_mm, counted_mm, lag_mm)
            if abs(self._drift_mm) > self._tolerance_mm + lag_mm:
                self._distrust(_WRONG if counted_mm else _STUCK)
                self.shift(0.0 if is_corrected else self._drift_mm)
                self._drift_mm = self._short_mm = 0.0
            return
        self.shift(seen_mm - counted_mm)
        self._agreed_mm += abs(counted_mm)
        if abs(self._drift_mm) > self._tolerance_mm / 2 + lag_mm / 4:
            self._agreed_mm = self._drift_mm = 0.0
        elif self._agreed_mm > 2 * self._tolerance_mm + 2 * lag_mm and not self._is_lost:
            self.trouble = None

    def _correct_slip(self, seen_mm: float, counted_mm: float, lag_mm: float) -> bool:
        """A wheel only ever slips short. Once it does, the pictures measure until it has gripped for a while."""
        self._short_mm = self._short_mm * math.exp(-abs(seen_mm) / _SLIP_OVER_MM) + seen_mm - counted_mm
        is_short = self._short_mm * math.copysign(1, seen_mm) > _SLIP_MM + abs(self._mm_per_count) + lag_mm / 10
        if self._slips_for_mm > 0:
            self.shift(seen_mm - counted_mm)
        elif is_short:
            self.shift(self._short_mm)
        was_slipping, left_mm = self._slips_for_mm > 0, self._slips_for_mm - abs(seen_mm)
        self._slips_for_mm = 2 * _SLIP_OVER_MM if is_short else left_mm
        return was_slipping or is_short

    def _distrust(self, trouble: str) -> None:
        if self.trouble is None:
            self.trouble, self._agreed_mm, self.upset = trouble, 0.0, self.upset or Upset(False)


class ScanTravel(Travel):
    """An encoder that the pictures cannot check, because it is the encoder that makes them."""

    def __init__(
        self,
        camera: CameraSettings,
        now_s: float,
        read_counts: ReadCounts,
        mm_per_count: float,
        kept_count: Callable[[], KeptCount] | None,
    ) -> None:
        super().__init__(camera, now_s)
        self._kept_count = kept_count
        self._read_counts, self._mm_per_count = read_counts, mm_per_count
        self._zero_counts = self._counts = read_counts()
        self._counted_s = now_s  # or when the loom last stood
        self._lost_at_mm = 0.0

    def landmark(self, image: np.ndarray, middle_mm: float) -> Landmark:
        wheel = (*self._kept_count(), self.at(self._odometer.last_s)) if self._kept_count else None
        return super().landmark(image, middle_mm)._replace(wheel=wheel)

    def resume(self, parked: Landmark | None, near_mm: float) -> None:
        """Standing cloth gives no frame to know it by, but the kernel's count can show that it stood."""
        if parked and parked.wheel and self._kept_count:
            (boot, counts, position_mm), now = parked.wheel, self._kept_count()
            moved_mm = (now.counts - counts) * self._mm_per_count
            if now.boot == boot and abs(moved_mm) < _STOOD_MM:
                return self.shift(position_mm + moved_mm - _JOIN_MM)
        return super().resume(parked, near_mm)

    def distrust(self, trouble: str) -> None:
        """Cloth is passing unmeasured, until the encoder counts again."""
        if self.trouble is None:
            self.trouble, self._is_lost, self.upset = trouble, True, self.upset or Upset(False)
        self._lost_at_mm = self.measured_mm

    def _tick(self, now_s: float, loom_running: bool) -> None:
        counts = self._read_counts()
        self._odometer.add(now_s, (counts - self._zero_counts) * self._mm_per_count)
        if abs(counts - self._counts) >= 1 or not loom_running:
            self._counts, self._counted_s = counts, now_s
        if now_s - self._counted_s > _SILENT_S:
            self.distrust(_SILENT)
        elif self.trouble and self.measured_mm - self._lost_at_mm > self._camera.view_length_mm:
            self.trouble = None  # the frames no longer hold cloth from before
            self._give_up_place(now_s, None)

    def _see(self, frame: Frame) -> None:
        pass


class SteadyTravel(Travel):
    """Cloth that moves at one speed up to a goal: stills laid end to end, or the run-out after a replay."""

    def __init__(self, camera: CameraSettings, now_s: float, speed_mm_per_s: float, goal_mm: float = 0.0) -> None:
        super().__init__(camera, now_s)
        self._speed = speed_mm_per_s
        self._goal_mm = goal_mm
        self._end_mm: float | None = None  # of the last still

    def at(self, time_s: float) -> float:
        return self._odometer.last_mm + self._offset_mm

    def is_ready_for(self, frame: Frame) -> bool:
        if self._end_mm is not None:
            self._goal_mm = self._end_mm + self._half_length_mm(frame)
        return self._odometer.last_mm >= self._goal_mm

    def _tick(self, now_s: float, loom_running: bool) -> None:
        step_mm = self._speed * min(now_s - self._odometer.last_s, 0.02)
        self._odometer.add(now_s, min(self._odometer.last_mm + step_mm, self._goal_mm))

    def _see(self, frame: Frame) -> None:
        self._end_mm = self._goal_mm + self._half_length_mm(frame)

    def _half_length_mm(self, frame: Frame) -> float:
        return frame.image.shape[self._camera.warp_axis == "x"] * self._camera.mm_per_px / 2
