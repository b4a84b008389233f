"""From a width, a speed and the smallest defect to rigs that can inspect the whole cloth."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import yaml
from pydantic import ValidationError

from edge_inspector.errors import InputError
from edge_inspector.settings import limits
from edge_inspector.settings.camera import PIXEL_FORMATS
from edge_inspector.settings.schema import DECISION_S, Settings

DEFECT_PX = 4  # across the smallest defect
_COARSEST_MM_PER_PX = 0.5
_MARGIN_MM = 20.0  # beyond each selvedge, and shared by neighbouring views
_LENSES_MM = (6, 8, 12, 16, 25, 35, 50, 60, 80, 100)
_NEAREST_MM = 250.0
_LINKS_GBPS = (1, 2.5, 5, 10)
_WHEEL_MM = 200
_PULSES = (100, 200, 400, 500, 800, 1000, 2000, 2500, 5000)
_SHORTEST_EXPOSURE_US = 20
_PI = "Raspberry Pi 5"
# Where the board has little to spare, frames are tall and overlap by about 100 pixels.
_LEAN_ROWS_PX, _LEAN_OVERLAP, _LEAN_STEP = 1024, 0.1, 0.89
_USUAL_STEP = 0.7  # of an area camera's frame, at top speed


class Sensor(NamedTuple):
    name: str
    width_px: int
    rows_px: int  # that are used; 0 for a line scan
    pixel_um: float
    fastest: float  # frames or lines a second


SENSORS = (
    Sensor("Raspberry Pi global-shutter camera", 1456, 1088, 3.45, 60),
    Sensor("5-megapixel GigE Vision area camera", 2448, 1024, 3.45, 60),
    Sensor("12-megapixel GigE Vision area camera", 4096, 768, 3.45, 60),
    Sensor("4k GigE Vision line-scan camera", 4096, 0, 7.04, 26_000),
    Sensor("8k GigE Vision line-scan camera", 8192, 0, 3.5, 26_000),
    Sensor("16k GigE Vision line-scan camera", 16_384, 0, 3.5, 26_000),
)


class Needs(NamedTuple):
    width_mm: float
    speed_m_per_min: float
    defect_mm: float
    is_patterned: bool = False

    @property
    def mm_per_px(self) -> float:
        return min(self.defect_mm / DEFECT_PX, _COARSEST_MM_PER_PX)

    @property
    def speed_mm_per_s(self) -> float:
        return self.speed_m_per_min * 1000 / 60


@dataclass(frozen=True)
class Plan:
    sensor: Sensor
    board: str
    board_mp_per_s: float  # on this kind of cloth
    config: dict[str, Any]
    settings: Settings

    def describe(self) -> list[str]:
        settings, camera = self.settings, self.settings.cameras[0]
        magnification = self.sensor.pixel_um / 1000 / camera.mm_per_px
        # No nearer than the view is wide, which keeps the edges sharp and lit.
        distances_mm = {lens: lens * (1 + 1 / magnification) for lens in _LENSES_MM}
        least_mm = max(camera.view_width_mm, _NEAREST_MM)
        lens_mm = next((lens for lens, far_mm in distances_mm.items() if far_mm >= least_mm), _LENSES_MM[-1])
        if scan := camera.line_scan:
            picture = f"{camera.width_px} pixels, {scan.lines_per_s:,.0f} lines a second"
        else:
            picture = f"{camera.width_px} x {camera.height_px} pixels, {camera.frames_per_s:g} frames a second"
        rate = limits.data_rate_mb_per_s(settings, camera)
        cable = f"{camera.link_gbps:g} Gb/s Ethernet" if camera.address else "a CSI ribbon"
        load = limits.detector_load_mp_per_s(settings)
        assert settings.travel.mm_per_count and settings.outputs.marker
        return [
            f"{len(settings.cameras)} x {self.sensor.name}, on one {self.board}",
            f"picture    {picture}; each sees {camera.view_width_mm:.0f} mm",
            f"lens       {lens_mm} mm, covering a sensor {camera.width_px * self.sensor.pixel_um / 1000:.1f} mm wide",
            f"distance   about {round(distances_mm[lens_mm], -1):.0f} mm from the cloth",
            f"exposure   {camera.exposure_us} us",
            f"data rate  {rate:.1f} MB/s each on {cable}, {rate * len(settings.cameras):.1f} MB/s in all",
            f"board      needs {load:.1f} MP/s of about {self.board_mp_per_s:.0f} (an estimate)",
            f"encoder    {_WHEEL_MM / settings.travel.mm_per_count:.0f} pulses a turn, on a {_WHEEL_MM} mm wheel",
            f"marker     {settings.outputs.marker.distance_mm:.0f} mm downstream, or more",
        ]

    def config_text(self) -> str:
        heading = f"# {self.describe()[0]}. Set the addresses and pins, then follow docs/rig.md.\n"
        return heading + yaml.safe_dump(self.config, sort_keys=False)


def plan_rigs(needs: Needs) -> list[Plan]:
    """The best of each kind of camera, the first choice first."""
    plans: dict[tuple[bool, bool], Plan] = {}
    for plan in _plans(needs):
        kind = plan.sensor is SENSORS[0], bool(plan.sensor.rows_px)
        if kind not in plans or len(plan.settings.cameras) < len(plans[kind].settings.cameras):
            plans[kind] = plan
    if not plans:
        raise InputError(f"no rig with one board can do that: {', or '.join(_cures(needs))}")
    # A loom shakes its cloth, which an area camera does not mind. Fast cloth is easier to light along one line.
    is_loom = needs.speed_m_per_min <= 3
    return sorted(plans.values(), key=lambda one: (bool(one.sensor.rows_px) != is_loom, one.sensor is not SENSORS[0]))


def _cures(needs: Needs) -> Iterator[str]:
    """Each figure is one for which there is a rig."""
    factors = [1.1**step for step in range(1, 25)]
    speeds = (float(f"{needs.speed_m_per_min / factor:.2g}") for factor in factors)
    if speed := next((one for one in speeds if any(_plans(needs._replace(speed_m_per_min=one)))), None):
        yield f"run at about {speed:g} m/min"
    sizes_mm = (float(f"{needs.defect_mm * factor:.2g}") for factor in factors)
    if size_mm := next((one for one in sizes_mm if any(_plans(needs._replace(defect_mm=one)))), None):
        yield f"look for defects of {size_mm:g} mm and more"
    yield "split the width between boards"


def _plans(needs: Needs) -> Iterator[Plan]:
    """For each sensor, on the smallest board that can serve."""
    for sensor in SENSORS:
        boards = (_PI,) if sensor is SENSORS[0] else limits.BOARDS
        plans = (_plan(sensor, board, needs, is_lean) for board in boards for is_lean in (False, True))
        if plan := next(filter(None, plans), None):
            yield plan


def _plan(sensor: Sensor, board: str, needs: Needs, is_lean: bool) -> Plan | None:
    if not (cameras := _cameras(sensor, needs, is_lean)):
        return None
    speed, coarsest_mm = needs.speed_mm_per_s, 0.5 if sensor.rows_px else 2 * needs.mm_per_px
    mm_per_count = _WHEEL_MM / next((one for one in _PULSES if _WHEEL_MM / one <= coarsest_mm), _PULSES[-1])
    config: dict[str, Any] = {
        "name": "line-1",
        "trial": True,
        "cloth": {"width_mm": needs.width_mm, "top_speed_m_per_min": needs.speed_m_per_min},
        "cameras": cameras,
        "travel": {"source": "encoder", "pin_a": 5, "pin_b": 6, "mm_per_count": mm_per_count},
        **({"detection": {"overlap": _LEAN_OVERLAP}} if is_lean else {}),
        "gpio": {"driver": "gpiozero" if board == _PI else "gpiod"},
        "outputs": {"lamp": {"pin": 17}, "buzzer": {"pin": 27}, "healthy": {"pin": 24}},
        "inputs": {"acknowledge": {"pin": 16}, "new_roll": {"pin": 20}},
        "records": {"folder": "/var/lib/edge-inspector"},
    }
    if board == _PI and (not sensor.rows_px or 4 * speed / mm_per_count > 1000):
        device = "/dev/input/by-path/platform-rotary@5-event"
        config["travel"] = {"source": "kernel_encoder", "device": device, "mm_per_count": mm_per_count}
    try:
        settings = Settings.model_validate(config)
    except ValidationError:
        return None
    mp_per_s = limits.BOARDS[board] * (limits.PATTERNED_SHARE if needs.is_patterned else 1)
    if limits.detector_load_mp_per_s(settings) > mp_per_s / (1 if is_lean else 2) or any(limits.obstacles(settings)):
        return None
    frame_mp = sum(camera.width_px * camera.height_px for camera in settings.cameras) / 1e6
    wait_s = DECISION_S + settings.frames_delay_s() + 3 * frame_mp / mp_per_s + 0.1
    distance_mm = 50 * math.ceil((settings.decided_within_mm() + speed * wait_s) / 50 + 1)
    config["outputs"]["marker"] = {"pin": 22, "distance_mm": distance_mm}
    return Plan(sensor, board, mp_per_s, config, Settings.model_validate(config))


def _cameras(sensor: Sensor, needs: Needs, is_lean: bool) -> list[dict[str, Any]]:
    """None of them, if this sensor cannot serve."""
    width_mm, speed, mm_per_px = needs.width_mm, needs.speed_mm_per_s, needs.mm_per_px
    if sensor.width_px * mm_per_px <= 2 * _MARGIN_MM:
        return []
    count = math.ceil((width_mm + _MARGIN_MM) / (sensor.width_px * mm_per_px - _MARGIN_MM))
    view_mm = (width_mm + _MARGIN_MM) / count + _MARGIN_MM
    width_px = min(max(16 * math.ceil(view_mm / mm_per_px / 16), 128), sensor.width_px)
    rows_px = max(sensor.rows_px, _LEAN_ROWS_PX * is_lean)
    keys: dict[str, Any] = {"width_px": sensor.width_px if sensor is SENSORS[0] else width_px}
    keys |= {"height_px": rows_px} if rows_px else {}
    if sensor.rows_px:
        rate = max(math.ceil(10 * speed / ((_LEAN_STEP if is_lean else _USUAL_STEP) * rows_px * mm_per_px)) / 10, 3)
        keys["frames_per_s"] = rate
    else:
        rate = max(100 * math.ceil(1.1 * speed / mm_per_px / 100), 500)
    pixel_format = "Mono8"
    if needs.is_patterned:
        pixel_format = "BayerRG8" if sensor.rows_px else "RGB8"
        keys |= {"colour": True} | ({} if sensor is SENSORS[0] else {"pixel_format": pixel_format})
    exposure_us = int(min(1000, 1e6 * mm_per_px / speed, 0.9e6 / rate))  # one pixel of blur at most
    mb_per_s = rate * width_px * (rows_px if sensor.rows_px else 1) * PIXEL_FORMATS[pixel_format] / 1e6
    link_gbps = next((link for link in _LINKS_GBPS if mb_per_s <= 0.9 * link * limits.MB_PER_S_PER_GBPS), None)
    if rate > sensor.fastest or exposure_us < _SHORTEST_EXPOSURE_US or link_gbps is None or count > 16:
        return []
    cameras = []
    for index in range(count):
        camera: dict[str, Any] = {"name": f"camera-{index + 1}", "driver": "picamera2", "number": index}
        if sensor is not SENSORS[0]:
            camera = {"name": camera["name"], "driver": "genicam", "address": f"192.168.10.{11 + index}"}
            camera |= {"link_gbps": link_gbps, "gain": 0}
        if not sensor.rows_px:
            camera["line_scan"] = {"lines_per_s": rate, "pixels_file": f"{camera['name']}.pixels"}
        across_mm = round(index * (view_mm - _MARGIN_MM) - _MARGIN_MM, 1)
        cameras.append(camera | keys | {"exposure_us": exposure_us, "mm_per_px": mm_per_px, "across_mm": across_mm})
    return cameras
