"""Single frames of simulated cloth, as the rig's camera takes them, for teaching and for trying a bundle."""

from collections.abc import Iterable

import numpy as np

from edge_inspector.simulation.cloth import Cloth
from edge_inspector.simulation.defects import PlantedDefect
from edge_inspector.simulation.optics import Optics
from edge_inspector.simulation.weave import Weave

MM_PER_PX = 0.125


def still_frame(
    style: str = "twill",
    size: tuple[int, int] = (512, 384),
    seed: int = 0,
    defects: Iterable[PlantedDefect] = (),
    colour: bool = False,
    mm_per_px: float = MM_PER_PX,
) -> tuple[np.ndarray, np.ndarray]:
    """A frame of `size` (width, height) and its truth mask. Defects are placed in mm from the frame's top left corner.

    Each seed is another piece of cloth, moving at another speed.
    """
    width_px, height_px = size
    cloth = Cloth(Weave(style, width_px, mm_per_px, seed, colour), defects)
    shift_px, smear_px = np.random.default_rng([seed, 5]).uniform((-0.5, 0), (0.5, 1))
    frame = Optics(width_px, height_px, seed).expose(cloth, shift_px * mm_per_px, smear_mm=smear_px * mm_per_px)
    return frame, cloth.truth(0, height_px, 0, width_px)
