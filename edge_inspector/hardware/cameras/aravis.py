"""GigE Vision and USB3 Vision cameras, through Aravis. A GigE camera is opened by its address, never searched for."""

import importlib
import math
import re
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, Protocol

import cv2
import numpy as np

from edge_inspector.errors import InputError
from edge_inspector.hardware.cameras import READ_TIMEOUT_S, CameraError
from edge_inspector.hardware.clock import Clock
from edge_inspector.imaging.video import with_channels
from edge_inspector.settings.camera import PIXEL_FORMATS, CameraSettings

_CONTROL_PORT = 3956
_BUFFERED_S = 0.5
_AUTOMATIC = ("ExposureAuto", "GainAuto", "BalanceWhiteAuto", "BlackLevelAuto")
# OpenCV names a Bayer pattern by its second row, and GenICam by its first.
_BAYER = {
    "BayerRG": cv2.COLOR_BayerBG2BGR,
    "BayerGR": cv2.COLOR_BayerGB2BGR,
    "BayerGB": cv2.COLOR_BayerGR2BGR,
    "BayerBG": cv2.COLOR_BayerRG2BGR,
}


class Block(NamedTuple):
    """An area camera's frame, or some lines of a line scan."""

    image: np.ndarray
    end_s: float  # when its last exposure ended
    line_s: float  # from one line to the next; 0 unless a line scan runs free
    follows: bool  # whether nothing was lost since the block before


class Stream(Protocol):
    def open(self) -> None: ...

    def read(self, timeout_s: float) -> Block | None:
        """None if the camera answers but has sent nothing."""

    def close(self) -> None: ...


def import_aravis() -> Any:
    try:
        importlib.import_module("gi").require_version("Aravis", "0.8")
        return importlib.import_module("gi.repository.Aravis")
    except (ImportError, ValueError) as error:
        raise InputError(f"driver genicam needs Aravis ({error}): apt install python3-gi gir1.2-aravis-0.8") from None


