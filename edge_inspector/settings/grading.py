"""The `grading` section: the buyer's rules for the four-point system."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from edge_inspector.names import folded
from edge_inspector.settings.section import Section

Points = Annotated[int, Field(ge=0, le=4)]


class GradingRules(Section):
    unit: Literal["metres", "yards"] = "metres"
    points_limit: float | None = Field(default=None, ge=0)  # per 100 square units; None is 40 per 100 sq yd in either
    most_points_per_unit: int = Field(default=4, ge=4)
    hole_points: tuple[Points, Points] | None = (2, 4)  # up to small_hole_mm, and above; None scores holes by length
    small_hole_mm: float = Field(default=25.0, gt=0)
    selvedge_mm: float = Field(default=0.0, ge=0)  # at each edge: not scored, and need not be inspected
    least_coverage_percent: float = Field(default=100.0, gt=0, le=100)
    shortest_piece: float = Field(default=20.0, gt=0)  # of the cut plan, in `unit`

    @field_validator("unit", mode="before")
    @classmethod
    def _accept_other_spellings(cls, unit: Any) -> Any:
        spellings = dict.fromkeys(("m", "metre", "meter", "meters"), "metres") | dict.fromkeys(("yd", "yard"), "yards")
        return spellings.get(unit.lower(), unit.lower()) if isinstance(unit, str) else unit


class GradingSettings(GradingRules):
    by_style: dict[str, GradingRules] = Field(default_factory=dict)  # only the keys that differ

    def for_style(self, style: str | None) -> GradingRules:
        rules = self.model_dump(exclude={"by_style"})
        for name, own in self.by_style.items():
            if style is not None and folded(name) == folded(style):
                rules |= own.model_dump(exclude_unset=True)
        return GradingRules(**rules)
