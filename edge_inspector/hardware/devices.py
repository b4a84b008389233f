"""The devices that a config names, opened together and closed together."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from edge_inspector.hardware.cameras import Camera
from edge_inspector.hardware.cameras.aravis import AravisStream, Stream
from edge_inspector.hardware.cameras.genicam import GenicamCamera
from edge_inspector.hardware.cameras.gstreamer import GStreamerCamera
from edge_inspector.hardware.cameras.line_scan import LineScanCamera
from edge_inspector.hardware.cameras.pi import PiCamera, import_picamera2
from edge_inspector.hardware.cameras.replay import ReplayCamera
from edge_inspector.hardware.cameras.scan_pixels import PixelCorrection
from edge_inspector.hardware.cameras.v4l2 import V4l2Camera
from edge_inspector.hardware.clock import Clock
from edge_inspector.hardware.encoder_trail import EncoderTrail
from edge_inspector.hardware.kernel_encoder import KeptCount, KernelEncoder, import_input_device
from edge_inspector.hardware.pins import Pins, ReadCounts
from edge_inspector.hardware.pins.chips import find_chip
from edge_inspector.hardware.pins.gpiod_pins import GpiodPins
from edge_inspector.hardware.pins.gpiozero_pins import GpiozeroPins, lgpio_factory, mock_factory
from edge_inspector.hardware.switches import Input, Output
from edge_inspector.settings.camera import CameraSettings
from edge_inspector.settings.schema import Settings
from edge_inspector.settings.wiring import GpioSettings, wired


class Board:
    """The lowest layer: the clock and the drivers' libraries. The simulation's rig overrides these, and only these."""

    def __init__(self, clock: Clock | None = None) -> None:
        self.clock = clock or Clock()

    def picamera2(self) -> Any:
        return import_picamera2()

    def input_device(self) -> Any:
        return import_input_device()

    def stream(self, camera: CameraSettings) -> Stream:
        return AravisStream(camera, self.clock)

    def pixel_correction(self, camera: CameraSettings) -> PixelCorrection:
        assert camera.line_scan is not None
        return PixelCorrection.load(camera.line_scan.pixels_file, (camera.width_px, *[3] * camera.colour))

    def pins(self, gpio: GpioSettings) -> Pins:
        if gpio.driver == "mock":
            return GpiozeroPins(mock_factory())
        chip = find_chip(gpio.chip)
        return GpiodPins(chip) if gpio.driver == "gpiod" else GpiozeroPins(lgpio_factory(chip))


@dataclass(frozen=True)
class Devices:
    clock: Clock
    cameras: tuple[Camera, ...]
    read_counts: ReadCounts | None
    outputs: dict[str, Output]
    inputs: dict[str, Input]
    kept_count: Callable[[], KeptCount] | None = None


@contextmanager
def open_devices(settings: Settings, board: Board, outputs: tuple[str, ...] = ()) -> Iterator[Devices]:
    """Only the named outputs are touched. They are at their safe levels on the way in and on the way out."""
    clock, travel = board.clock, settings.travel
    output_wires = {name: wire for name, wire in wired(settings.outputs).items() if name in outputs}
    input_wires = wired(settings.inputs)
    with ExitStack() as stack:
        switches, inputs, read_counts, kept_count = {}, {}, None, None
        if output_wires or input_wires or travel.source == "encoder":
            pins = board.pins(settings.gpio)
            stack.callback(pins.close)
            for name, wire in output_wires.items():
                switches[name] = Output(name, wire, pins, clock)
                stack.callback(switches[name].close)
            inputs = {name: Input(wire, pins) for name, wire in input_wires.items()}
            if travel.source == "encoder":
                assert travel.pin_a is not None and travel.pin_b is not None
                read_counts = pins.encoder(travel.pin_a, travel.pin_b)
        if travel.source == "kernel_encoder":
            encoder = KernelEncoder(str(travel.device), board.input_device())
            stack.callback(encoder.close)
            read_counts, kept_count = encoder.read_counts, encoder.kept_count
        trail = None
        if read_counts and any(camera.works_by_travel for camera in settings.cameras):
            trail = EncoderTrail(read_counts, travel.mm_per_count or 0.0, clock)
            stack.callback(trail.close)
            read_counts = trail.read_counts
        cameras = tuple(_camera(camera, settings, board, trail) for camera in settings.cameras)
        yield Devices(clock, cameras, read_counts, switches, inputs, kept_count)


def _camera(camera: CameraSettings, settings: Settings, board: Board, trail: EncoderTrail | None) -> Camera:
    if camera.driver == "picamera2":
        highest_number = max(one.number for one in settings.cameras if one.driver == "picamera2")
        return PiCamera(camera, board.picamera2(), highest_number)
    if camera.driver == "v4l2":
        return V4l2Camera(camera, board.clock)
    if camera.driver == "gstreamer":
        return GStreamerCamera(camera, board.clock)
    if camera.line_scan and trail:
        load_correction = partial(board.pixel_correction, camera)
        return LineScanCamera(camera, settings, board.stream(camera), load_correction, trail, board.clock)
    if camera.driver == "genicam":
        return GenicamCamera(camera, board.stream(camera), trail)
    return ReplayCamera(camera, board.clock)