class AravisStream:
    def __init__(self, settings: CameraSettings, clock: Clock) -> None:
        self._aravis = import_aravis()
        self._glib_error = importlib.import_module("gi.repository.GLib").Error
        self._settings, self._clock = settings, clock
        self._rows = settings.line_scan.block_lines if settings.line_scan else settings.height_px
        self._camera: Any = None
        self._stream: Any = None

    def open(self) -> None:
        settings = self._settings
        with self._trying(f"{settings.address or settings.usb_id} does not answer"):
            camera = self._camera = self._aravis.Camera.new_with_device(self._connect())
        if settings.address and not camera.get_device().is_controller():
            raise CameraError(f"another program is using the camera at {settings.address}")
        with self._trying("it refuses its settings"):
            camera.stop_acquisition()  # a killed process leaves it running
            self._set_picture()
            self._set_timing()
            self._check_settings()
        with self._trying("its stream does not start"):
            stream = self._stream = camera.create_stream(None, None)
            if settings.address:
                stream.set_property("socket-buffer", self._aravis.GvStreamSocketBuffer.FIXED)
                stream.set_property("socket-buffer-size", 2**24)
            scan = settings.line_scan
            blocks_per_s = (scan.lines_per_s or 8000) / self._rows if scan else settings.frames_per_s
            for _ in range(4 + math.ceil(_BUFFERED_S * blocks_per_s)):
                stream.push_buffer(self._aravis.Buffer.new_allocate(camera.get_payload()))
            camera.start_acquisition()
        self._stamps, self._last_id = CameraClock(), -1
        self._failing_since_s: float | None = None

    def read(self, timeout_s: float) -> Block | None:
        while buffer := self._stream.timeout_pop_buffer(round(timeout_s * 1e6)):
            arrived_s = self._clock.now()
            try:
                if (status := buffer.get_status()) == self._aravis.BufferStatus.SUCCESS:
                    self._failing_since_s = None
                    return self._block(buffer, arrived_s)
            finally:
                self._stream.push_buffer(buffer)
            self._failing_since_s = self._failing_since_s or arrived_s
            if arrived_s - self._failing_since_s > READ_TIMEOUT_S:
                raise CameraError(f"every frame is damaged ({status.value_nick}); check the cable and the packet size")
        with self._trying("it has stopped answering"):
            self._ask()
        return None

    def close(self) -> None:
        camera, self._camera = self._camera, None
        if camera is not None:
            with suppress(self._glib_error):
                camera.stop_acquisition()
        self._stream = None  # Aravis ends its threads and gives the camera up with the last reference

    def _ask(self) -> None:
        """Aravis keeps no copy of a register, so this reaches the camera. One that has restarted has lost its size."""
        if self._camera.get_region()[2:] != (self._settings.width_px, self._rows):
            raise CameraError("it has restarted, and lost its settings")

    def _connect(self) -> Any:
        aravis, settings = self._aravis, self._settings
        if settings.usb_id:
            if device := aravis.UvInterface.get_instance().open_device(settings.usb_id):
                return device
            raise CameraError(f"there is no USB3 Vision camera {settings.usb_id}; see arv-tool-0.8")
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as route:  # it only asks the kernel, and sends nothing
            try:
                route.connect((str(settings.address), _CONTROL_PORT))
            except OSError as error:
                raise CameraError(f"{settings.address} cannot be reached: {error.strerror}") from None
            ends = route.getsockname()[0], str(settings.address)
        device = aravis.GvDevice.new(
            *map(importlib.import_module("gi.repository.Gio").InetAddress.new_from_string, ends)
        )
        device.set_stream_options(aravis.GvStreamOption.PACKET_SOCKET_DISABLED)  # the service may not use raw sockets
        return device

    def _set_picture(self) -> None:
        camera, settings = self._camera, self._settings
        if settings.pixel_format not in (formats := camera.dup_available_pixel_formats_as_strings()):
            raise CameraError(f"it has no pixel_format {settings.pixel_format}, only {', '.join(formats)}")
        camera.set_pixel_format_from_string(settings.pixel_format)
        camera.set_region(0, 0, settings.width_px, self._rows)
        # The middle of the sensor, in steps that keep a Bayer pattern in phase.
        for axis, size, whole in zip("XY", (settings.width_px, self._rows), camera.get_sensor_size(), strict=True):
            if whole > size and camera.is_feature_available(f"Offset{axis}"):
                step = 2 * camera.get_integer_increment(f"Offset{axis}")
                camera.set_integer(f"Offset{axis}", (whole - size) // 2 // step * step)
        for name in filter(camera.is_feature_available, _AUTOMATIC):
            camera.set_string(name, "Off")
        camera.set_gain(settings.gain)
        with suppress(self._glib_error):  # the rate and the exposure limit each other, so it is set again later
            camera.set_exposure_time(settings.exposure_us)

    def _set_timing(self) -> None:
        camera, settings, scan = self._camera, self._settings, self._settings.line_scan
        camera.set_acquisition_mode(self._aravis.AcquisitionMode.CONTINUOUS)
        camera.clear_triggers()
        self._line_s = 0.0
        if scan is None:
            camera.set_trigger(settings.trigger) if settings.trigger else camera.set_frame_rate(settings.frames_per_s)
        elif scan.lines_per_s:
            camera.set_float(self._line_rate(), scan.lines_per_s)
        else:
            for name, value in (("Selector", "LineStart"), ("Mode", "On"), ("Source", settings.trigger)):
                camera.set_string(f"Trigger{name}", value)
        camera.set_exposure_time(settings.exposure_us)
        for feature in settings.features:
            name, value = (part.strip() for part in feature.split("=", 1))
            if (node := camera.get_device().get_feature(name)) is None:
                raise CameraError(f"it has no feature {name}; see arv-tool-0.8 features")
            with self._trying(f"it refuses {feature}"):
                node.set_value_from_string(value)

    def _check_settings(self) -> None:
        """Cameras round and clamp without a word."""
        camera, settings, scan = self._camera, self._settings, self._settings.line_scan
        if (size := camera.get_region()[2:]) != (settings.width_px, self._rows):
            raise CameraError(f"it gives {size[0]} x {size[1]} pixels, not {settings.width_px} x {self._rows}")
        held: dict[str, tuple[float, float]] = {"exposure_us": (camera.get_exposure_time(), settings.exposure_us)}
        if scan and scan.lines_per_s:
            held["line_scan.lines_per_s"] = camera.get_float(self._line_rate()), scan.lines_per_s
            self._line_s = 1 / held["line_scan.lines_per_s"][0]
        elif not settings.trigger:
            held["frames_per_s"] = camera.get_frame_rate(), settings.frames_per_s
        if not math.isclose(camera.get_gain(), settings.gain, rel_tol=0.05, abs_tol=0.2):
            held["gain"] = camera.get_gain(), settings.gain
        for key, (given, asked) in held.items():
            if not math.isclose(given, asked, rel_tol=0.05):
                raise CameraError(f"it holds {key} at {given:g}: set it to that")

    def _line_rate(self) -> str:
        for name in filter(self._camera.is_feature_available, ("AcquisitionLineRate", "AcquisitionLineRateAbs")):
            return name
        raise CameraError("it has no AcquisitionLineRate, so it is not a line-scan camera")

    def _block(self, buffer: Any, arrived_s: float) -> Block:
        settings, number = self._settings, buffer.get_frame_id()
        image = decode(buffer.get_data(), settings.pixel_format, self._rows, settings.width_px)
        follows = number == self._last_id + 1 or (self._last_id, number) == (0xFFFF, 1)  # GigE Vision skips 0
        self._last_id = number
        if not settings.line_scan:  # a frame is long on the wire, and its first packet comes as its exposure ends
            on_wire_s = time.time() - buffer.get_system_timestamp() / 1e9
            arrived_s -= on_wire_s if 0 < on_wire_s < 1 else 0
        elif settings.trigger:  # its stamp is that of its first line, and the loom may have stood since
            return Block(with_channels(image, settings.colour), arrived_s, 0.0, follows)
        end_s = self._stamps.local_s(buffer.get_timestamp() / 1e9, arrived_s)
        return Block(with_channels(image, settings.colour), end_s, self._line_s, follows)

    @contextmanager
    def _trying(self, trouble: str) -> Iterator[None]:
        try:
            yield
        except self._glib_error as error:
            raise CameraError(f"{trouble}: {error.message}") from None


class CameraClock:
    """Puts a camera's own timestamps on the line's clock, by the blocks that came quickest.

    The offset moves gently, since a step in it would shift one block of lines against the next.
    """

    _MOST_DRIFT, _FASTEST_CORRECTION, _LEAP_S = 2e-4, 5e-3, 0.02

    def __init__(self) -> None:
        self._stamp_s = math.inf
        self._offset_s = 0.0

    def local_s(self, stamp_s: float, arrived_s: float) -> float:
        since_s, late_s = stamp_s - self._stamp_s, arrived_s - stamp_s - self._offset_s
        if since_s <= 0 or not -self._LEAP_S < late_s < READ_TIMEOUT_S:
            self._offset_s += late_s
        else:
            self._offset_s += min(max(late_s, -self._FASTEST_CORRECTION * since_s), self._MOST_DRIFT * since_s)
        self._stamp_s = stamp_s
        return stamp_s + self._offset_s


def decode(data: bytes, pixel_format: str, rows: int, columns: int) -> np.ndarray:
    """To 8-bit grey or BGR."""
    if len(data) != rows * columns * PIXEL_FORMATS[pixel_format]:
        raise CameraError(f"it sends {len(data)} bytes for {columns} x {rows} pixels; switch off chunks and padding")
    raw = np.frombuffer(data, np.uint8).reshape(rows, -1)
    layout, depth = re.split(r"(?=\d)", pixel_format, maxsplit=1)
    image: np.ndarray
    if layout in ("RGB", "BGR"):
        image = raw.reshape(rows, columns, 3)
        return cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if layout == "RGB" else image
    if depth.startswith("12") and depth != "12":  # two pixels in three bytes
        image = np.empty((rows, columns), np.uint8)
        image[:, ::2] = raw[:, ::3] if depth == "12Packed" else raw[:, ::3] >> 4 | raw[:, 1::3] << 4
        image[:, 1::2] = raw[:, 2::3]
    else:
        image = raw if depth == "8" else (raw.view("<u2") >> int(depth) - 8).astype(np.uint8)
    return image if layout == "Mono" else cv2.cvtColor(image, _BAYER[layout])
