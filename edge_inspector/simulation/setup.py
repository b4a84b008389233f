"""From a user's config to a rig that is built as it describes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from edge_inspector.errors import InputError
from edge_inspector.hardware.worker import Worker
from edge_inspector.imaging.images import find_images
from edge_inspector.settings.saving import with_values
from edge_inspector.settings.schema import Settings
from edge_inspector.settings.text import Key
from edge_inspector.simulation.cloth import Cloth, StripSource
from edge_inspector.simulation.defects import scatter
from edge_inspector.simulation.photographs import Photographs
from edge_inspector.simulation.picamera2 import MOST_GAIN
from edge_inspector.simulation.rig import Rig
from edge_inspector.simulation.weave import Weave

_DEFECTIVE_FOR = 1000  # planted defects; the cloth is good from there on


def on_the_rig(settings: Settings) -> Settings:
    """The same line with the rig's parts: every area camera is a picamera2, all at one scale, and every pin a mock."""
    if settings.cameras[0].driver == "replay":
        raise InputError("a replay cannot be simulated: to use pictures as the cloth, set simulation.photographs")
    changes: dict[Key, Any] = {tuple(key.split(".")): pin for pin, key in enumerate(settings.pins(), start=4)}
    changes[("gpio", "driver")] = "mock"
    if any(camera.line_scan for camera in settings.cameras) and settings.gpio.driver == "gpiod":
        changes[("travel", "source")] = "kernel_encoder"  # it counts every edge, as gpiod does and mock pins do not
    for number, camera in enumerate(settings.cameras):
        parts: dict[str, Any] = {"mm_per_px": settings.cameras[0].mm_per_px}
        if not camera.line_scan:
            parts |= {"driver": "picamera2", "number": number, "trigger": None}
        changes |= {("cameras", number, key): value for key, value in parts.items()}
        changes[("cameras", number, "gain")] = min(max(camera.gain, 1), MOST_GAIN)
    return with_values(settings, changes)


def weave_cloth(settings: Settings, with_defects: bool = True) -> Cloth:
    """Only as wide as the cameras can see, with defects where they will see them."""
    simulation, cameras = settings.simulation, settings.cameras
    mm_per_px, colour = cameras[0].mm_per_px, any(camera.colour for camera in cameras)
    views_mm = [
        (max(one.across_mm, 0), min(one.across_mm + one.view_width_mm, settings.cloth.width_mm)) for one in cameras
    ]
    width_px = round(max(right_mm for _, right_mm in views_mm) / mm_per_px)
    source: StripSource
    if simulation.photographs is None:
        source = Weave(simulation.style, width_px, mm_per_px, simulation.seed, colour)
    elif paths := find_images([simulation.photographs]):
        source = Photographs(paths, width_px, mm_per_px, colour)
    else:
        raise InputError(f"{simulation.photographs}: no pictures to use as the cloth")
    every_mm = simulation.fault_every_mm if with_defects else 0
    first_mm = 2 * settings.decided_within_mm() + every_mm / 2
    return Cloth(source, scatter(first_mm, every_mm, _DEFECTIVE_FOR if every_mm else 0, views_mm, simulation.seed))


def resume_cloth(cloth: Cloth, settings: Settings, note: Path) -> float | None:
    """Where the last run left the loom. Starting over would show the line the same cloth, and wind its roll back."""
    try:
        position_mm = float(note.read_text())
    except (OSError, ValueError):
        return None
    marker = settings.outputs.marker
    gone_mm = position_mm - (marker.distance_mm if marker else settings.decided_within_mm())
    ahead = [defect for defect in cloth.defects if defect.start_mm > gone_mm]
    if cloth.defects and not ahead:
        return None
    cloth.defects = ahead
    return position_mm


@contextmanager
def noting_position(rig: Rig, note: Path) -> Iterator[None]:
    """Often enough to outlive a kill."""

    def write() -> float:
        with suppress(OSError):  # the records' folder is yet to be made, or is full
            note.with_suffix(".new").write_text(f"{rig.loom.position_mm}\n")
            note.with_suffix(".new").replace(note)
        return 0.2

    worker = Worker(rig.clock, "loom's position", write)
    worker.start()
    try:
        yield
    finally:
        worker.stop()
        write()
