"""One entry of the `cameras` list: how it takes pictures, and where it looks."""

from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from edge_inspector.settings.section import Section

Direction = Literal["up", "down", "left", "right"]


class CameraSettings(Section):
    driver: Literal["picamera2", "v4l2", "gstreamer", "replay"]
    name: str = Field(default="camera", pattern=r"^\w[\w -]{0,39}$")
    number: int = Field(default=0, ge=0)  # picamera2's camera number, or the Jetson's sensor-id
    path: Path | None = None  # v4l2: the device; replay: the video or folder
    source: str | None = None  # gstreamer: elements that replace the Jetson CSI source
    fourcc: str = Field(default="YUYV", min_length=3, max_length=4)  # v4l2
    bits: int = Field(default=8, ge=8, le=16)  # v4l2: how many bits of a 16-bit pixel the sensor fills
    width_px: int = Field(default=1456, ge=128, le=8000, multiple_of=2)
    height_px: int = Field(default=1088, ge=128, le=8000, multiple_of=2)
    colour: bool = False
    frames_per_s: float = Field(default=15.0, ge=1, le=240)
    exposure_us: int = Field(default=1000, ge=1)
    gain: float = Field(default=1.0, ge=0)
    colour_gains: tuple[float, float] = (2.0, 2.0)  # picamera2: red and blue
    lens_position: float | None = Field(default=None, ge=0)  # of a motor-driven lens
    mm_per_px: float = Field(gt=0, le=5)
    cloth_moves: Direction = "up"  # in the picture, while the loom runs forward
    across_mm: float = 0.0  # from the left selvedge to the left edge of the view
    downstream_mm: float = 0.0  # from the first camera's centre to this one's

    @property
    def warp_axis(self) -> Literal["x", "y"]:
        return "y" if self.cloth_moves in ("up", "down") else "x"

    @property
    def view_length_mm(self) -> float:
        return self.mm_per_px * (self.height_px if self.warp_axis == "y" else self.width_px)

    @property
    def view_width_mm(self) -> float:
        return self.mm_per_px * (self.width_px if self.warp_axis == "y" else self.height_px)

    @model_validator(mode="after")
    def _check(self) -> "CameraSettings":
        if self.driver in ("v4l2", "replay") and self.path is None:
            raise ValueError(f"driver {self.driver} needs a path")
        if self.driver in ("picamera2", "gstreamer") and self.gain < 1:
            raise ValueError(f"gain is {self.gain:g}, but a locked gain starts at 1")
        if self.driver == "gstreamer" and self.width_px % 4:
            raise ValueError("GStreamer pads rows, so make width_px a multiple of 4")
        if self.exposure_us > 1e6 / self.frames_per_s:
            raise ValueError(f"exposure_us is longer than a frame: lower it to {int(1e6 / self.frames_per_s)} or less")
        return self
