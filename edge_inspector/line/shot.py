"""A frame and where on the cloth it was taken: the one place where pixels become millimetres.

A position is the length of cloth that has passed the first camera's centre. A place on the cloth is the position at
which it passed there.
"""

from dataclasses import dataclass

import numpy as np

from edge_inspector.detection.results import Box
from edge_inspector.imaging.orientation import upright_point
from edge_inspector.roll.inspected_area import Patch
from edge_inspector.settings.camera import CameraSettings


@dataclass(frozen=True, eq=False)
class Shot:
    camera: CameraSettings
    image: np.ndarray
    time_s: float
    position_mm: float
    number: int

    @property
    def length_mm(self) -> float:
        return self.image.shape[self.camera.warp_axis == "x"] * self.camera.mm_per_px

    @property
    def view(self) -> Patch:
        return self.on_cloth(Box(0, 0, self.image.shape[1], self.image.shape[0]))

    def on_cloth(self, box: Box) -> Patch:
        camera = self.camera
        corners = ((box.x, box.y), (box.x + box.width, box.y + box.height))
        across_px, along_px = zip(
            *(upright_point(*at, self.image.shape, camera.cloth_moves) for at in corners), strict=True
        )
        top_mm = self.position_mm - camera.downstream_mm - self.length_mm / 2
        return Patch(
            *(top_mm + px * camera.mm_per_px for px in sorted(along_px)),
            *(camera.across_mm + px * camera.mm_per_px for px in sorted(across_px)),
        )
