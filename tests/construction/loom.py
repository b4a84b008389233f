"""Runs simulated cloth past a construction watch, with no detector."""

import math
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from edge_inspector.construction.gauge import Reading, Stretch
from edge_inspector.construction.taught import construction_arrays
from edge_inspector.construction.watch import ConstructionWatch
from edge_inspector.detection.cloth import ClothReader
from edge_inspector.detection.results import Box, Inspection
from edge_inspector.imaging.orientation import as_seen
from edge_inspector.settings.camera import CameraSettings
from edge_inspector.settings.construction import ConstructionSettings
from edge_inspector.simulation.cloth import Cloth
from edge_inspector.simulation.optics import Optics
from edge_inspector.simulation.stills import still_frame
from edge_inspector.simulation.weave import Weave

SIZE, MM_PER_PX = (768, 576), 0.125
STEP_MM = 58.0


@cache
def taught_arrays(style, colour, mm_per_px=MM_PER_PX):
    frames = (still_frame(style, SIZE, 100 + seed, colour=colour, mm_per_px=mm_per_px)[0] for seed in range(12))
    return construction_arrays(frames, "y")


@dataclass
class Loom:
    """With a `margin_mm` of background at each side, the bundle's own reader finds the edges: it must be of twill."""

    bundle: object
    style: str = "twill"
    changes: tuple = ()
    colour: bool = False
    margin_mm: float = 0.0
    mm_per_px: float = MM_PER_PX
    cloth_moves: str = "up"
    settings: dict = field(default_factory=dict)
    saved: dict | None = None
    has_figures: bool = True
    seed: int = 1

    def __post_init__(self):
        width_px = SIZE[0] - round(2 * self.margin_mm / self.mm_per_px)
        self.width_mm = width_px * self.mm_per_px
        self.weave = Weave(self.style, width_px, self.mm_per_px, self.seed, self.colour)
        self.cloth, self.optics = Cloth(self.weave, changes=self.changes), Optics(*SIZE, self.seed)
        across, along = SIZE if self.cloth_moves in ("up", "down") else SIZE[::-1]
        self.camera = CameraSettings(
            driver="picamera2",
            width_px=across,
            height_px=along,
            mm_per_px=self.mm_per_px,
            across_mm=-self.margin_mm,
            cloth_moves=self.cloth_moves,
        )
        self._reader = ClothReader(self.bundle)
        bundle = self.bundle.extended(channels=3 if self.colour else 1, mm_per_px=self.mm_per_px)
        arrays = taught_arrays(self.style, self.colour, self.mm_per_px) if self.has_figures else {}
        bundle = type(bundle)(bundle.manifest, {}, arrays)
        settings = ConstructionSettings(**self.settings)
        self.watch = ConstructionWatch(settings, (self.camera,), self.width_mm, bundle, self.saved)
        self.events, self.position_mm, self._rng = [], 0.0, np.random.default_rng(self.seed)

    def frame(self):
        """Beat-up shakes and smears the cloth, and the web sways."""
        top_mm = self.position_mm + self._rng.uniform(-1.5, 1.5)
        sway_mm = 0.3 * self.margin_mm * math.sin(top_mm / 300)
        image = self.optics.expose(self.cloth, top_mm, sway_mm - self.margin_mm, self._rng.uniform(0, 0.25))
        box, edges = Box(0, 0, *SIZE), (None, None)
        if self.margin_mm:
            margin_px = self.margin_mm / self.mm_per_px
            cloth = self._reader.read_unchecked(image, (margin_px, SIZE[0] - margin_px))
            box, edges = cloth.box, cloth.edges
        image = as_seen(image, self.cloth_moves)
        box = box if self.margin_mm else Box(0, 0, *image.shape[1::-1])
        return image, Inspection("good", 0.0, image.shape[:2], box), edges

    def run_to(self, end_mm, light=lambda mm: 1.0):
        while self.position_mm < end_mm:
            self.optics.light = light(self.position_mm)
            self.events += self.watch.see(self.camera, *self.frame(), self.position_mm)
            self.position_mm += STEP_MM * self.mm_per_px / MM_PER_PX
        return self

    @property
    def stretches(self):
        return list({event.number: event for event in self.events if isinstance(event, Stretch)}.values())

    def readings(self, quantity, start_mm=-math.inf, end_mm=math.inf):
        found = (event for event in self.events if isinstance(event, Reading) and event.quantity == quantity)
        return [reading.value for reading in found if start_mm <= reading.along_mm <= end_mm]
