"""The `simulation` section: the cloth and the loom that stand in for real ones."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from edge_inspector.settings.section import Section


class SimulationSettings(Section):
    enabled: bool = False
    style: Literal["twill", "plain", "check", "tartan", "stripe", "print"] = "twill"
    photographs: Path | None = None  # a folder of pictures to use as the cloth, in place of `style`
    speed_m_per_min: float | None = Field(default=None, gt=0)  # None is the config's top speed
    fault_every_mm: float = Field(default=500.0, ge=0)  # 0 plants none
    encoder_slip: float = Field(default=0.003, ge=0, le=0.5)  # the largest share of travel that the wheel loses
    seed: int = Field(default=0, ge=0)
