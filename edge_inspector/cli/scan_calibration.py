"""The steps of `edge-inspector calibrate-scan`. A line scan has no picture of standing cloth, so it has its own."""

from contextlib import closing
from typing import Any

import numpy as np

from edge_inspector.errors import InputError
from edge_inspector.hardware.cameras import READ_TIMEOUT_S, CameraError
from edge_inspector.hardware.cameras.scan_pixels import PixelCorrection
from edge_inspector.hardware.devices import Board, open_devices
from edge_inspector.imaging.video import with_channels
from edge_inspector.line.calibration.technician import Technician
from edge_inspector.settings.camera import CameraSettings
from edge_inspector.settings.saving import with_values
from edge_inspector.settings.schema import Settings
from edge_inspector.settings.text import Key

_SLIDE_S = 3.0  # long enough to blur the grain of the white


def measure_pixels(camera: CameraSettings, board: Board, technician: Technician) -> PixelCorrection:
    technician.wait_for(f"Clean the lens of camera {camera.name}, and cap it")
    dark = _mean_line(camera, board, 0.5)
    technician.wait_for(
        f"Take the cap off. Lay a clean, matt white strip under the whole view, and slide it to and fro along the "
        f"warp for the next {_SLIDE_S:g} seconds"
    )
    return PixelCorrection(dark, _mean_line(camera, board, _SLIDE_S))


def measure_scale(camera: CameraSettings, correction: PixelCorrection, board: Board, technician: Technician) -> dict:
    technician.wait_for(
        "Stick two pieces of black tape on the strip, along the warp: a narrow one near the left end of the view, and "
        "one twice as wide near the right. Left and right are as seen from the camera, facing the way the cloth travels"
    )
    line = with_channels(correction.apply(_mean_line(camera, board, 0.5)[None].round().astype(np.uint8)), False)[0]
    runs = np.flatnonzero(np.diff(np.r_[False, line < np.percentile(line, 75) / 2, False])).reshape(-1, 2)
    tapes = sorted((run for run in runs if run[1] - run[0] > 8), key=lambda run: run[1] - run[0])
    if len(tapes) != 2 or np.ptp(tapes[1]) < 1.4 * np.ptp(tapes[0]) or {0, len(line)} & set(np.ravel(tapes)):
        raise InputError(
            f"camera {camera.name} must see one narrow and one wide tape, whole; it sees {len(tapes)} marks"
        )
    left_px, right_px = (float(np.mean(tape)) for tape in tapes)
    cloth_moves = "up" if left_px < right_px else "down"
    if cloth_moves == "down":
        left_px, right_px = len(line) - left_px, len(line) - right_px
    left_mm, right_mm = (
        technician.ask_mm(f"How far is the middle of the {which} tape from the left selvedge?")
        for which in ("narrow", "wide")
    )
    if right_mm <= left_mm:
        raise InputError("the wide tape must be the further from the left selvedge")
    mm_per_px = (right_mm - left_mm) / (right_px - left_px)
    across_mm = round(left_mm - left_px * mm_per_px, 1)
    return {"cloth_moves": cloth_moves, "mm_per_px": float(f"{mm_per_px:.5g}"), "across_mm": across_mm}


def measure_travel(settings: Settings, board: Board, technician: Technician) -> dict[Key, Any]:
    with open_devices(settings, board) as devices:  # the line scan's own thread keeps reading the encoder
        assert devices.read_counts is not None
        technician.wait_for("Take the strip away. Chalk the cloth where it passes a fixed point")
        start = devices.read_counts()
        technician.wait_for("Run it forward a metre or more, stop it, and chalk it there again")
        counts = devices.read_counts() - start
    if abs(counts) < 100:
        raise InputError("the encoder hardly counted: check its wheel, power and pins")
    length_mm = technician.ask_mm("How far apart are the chalk marks?")
    if length_mm <= 0:
        raise InputError("the distance between the marks must be more than 0")
    return {("travel", "mm_per_count"): float(f"{length_mm / counts:.5g}")}


def _mean_line(camera: CameraSettings, board: Board, for_s: float) -> np.ndarray:
    if camera.trigger:  # nothing moves, so it must run free
        lines_per_s = min(1000, 0.9e6 / camera.exposure_us)
        scan: dict[Key, Any] = {("line_scan", "lines_per_s"): lines_per_s, ("line_scan", "lines_per_count"): None}
        camera = with_values(camera, {("trigger",): None, **scan})
    means: list[np.ndarray] = []
    try:
        with closing(board.stream(camera)) as stream:
            stream.open()
            end_s = board.clock.now() + for_s
            while not means or board.clock.now() < end_s:
                if (block := stream.read(READ_TIMEOUT_S)) is None:
                    raise CameraError("no lines arrive")
                means.append(block.image.mean(axis=0, dtype=np.float32))
    except CameraError as error:
        raise InputError(f"{camera.name}: {error}") from None
    return np.mean(means, axis=0)
