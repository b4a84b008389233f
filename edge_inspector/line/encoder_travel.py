"""Travel from an encoder, with the pictures as a witness that it tells the truth."""

import math

from edge_inspector.hardware.cameras import Frame
from edge_inspector.hardware.pins import ReadCounts
from edge_inspector.imaging.travel import Strip
from edge_inspector.line.travel import Travel
from edge_inspector.settings.camera import CameraSettings

_WITNESS_EVERY_S = 0.25
_FORGIVEN = 0.1  # the share of travel by which encoder and pictures may differ
_FRAME_LAG_S = 0.1  # how far a frame's timestamp may be off
_SILENT_S = 3.0
_STUCK = "the cloth moves but the encoder does not count"
_WRONG = "the encoder and the pictures disagree about the travel; run `edge-inspector calibrate`"


class EncoderTravel(Travel):
    """While the two disagree the pictures measure the length, so that it is recorded as not inspected."""

    def __init__(self, camera: CameraSettings, now_s: float, read_counts: ReadCounts, mm_per_count: float) -> None:
        super().__init__(camera, now_s)
        self._read_counts, self._mm_per_count = read_counts, mm_per_count
        self._tolerance_mm = 4 + 2 * abs(mm_per_count)
        self._zero_counts = self._counts = read_counts()
        self._counted_s = now_s
        self._witnessed_s, self._witnessed_mm = -math.inf, 0.0
        self._picture_speed = self._peak_speed = 0.0
        self._drift_mm = 0.0  # what the pictures have seen and the encoder has not
        self._agreed_mm = 0.0
        self._explained_s = now_s  # the last time that nothing hinted at unmeasured travel
        self._running_since_s = now_s
        self._lost_since_s: float | None = None

    def tick(self, now_s: float, loom_running: bool) -> None:
        counts = self._read_counts()
        self._odometer.add(now_s, (counts - self._zero_counts) * self._mm_per_count)
        if abs(counts - self._counts) >= 1:
            self._counts, self._counted_s = counts, now_s
        if not loom_running:
            self._running_since_s = now_s
        if self.trouble is None and now_s - max(self._counted_s, self._running_since_s) > _SILENT_S:
            self._give_up("the loom runs but the encoder does not count")

    def see(self, frame: Frame) -> None:
        encoder_mm = self._odometer.at(frame.time_s)
        counted_mm, since_s = encoder_mm - self._witnessed_mm, frame.time_s - self._witnessed_s
        expected_mm = max(abs(counted_mm), abs(self._picture_speed) * since_s if math.isfinite(since_s) else 0)
        if since_s < _WITNESS_EVERY_S and expected_mm < self._camera.view_length_mm / 8:
            return
        self._witnessed_s, self._witnessed_mm = frame.time_s, encoder_mm
        strip, step = self._follow(frame)
        if step is None:
            self._follower.start_at(strip)
            self._weigh_lost_cloth(strip, counted_mm, frame.time_s)
            seen_mm = counted_mm
        else:
            self._explained_s = frame.time_s
            seen_mm = step.forward_px * self._camera.mm_per_px if math.isfinite(since_s) else counted_mm
            self._picture_speed = seen_mm / since_s
        self._peak_speed = max(abs(counted_mm) / since_s, self._peak_speed * 0.5**since_s)
        self._compare(seen_mm, counted_mm, frame.time_s)

    def _weigh_lost_cloth(self, strip: Strip, counted_mm: float, now_s: float) -> None:
        """Cloth too fast to follow is only a worry while the encoder is silent and the picture shows something."""
        if counted_mm or strip.is_blank:
            self._explained_s = now_s
        elif now_s - self._explained_s > _SILENT_S:
            self._give_up(_STUCK)
            self._lost_since_s = self._lost_since_s or self._explained_s

    def _compare(self, seen_mm: float, counted_mm: float, now_s: float) -> None:
        drift_mm = self._drift_mm + seen_mm - counted_mm
        self._drift_mm = math.copysign(max(abs(drift_mm) - _FORGIVEN * abs(counted_mm), 0), drift_mm)
        if self.trouble is None:
            if abs(self._drift_mm) > self._tolerance_mm + _FRAME_LAG_S * self._peak_speed:
                self._give_up(_WRONG if counted_mm else _STUCK)
                self.shift(self._drift_mm)
                self._drift_mm = 0.0
            return
        self.shift(seen_mm - counted_mm)
        self._agreed_mm += abs(counted_mm)
        if abs(self._drift_mm) > self._tolerance_mm / 2 + _FRAME_LAG_S / 4 * self._peak_speed:
            self._agreed_mm = self._drift_mm = 0.0
        elif self._agreed_mm > 2 * self._tolerance_mm + 2 * _FRAME_LAG_S * self._peak_speed:
            if self._lost_since_s is not None:
                self._skip_unknown_length(self._odometer.speed_mm_per_s(), now_s - self._lost_since_s)
            self.trouble = self._lost_since_s = None

    def _give_up(self, trouble: str) -> None:
        if self.trouble is None:
            self.trouble, self._agreed_mm = trouble, 0.0
            self.breaks += 1
