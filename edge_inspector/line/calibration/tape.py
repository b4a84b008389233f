"""Test marks: a strip of tape on the cloth passes the cameras, and the marker fires where the config expects it."""

from typing import NamedTuple

import numpy as np

from edge_inspector.errors import InputError
from edge_inspector.hardware.switches import Output
from edge_inspector.imaging.orientation import upright
from edge_inspector.line.camera import Sensors
from edge_inspector.settings.wiring import MarkerSettings

_CONTRAST = 0.25  # beyond the darkest and lightest rows of the cloth itself
_NARROWEST_MM = 4.0
_PATIENCE_S = 600.0
_DISTINCT_SPEEDS_MM_PER_S = 40.0


class Pass(NamedTuple):
    places_mm: list[float]  # where each camera saw the tape, by the config's offsets
    fired_after_mm: float  # travel from the tape's passing the first camera to the signal
    speed_mm_per_s: float


def watch_tape(sensors: Sensors, marker: MarkerSettings | None, output: Output | None) -> Pass:
    names = [capture.settings.name for capture in sensors.captures]
    cloth_levels: dict[str, tuple[float, float]] = {}
    places_mm: dict[str, float] = {}
    before: dict[str, tuple[float, np.ndarray]] = {}  # where each camera's last frame began, and its tape
    for capture in sensors.captures:
        capture.frames.clear()
    for shot in sensors.watch(_PATIENCE_S):
        if shot and (name := shot.camera.name) not in places_mm:
            rows = upright(shot.image, shot.camera.cloth_moves)[:, ::4].reshape(
                round(shot.length_mm / shot.camera.mm_per_px), -1
            )
            levels = rows.mean(axis=1)
            dark, light = cloth_levels.setdefault(name, (levels.min(), levels.max()))
            is_tape = (levels < dark * (1 - _CONTRAST)) | (levels > min(light * (1 + _CONTRAST), 250))
            start_mm, mm_per_px = shot.view.start_mm, shot.camera.mm_per_px
            (last_mm, was_tape), before[name] = before.get(name, (start_mm, is_tape)), (start_mm, is_tape)
            if 0 < (gone := round((start_mm - last_mm) / mm_per_px)) < len(was_tape):  # it may lie across the join
                start_mm, is_tape = last_mm, np.concatenate([was_tape[:gone], is_tape])
            if (row := _middle_row(is_tape, mm_per_px)) is not None:
                places_mm[name] = start_mm + row * mm_per_px
        if len(places_mm) < len(names):
            continue
        if sensors.travel.trouble:
            raise InputError(sensors.travel.trouble)
        travel_mm, speed = sensors.travel.at(sensors.clock.now()) - places_mm[names[0]], sensors.travel.speed_mm_per_s()
        if marker and output:
            if travel_mm + speed * marker.lead_s < marker.distance_mm:
                continue
            output.set(True, marker.on_s)
            sensors.clock.sleep(marker.on_s + abs(marker.delay_s))
        return Pass([places_mm[name] for name in names], travel_mm, speed)
    raise InputError(sensors.trouble() or "no tape was seen: use one that is much darker or lighter than the cloth")


def solve_marker(passes: list[Pass], ink_behind_mm: list[float], marker: MarkerSettings) -> tuple[float, float]:
    """The distance and the delay: ink behind the tape = travel at the signal + speed * lead - distance.

    One speed cannot tell them apart, and at that speed it does not matter, so the delay then stays as it is.
    """
    speeds = np.array([one.speed_mm_per_s for one in passes])
    rest_mm = np.array(ink_behind_mm) - [one.fired_after_mm for one in passes]
    lead_s = np.polyfit(speeds, rest_mm, 1)[0] if np.ptp(speeds) >= _DISTINCT_SPEEDS_MM_PER_S else marker.lead_s
    return float(np.mean(speeds * lead_s - rest_mm)), float(lead_s - marker.on_s / 2)


def _middle_row(is_tape: np.ndarray, mm_per_px: float) -> float | None:
    """Once all of the tape has been seen."""
    rows = np.flatnonzero(is_tape)
    if len(rows) * mm_per_px < _NARROWEST_MM or is_tape[:2].any() or is_tape[-2:].any():
        return None
    return float(rows.mean()) + 0.5
