"""The `construction` section: the figures that the cloth is held to, and how far it may stray from them."""

from pydantic import Field, model_validator

from edge_inspector.settings.section import Section


class Figures(Section):
    """Typed figures. Where there is none, the taught cloth's holds; for the width, `cloth.width_mm`."""

    picks_per_cm: float | None = Field(default=None, gt=0, le=500)
    ends_per_cm: float | None = Field(default=None, gt=0, le=500)
    skew_percent: float | None = Field(default=None, ge=-20, le=20)
    width_mm: float | None = Field(default=None, gt=0, le=10_000)


class Tolerances(Section):
    picks_percent: float = Field(default=4.0, gt=0)
    ends_percent: float = Field(default=4.0, gt=0)
    skew_percent: float = Field(default=2.5, gt=0)  # of the width seen
    bow_percent: float = Field(default=2.0, gt=0)
    width_mm: float | None = Field(default=None, gt=0)  # None is 1.5% of the width, and 5 mm at least
    shade_percent: float = Field(default=8.0, gt=0)  # of brightness
    side_shade_percent: float = Field(default=8.0, gt=0)
    colour_difference: float = Field(default=3.0, gt=0)  # in CIELAB, lightness aside


class ConstructionSettings(Figures):
    enabled: bool = True
    styles: dict[str, Figures] = Field(default_factory=dict)  # by name; these come before the figures above
    tolerances: Tolerances = Tolerances()
    reference_mm: tuple[float, float] | None = None  # a plain patch beside the cloth, across from the left selvedge

    def figures_for(self, style: str) -> Figures:
        own = self.styles.get(style, Figures()).model_dump(exclude_none=True)
        return Figures(**self.model_dump(include=set(Figures.model_fields)) | own)

    @model_validator(mode="after")
    def _check(self) -> "ConstructionSettings":
        if self.reference_mm and self.reference_mm[0] >= self.reference_mm[1]:
            raise ValueError("reference_mm gives the patch's left edge and then its right")
        return self
