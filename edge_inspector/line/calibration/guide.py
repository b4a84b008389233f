"""The steps of `edge-inspector calibrate`, in order. Each later step runs on the figures of those before."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from edge_inspector.errors import InputError
from edge_inspector.hardware.devices import Board, Devices, open_devices
from edge_inspector.imaging.orientation import upright, upright_point
from edge_inspector.line.calibration.motion import watch_motion
from edge_inspector.line.calibration.tape import solve_marker, watch_tape
from edge_inspector.line.calibration.target import BAR_MM, find_target
from edge_inspector.line.calibration.technician import Technician
from edge_inspector.line.camera import Sensors
from edge_inspector.settings.saving import with_values
from edge_inspector.settings.schema import Settings
from edge_inspector.settings.text import Key

_TRAVEL_PX = 2400
_SLOW_MM_PER_S = 50.0  # below this, a marker's delay moves its marks too little to measure
_SIDES = "Left and right are as seen from the camera, facing the way the cloth travels."


class Guide:
    def __init__(self, settings: Settings, board: Board, technician: Technician) -> None:
        self.figures: dict[Key, Any] = {}
        self._settings, self._board, self._technician = settings, board, technician

    def measure_cameras(self, with_ruler: bool) -> None:
        technician = self._technician
        if any(camera.line_scan for camera in self._settings.cameras):
            raise InputError("for a line scan, run `edge-inspector calibrate-scan`, then this with --marker-only")
        with self._open() as (devices, sensors):
            technician.wait_for("Run good cloth forward, slowly, and keep it running")
            motions = watch_motion(sensors, devices.read_counts, _TRAVEL_PX, patience_s=60)
            if motions is None:
                raise InputError("the cloth was not seen to move: check the lamp and the focus, and run it more slowly")
            if devices.read_counts and abs(motions[0].counts) < 20:
                raise InputError("the cloth moved but the encoder did not count: check its wheel, power and pins")
            technician.wait_for("Stop the cloth")
            technician.tell(_SIDES)
            bar_mm = 0.0 if with_ruler else technician.ask_mm("How long is the bar on the printed target?", BAR_MM)
            if not with_ruler and not 0.5 < bar_mm / BAR_MM < 2:
                raise InputError(f"the bar should be about {BAR_MM} mm long: print the target at its actual size")
            for index, motion in enumerate(motions):
                self._note(("cameras", index, "cloth_moves"), motion.cloth_moves)
                mm_per_px, across_mm = (
                    self._read_ruler(sensors, index) if with_ruler else self._read_target(sensors, index, bar_mm)
                )
                self._note(("cameras", index, "mm_per_px"), _rounded(mm_per_px))
                self._note(("cameras", index, "across_mm"), round(across_mm, 1))
            if devices.read_counts:
                travel_mm = motions[0].travel_px * self._settings.cameras[0].mm_per_px
                self._note(("travel", "mm_per_count"), _rounded(travel_mm / motions[0].counts))
            technician.wait_for(f"Take the {'ruler' if with_ruler else 'target'} away")

    def measure_marker(self) -> None:
        """Also the cameras' offsets along the cloth, since they all see the same tape."""
        settings, technician, marker = self._settings, self._technician, self._settings.outputs.marker
        if marker is None and len(settings.cameras) == 1:
            return
        paces = (
            ["slowly", "at its top speed"]
            if marker and settings.cloth.top_speed_mm_per_s > _SLOW_MM_PER_S
            else ["slowly"]
        )
        passes, ink_behind_mm = [], []
        # The first frame shows how the cloth looks without tape.
        clear_mm = round(max(camera.view_length_mm - camera.downstream_mm for camera in settings.cameras) + 25, -1)
        for pace in paces:
            technician.wait_for(
                "Stop the cloth. Stick dark or white tape, 10 mm wide, straight across it, "
                f"at least {clear_mm:.0f} mm upstream of the cameras"
                + (". Keep clear of the marker: it will fire" if marker else "")
            )
            with self._open("marker") as (devices, sensors):
                if not settings.cameras[0].works_by_travel:
                    self._picture(sensors, 0)
                technician.tell(f"Now run the cloth forward {pace}.")
                passes.append(watch_tape(sensors, marker, devices.outputs.get("marker")))
            if marker:
                question = "Stop the cloth. How far behind the tape's middle is the ink's? Below 0 if the ink is ahead."
                ink_behind_mm.append(technician.ask_mm(question))
        for index, camera in list(enumerate(settings.cameras))[1:]:
            later_mm = passes[0].places_mm[index] - passes[0].places_mm[0]
            self._note(("cameras", index, "downstream_mm"), round(camera.downstream_mm + later_mm, 1))
        if marker:
            distance_mm, delay_s = solve_marker(passes, ink_behind_mm, marker)
            self._note(("outputs", "marker", "distance_mm"), round(distance_mm, 1))
            self._note(("outputs", "marker", "delay_s"), round(delay_s, 3))

    def _read_target(self, sensors: Sensors, index: int, bar_mm: float) -> tuple[float, float]:
        camera, technician = self._settings.cameras[index], self._technician
        for _ in range(3):
            technician.wait_for(f"Lay the target flat under camera {camera.name}, its centre line along the warp")
            picture = self._picture(sensors, index)
            if sight := find_target(picture):
                mm_per_px = sight.mm_per_px * bar_mm / BAR_MM
                centre_px, _ = upright_point(*sight.centre_px, picture.shape, camera.cloth_moves)
                centre_mm = technician.ask_mm("How far is its centre line from the left selvedge?")
                return mm_per_px, centre_mm - centre_px * mm_per_px
            technician.tell("The target cannot be read. Check the focus, and that the paper does not glare.")
        raise InputError(f"camera {camera.name} cannot read the target; try --ruler")

    def _read_ruler(self, sensors: Sensors, index: int) -> tuple[float, float]:
        camera, technician = self._settings.cameras[index], self._technician
        technician.wait_for(f"Lay a ruler across the cloth under camera {camera.name}, its zero at the left selvedge")
        picture = upright(self._picture(sensors, index), camera.cloth_moves)
        technician.show(f"ruler-{camera.name}", np.ascontiguousarray(picture))
        left_mm, right_mm = (
            technician.ask_mm(f"What does it read at the picture's {side} edge?") for side in ("left", "right")
        )
        if right_mm <= left_mm:
            raise InputError(f"the ruler must read more on the right. {_SIDES}")
        return (right_mm - left_mm) / picture.shape[1], left_mm

    def _picture(self, sensors: Sensors, index: int) -> np.ndarray:
        """One that is exposed after this call."""
        name, asked_s = self._settings.cameras[index].name, sensors.clock.now()
        for shot in sensors.watch(15):
            if shot and shot.camera.name == name and shot.time_s > asked_s + 0.2:
                return shot.image
        raise InputError(sensors.camera_trouble() or f"{name}: it gives no frames")

    def _note(self, key: Key, value: Any) -> None:
        self.figures[key] = value
        self._settings = with_values(self._settings, {key: value})
        self._technician.tell(f"  {'.'.join(map(str, key))}: {value}")

    @contextmanager
    def _open(self, *outputs: str) -> Iterator[tuple[Devices, Sensors]]:
        with open_devices(self._settings, self._board, outputs) as devices, Sensors(self._settings, devices) as sensors:
            yield devices, sensors


def _rounded(value: float) -> float:
    return float(f"{value:.5g}")
