"""An industrial area camera, running free or triggered by the cloth's travel."""

from edge_inspector.hardware.cameras import READ_TIMEOUT_S, CameraError, ClothStands, Frame
from edge_inspector.hardware.cameras.aravis import Stream
from edge_inspector.hardware.encoder_trail import EncoderTrail
from edge_inspector.settings.camera import CameraSettings

STANDING_S = 0.5  # with no picture for this long, a camera that works by travel says that the cloth stands


class GenicamCamera:
    """A damaged or lost frame is left out, so cloth that no other frame shows counts as not inspected."""

    def __init__(self, settings: CameraSettings, stream: Stream, trail: EncoderTrail | None) -> None:
        self._settings, self._stream = settings, stream
        self._trail = trail if settings.trigger else None
        self._seen_mm = trail.now_mm() if trail else 0.0  # kept through a reopening, which mends no trigger

    def open(self) -> None:
        self._stream.open()

    def read(self) -> Frame:
        trail = self._trail
        if block := self._stream.read(STANDING_S if trail else READ_TIMEOUT_S):
            self._seen_mm = trail.now_mm() if trail else 0.0
            return Frame(block.image, block.end_s - self._settings.exposure_us / 2e6)
        if trail is None:
            raise CameraError("it answers, but no frames arrive; check the firewall and the packet size")
        if trail.now_mm() - self._seen_mm > self._settings.view_length_mm:
            raise CameraError(f"the cloth moves, but no trigger comes on {self._settings.trigger}")
        raise ClothStands

    def close(self) -> None:
        self._stream.close()
