"""One entry of the `cameras` list: how it takes pictures, and where it looks."""

import re
from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator, model_validator

from edge_inspector.settings.section import Section

Direction = Literal["up", "down", "left", "right"]

_DEPTHS = {"8": 1.0, "10": 2.0, "12": 2.0, "16": 2.0, "12p": 1.5, "12Packed": 1.5}
# GenICam's pixel formats, with the bytes that a pixel takes.
PIXEL_FORMATS = {
    layout + depth: size
    for layout in ("Mono", "BayerRG", "BayerGR", "BayerGB", "BayerBG")
    for depth, size in _DEPTHS.items()
} | {"RGB8": 3.0, "BGR8": 3.0}
WIDEST_AREA_PX, WIDEST_LINE_PX = 8000, 16_384
_DRIVERS_BY_KEY = {
    "number": ("picamera2", "gstreamer"),
    "path": ("v4l2", "replay"),
    "source": ("gstreamer",),
    "colour_gains": ("picamera2",),
    "lens_position": ("picamera2", "v4l2"),
    **dict.fromkeys(("fourcc", "bits", "fixed_exposure"), ("v4l2",)),
    **dict.fromkeys(
        ("address", "usb_id", "link_gbps", "pixel_format", "trigger", "features", "line_scan"), ("genicam",)
    ),
}


class LineScanSettings(Section):
    lines_per_s: float | None = Field(default=None, ge=100, le=200_000)  # running free
    lines_per_count: float | None = Field(default=None, gt=0, le=256)  # triggered by the encoder
    block_lines: int = Field(default=64, ge=8, le=1024)  # how many the camera sends at a time
    pixels_file: Path  # what `calibrate-scan` measured


