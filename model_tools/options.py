"""What a user may choose about teaching."""

from dataclasses import dataclass
from pathlib import Path

from edge_inspector.detection.manifest import Axis, Preset


@dataclass(frozen=True)
class Options:
    style: str
    preset: Preset = "default"
    seed: int = 0
    effort: float = 1.0  # scales the training steps
    mm_per_px: float | None = None
    warp_axis: Axis | None = None
    grey: bool = False
    vouched: tuple[Path, ...] = ()
    float_networks: bool = False
