"""The whole config, and the checks that span its sections."""

import math

from pydantic import Field, PositiveFloat, model_validator

from edge_inspector.settings.camera import CameraSettings, LineScanSettings
from edge_inspector.settings.console import ConsoleSettings
from edge_inspector.settings.construction import ConstructionSettings
from edge_inspector.settings.grading import GradingSettings
from edge_inspector.settings.inspection import DetectionSettings, RecordsSettings, StopSettings
from edge_inspector.settings.modbus import ModbusSettings
from edge_inspector.settings.plant import PlantSettings
from edge_inspector.settings.section import Section
from edge_inspector.settings.shifts import ShiftSettings
from edge_inspector.settings.simulation import SimulationSettings
from edge_inspector.settings.wiring import GpioSettings, InputsSettings, OutputsSettings, TravelSettings, wired

DECISION_S = 0.3  # allowed for inspecting a frame twice when the marker's distance is checked
_PI_PINS = range(28)


class ClothSettings(Section):
    width_mm: float = Field(gt=0, le=10_000)
    top_speed_m_per_min: float = Field(gt=0, le=300)

    @property
    def top_speed_mm_per_s(self) -> float:
        return self.top_speed_m_per_min * 1000 / 60


class Settings(Section):
    name: str = Field(default="loom", min_length=1, max_length=100)
    trial: bool = False
    cloth: ClothSettings
    cameras: tuple[CameraSettings, ...] = Field(min_length=1, max_length=16)
    travel: TravelSettings
    detection: DetectionSettings = DetectionSettings()
    gpio: GpioSettings = GpioSettings()
    outputs: OutputsSettings = OutputsSettings()
    inputs: InputsSettings = InputsSettings()
    stop: StopSettings = StopSettings()
    repeat_lengths_mm: dict[str, PositiveFloat] = Field(default_factory=dict)  # of rollers and patterns, by name
    records: RecordsSettings = RecordsSettings()
    console: ConsoleSettings = ConsoleSettings()
    plant: PlantSettings = PlantSettings()
    modbus: ModbusSettings | None = None
    grading: GradingSettings = GradingSettings()
    shifts: ShiftSettings = ShiftSettings()
    construction: ConstructionSettings = ConstructionSettings()
    simulation: SimulationSettings = SimulationSettings()

    def pins(self) -> dict[str, int | str]:
        """Every pin in use, by its key."""
        pins = {f"outputs.{name}.pin": wire.pin for name, wire in wired(self.outputs).items()}
        pins |= {f"inputs.{name}.pin": wire.pin for name, wire in wired(self.inputs).items()}
        if self.travel.source == "encoder":
            pins |= {f"travel.{key}": getattr(self.travel, key) for key in ("pin_a", "pin_b")}
        return pins

    def frame_step_mm(self, camera: CameraSettings) -> float:
        """The most that the cloth may move between two frames. Travel by image needs most of a frame shared."""
        share = 1 - self.detection.overlap
        return camera.view_length_mm * (min(share, 0.4) if self.travel.source == "image" else share)

    def decided_within_mm(self) -> float:
        """How far downstream of the first camera's centre the last view ends."""
        return max(camera.view_ends_mm for camera in self.cameras)

    def frames_delay_s(self) -> float:
        """The time for the frame that finds a defect and the one that confirms it."""
        return 2 / min(self.frames_per_s(camera) for camera in self.cameras)

    def frames_per_s(self, camera: CameraSettings) -> float:
        """At top speed. A line scan gives two a second at least, however slowly the cloth moves."""
        if camera.line_scan is None:
            return camera.frames_per_s
        return max(self.cloth.top_speed_mm_per_s / (self.scan_step_px(camera) * camera.mm_per_px), 2.0)

    def fastest_mm_per_s(self, camera: CameraSettings) -> float:
        """The speed beyond which this camera misses cloth."""
        if scan := camera.line_scan:
            return (
                scan.lines_per_s * camera.mm_per_px
                if scan.lines_per_s
                else self.line_pitch_mm(camera) * 1e6 / camera.exposure_us
            )
        return camera.frames_per_s * self.frame_step_mm(camera)

    def scan_step_px(self, camera: CameraSettings) -> int:
        """Between a line scan's frames."""
        return int((1 - self.detection.overlap) * camera.height_px)

    def inspections_per_s(self, camera: CameraSettings, speed_mm_per_s: float) -> float:
        """Of an area camera's frames, the last that still overlaps enough is inspected."""
        needed = speed_mm_per_s / ((1 - self.detection.overlap) * camera.view_length_mm)
        if camera.line_scan:
            return needed
        given = camera.frames_per_s * (speed_mm_per_s / self.cloth.top_speed_mm_per_s if camera.trigger else 1)
        return given / math.floor(given / needed) if given > needed else needed

    def line_pitch_mm(self, camera: CameraSettings) -> float:
        """Between the lines of a triggered line scan."""
        assert camera.line_scan and camera.line_scan.lines_per_count
        return abs(self.travel.mm_per_count or 0.0) / camera.line_scan.lines_per_count

    @model_validator(mode="after")
    def _check_pins(self) -> "Settings":
        keys: dict[int | str, str] = {}
        for key, pin in self.pins().items():
            if keys.setdefault(pin, key) != key:
                raise ValueError(f"{key}: pin {pin} is also {keys[pin]}; give each its own pin")
            if self.gpio.driver != "gpiod" and pin not in _PI_PINS:
                raise ValueError(f"{key}: {pin} is not on a Pi's header; give a GPIO number from 0 to 27")
        return self

    @model_validator(mode="after")
    def _check_cameras(self) -> "Settings":
        names = [camera.name for camera in self.cameras]
        replays = any(camera.driver == "replay" for camera in self.cameras)
        if replays and (len(names) > 1 or self.travel.has_encoder):
            raise ValueError("cameras: a replay runs alone, with travel.source image (video) or frames (stills)")
        if self.travel.source == "frames" and not replays:
            raise ValueError("travel.source: frames is for a replay of stills; use encoder, kernel_encoder or image")
        for index, camera in enumerate(self.cameras):
            key = f"cameras.{index}"
            if camera.name in names[:index]:
                raise ValueError(f"{key}.name: {camera.name} is taken; give each camera its own name")
            if any(_device(other) == _device(camera) for other in self.cameras[:index]):
                which = next((key for key in ("path", "address", "usb_id") if getattr(camera, key)), "number")
                raise ValueError(f"{key}.{which}: an earlier camera has it too; give each camera its own")
            if not -camera.view_width_mm < camera.across_mm < self.cloth.width_mm:
                raise ValueError(f"{key}.across_mm: the view lies beside the cloth; correct it or cloth.width_mm")
            if camera.works_by_travel and not self.travel.has_encoder:
                raise ValueError(f"travel.source: camera {camera.name} works by travel, so it needs an encoder")
            if camera.works_by_travel != self.cameras[0].works_by_travel:
                raise ValueError(f"{key}: either every camera is a line scan or triggered, or none is")
            if camera.trigger and self.inputs.loom_running is None:
                raise ValueError(
                    f"{key}.trigger: a triggered camera cannot tell a dead encoder from standing cloth; add "
                    "inputs.loom_running, or let the camera run free"
                )
            if camera.line_scan:
                self._check_line_scan(key, camera, camera.line_scan)
                continue
            least = self.cloth.top_speed_mm_per_s / self.frame_step_mm(camera)
            if camera.frames_per_s < least and not replays:
                raise ValueError(
                    f"{key}.frames_per_s: {camera.frames_per_s:g} leaves gaps at {self.cloth.top_speed_m_per_min:g} "
                    f"m/min; raise it to {math.ceil(10 * least) / 10:g}, or lower cloth.top_speed_m_per_min"
                )
        return self

    def _check_line_scan(self, key: str, camera: CameraSettings, scan: LineScanSettings) -> None:
        speed = self.cloth.top_speed_mm_per_s
        if scan.lines_per_s is None:
            pitch_mm = self.line_pitch_mm(camera)
            if not 0.25 <= pitch_mm / camera.mm_per_px <= 1.25:
                raise ValueError(
                    f"{key}.line_scan.lines_per_count: the lines lie {pitch_mm:.3g} mm apart and a pixel is "
                    f"{camera.mm_per_px:g} mm; try {abs(self.travel.mm_per_count or 0) / camera.mm_per_px:.3g}"
                )
        else:
            if speed > 1.001 * self.fastest_mm_per_s(camera):
                raise ValueError(
                    f"{key}.line_scan.lines_per_s: {scan.lines_per_s:g} leaves gaps at "
                    f"{self.cloth.top_speed_m_per_min:g} m/min; raise it to {math.ceil(speed / camera.mm_per_px)}"
                )
            if scan.block_lines / scan.lines_per_s > 0.25:
                raise ValueError(f"{key}.line_scan.block_lines: lower it to {int(scan.lines_per_s / 4)} or less")
            # gpiozero counts whole cycles, and the other two every edge.
            steps = 1 if self.travel.source == "encoder" and self.gpio.driver != "gpiod" else 4
            if abs(self.travel.mm_per_count or 0) / steps > 0.6 * camera.mm_per_px:
                raise ValueError(
                    f"travel.mm_per_count: this encoder is too coarse to place the lines of camera {camera.name}; "
                    f"fit one with {steps * camera.mm_per_px / 2:.3g} mm a count or less"
                )
        longest_us = 1e6 / (scan.lines_per_s or speed / self.line_pitch_mm(camera))
        if camera.exposure_us > longest_us:
            raise ValueError(f"{key}.exposure_us: it is longer than a line; lower it to {int(longest_us)} or less")

    @model_validator(mode="after")
    def _check_outputs(self) -> "Settings":
        if marker := self.outputs.marker:
            wait_s = DECISION_S + self.frames_delay_s() + abs(marker.lead_s)
            least_mm = self.decided_within_mm() + self.cloth.top_speed_mm_per_s * wait_s
            if marker.distance_mm < least_mm:
                raise ValueError(
                    f"outputs.marker.distance_mm: {marker.distance_mm:g} is too close to the camera for "
                    f"{self.cloth.top_speed_m_per_min:g} m/min; move the marker to {math.ceil(least_mm)} mm or "
                    "more, or lower cloth.top_speed_m_per_min"
                )
        if self.outputs.stop is None and (self.stop.running_length_mm or self.stop.defects or self.stop.on_faults):
            raise ValueError("stop: these rules have no relay to drive; add outputs.stop, or remove them")
        return self


def _device(camera: CameraSettings) -> object:
    return camera.driver, camera.path, camera.address, camera.usb_id, camera.source, camera.number