class CameraSettings(Section):
    driver: Literal["picamera2", "v4l2", "gstreamer", "genicam", "replay"]
    name: str = Field(default="camera", pattern=r"^\w[\w -]{0,39}$")
    number: int = Field(default=0, ge=0)  # picamera2's camera number, or the Jetson's sensor-id
    path: Path | None = None  # the device, or the video or folder to replay
    source: str | None = None  # elements that replace the Jetson CSI source
    fourcc: str = Field(default="YUYV", min_length=3, max_length=4)
    bits: int = Field(default=8, ge=8, le=16)  # how many bits of a 16-bit pixel the sensor fills
    fixed_exposure: bool = False  # the device has no exposure control, and exposure_us only says what it is
    address: IPv4Address | None = None  # GigE Vision
    usb_id: str | None = None  # USB3 Vision
    link_gbps: float = Field(default=1.0, ge=0.1, le=25)  # of a GigE Vision camera's cable
    pixel_format: str = "Mono8"
    trigger: str | None = Field(default=None, pattern=r"^\w+$")  # the TriggerSource; None runs free
    features: tuple[Annotated[str, Field(pattern=r"^\w+ *= *\S.*$")], ...] = ()  # Name=Value, set in this order
    line_scan: LineScanSettings | None = None
    width_px: int = Field(default=1456, ge=128, le=WIDEST_LINE_PX, multiple_of=2)
    height_px: int = Field(default=1088, ge=128, le=WIDEST_AREA_PX, multiple_of=2)  # of a line scan, the lines a frame
    colour: bool = False
    frames_per_s: float = Field(default=15.0, ge=1, le=240)  # with a trigger, the most that will come
    exposure_us: int = Field(default=1000, ge=1)
    gain: float = Field(default=1.0, ge=0)
    colour_gains: tuple[float, float] = (2.0, 2.0)  # red and blue
    lens_position: float | None = Field(default=None, ge=0)  # of a motor-driven lens
    mm_per_px: float = Field(gt=0, le=5)
    cloth_moves: Direction = "up"  # in the picture, while the loom runs forward
    across_mm: float = 0.0  # from the left selvedge to the left edge of the view
    downstream_mm: float = 0.0  # from the first camera's centre to this one's

    @property
    def warp_axis(self) -> Literal["x", "y"]:
        return "y" if self.cloth_moves in ("up", "down") else "x"

    @property
    def works_by_travel(self) -> bool:
        """Whether it gives frames only as the cloth moves forward."""
        return bool(self.line_scan or self.trigger)

    @property
    def view_length_mm(self) -> float:
        return self.mm_per_px * (self.height_px if self.warp_axis == "y" else self.width_px)

    @property
    def view_width_mm(self) -> float:
        return self.mm_per_px * (self.width_px if self.warp_axis == "y" else self.height_px)

    @property
    def view_ends_mm(self) -> float:
        """How far downstream of the first camera's centre. A line scan's frames end at its line."""
        return self.downstream_mm + self.view_length_mm / (1 if self.line_scan else 2)

    @model_validator(mode="before")
    @classmethod
    def _shorten_a_line_scans_frames(cls, keys: Any) -> Any:
        return {"height_px": 512} | keys if isinstance(keys, dict) and keys.get("line_scan") else keys

    @field_validator(*_DRIVERS_BY_KEY, mode="before")
    @classmethod
    def _refuse_another_drivers_key(cls, value: Any, info: ValidationInfo) -> Any:
        drivers, driver = _DRIVERS_BY_KEY[str(info.field_name)], info.data.get("driver")
        if driver and driver not in drivers:
            raise ValueError(f"only driver {' or '.join(drivers)} takes this key, and {driver} does not; remove it")
        return value

    @field_validator("pixel_format")
    @classmethod
    def _spell_pixel_format(cls, name: str) -> str:
        for known in PIXEL_FORMATS:
            if known.lower() == re.sub(r"\s", "", name).lower():
                return known
        raise ValueError(f"give RGB8, BGR8, or Mono or BayerRG, GR, GB or BG followed by one of {', '.join(_DEPTHS)}")

    @model_validator(mode="after")
    def _check(self) -> "CameraSettings":
        if self.driver in ("v4l2", "replay") and self.path is None:
            raise ValueError(f"driver {self.driver} needs a path")
        if self.driver in ("picamera2", "gstreamer") and self.gain < 1:
            raise ValueError(f"gain is {self.gain:g}, but a locked gain starts at 1")
        if self.driver == "gstreamer" and self.width_px % 4:
            raise ValueError("GStreamer pads rows, so make width_px a multiple of 4")
        if self.driver == "genicam" and (self.address is None) == (self.usb_id is None):
            raise ValueError("driver genicam needs either an address, for GigE Vision, or a usb_id, for USB3 Vision")
        if self.driver == "genicam" and self.colour and self.pixel_format.startswith("Mono"):
            raise ValueError(f"colour needs a Bayer or RGB pixel_format, not {self.pixel_format}")
        if self.line_scan:
            self._check_line_scan(self.line_scan)
        elif self.width_px > WIDEST_AREA_PX:
            raise ValueError(f"width_px is {WIDEST_AREA_PX} at most, unless the camera is a line scan")
        elif self.exposure_us > 1e6 / self.frames_per_s:
            raise ValueError(f"exposure_us is longer than a frame: lower it to {int(1e6 / self.frames_per_s)} or less")
        return self

    def _check_line_scan(self, scan: LineScanSettings) -> None:
        if (scan.lines_per_s is None, scan.lines_per_count is None) != (bool(self.trigger), not self.trigger):
            raise ValueError("a line scan needs line_scan.lines_per_s, or else a trigger and line_scan.lines_per_count")
        if "frames_per_s" in self.model_fields_set:
            raise ValueError("a line scan's frames come by travel: remove frames_per_s")
        if self.warp_axis != "y":
            raise ValueError("a line scan's cloth_moves is up, or down if its first pixel is on the right")
        if self.pixel_format.startswith("Bayer"):
            raise ValueError("a line scan needs a Mono, RGB8 or BGR8 pixel_format")
        if scan.block_lines > self.height_px / 2:
            raise ValueError(f"line_scan.block_lines is over half of height_px: lower it to {self.height_px // 2}")
        if self.width_px * self.height_px > 2**24:
            raise ValueError(f"these frames would take too much memory: lower height_px to {2**24 // self.width_px}")
