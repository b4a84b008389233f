"""The schema of a bundle's manifest."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveFloat

FORMAT_VERSION = 2

Axis = Literal["x", "y"]
Preset = Literal["default", "paper"]
_Small = Annotated[int, Field(ge=1, le=64)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Tone(Section):
    """One of a pattern's levels of log brightness, over blocks of pixels."""

    level: float
    deviation: PositiveFloat
    share: PositiveFloat


class Look(Section):
    """How good cloth of the style looks to the camera."""

    brightness: PositiveFloat  # mean grey level
    contrast: PositiveFloat  # the unit of a flattened frame: the deviation of log brightness, up to a limit
    strip_levels: tuple[NonNegativeFloat, NonNegativeFloat]  # darkest and lightest warpwise strip, over the mean
    strip_detail: NonNegativeFloat  # the least fine detail in such a strip, in grey levels
    least_cloth_share: Annotated[float, Field(ge=0, le=1)]  # of the frame's width
    style_limit: PositiveFloat  # the spectral distance past which cloth is not this style
    colour: tuple[float, float] | None = None  # log of blue and of red over green
    tones: tuple[Tone, ...] = ()  # where the pattern is so large that it would pass for lighting


class Dust(Section):
    """Where things stay put on frames of one size; their pictures are the arrays `dust/N` or `covers/N`."""

    frame_shape: tuple[int, int]
    corners: tuple[tuple[int, int], ...]  # top, left


class Colours(Section):
    """Good cloth's logs of blue and of red over green."""

    centre: tuple[float, float]
    deciles: tuple[tuple[float, float], ...]  # the first, fifth and last in a frame
    unit: PositiveFloat  # in which the network sees them


class NcsrLevel(Section):
    """The restorer's settings on one pyramid level."""

    level: Annotated[int, Field(ge=0, le=2)]
    patch_px: _Small
    stride_px: _Small
    clusters: _Small
    atoms: _Small
    candidates: _Small  # nonlocal places searched
    similar: _Small  # the best of those, which make the estimate
    steps: _Small
    shrinkage: PositiveFloat  # in deviations of the sparse coding noise


class Stretch(Section):
    """Tong's eq. 1; its centre is each frame's median."""

    slope: PositiveFloat


class Calibration(Section):
    """Turns one source's evidence into scores, and scores into false alarms by area."""

    base: float  # the evidence that scores 0
    level: float  # the evidence that scores 1
    outline: float  # regions grow down to this evidence
    tail_start: float  # past it, peaks on good cloth thin out exponentially
    tail_scale: PositiveFloat
    tail_peaks_per_megapixel: PositiveFloat


class FaintestDefect(Section):
    """The least change of brightness at which a drawn defect of one size is found; None where none is."""

    shape: Literal["spot", "warpwise", "weftwise"]
    size_px: int
    contrast: PositiveFloat | None


class Finding(Section):
    """Something that sits at the same place in most teaching frames."""

    kind: Literal["dust", "cover", "lone_line", "running_defect", "woven_line"]
    box: tuple[int, int, int, int]  # x, y, width and height in the frame


class TrialResult(Section):
    """How often an ordinary defect was found, when drawn on the teaching cloth."""

    kind: Literal["hole", "seam", "stain", "end", "pick"]
    found: int
    tried: int


class Unfit(Section):
    """Why the style cannot be trusted to find ordinary defects."""

    cause: Literal["view_covered", "too_dark", "too_bright", "too_coarse", "too_few_frames", "uneven_cloth"]
    missed: tuple[str, ...]  # kinds in the trial
    message: str


class Teaching(Section):
    """What the bundle was taught from, for people to read."""

    seed: int = 0
    frames_learned: int = 0
    frames_kept_out: int = 0  # in format 1
    left_out: dict[str, str] = {}  # file name: why
    warnings: tuple[str, ...] = ()
    faintest: tuple[FaintestDefect, ...] = ()
    same_place: tuple[Finding, ...] = ()
    trial: tuple[TrialResult, ...] = ()


class Manifest(Section):
    format_version: Literal[1, 2] = 2
    style: Annotated[str, Field(min_length=1, max_length=200)]
    preset: Preset
    channels: Literal[1, 3]
    mm_per_px: PositiveFloat | None
    warp_axis: Axis
    look: Look
    colours: Colours | None = None
    dust: Dust | None = None
    covers: Dust | None = None
    second_look: float = 0  # the network looks where the patches' evidence is above this
    unfit: Unfit | None = None
    level_gains: tuple[PositiveFloat, ...] = ()  # bring each pyramid level to the range of int8
    ncsr_levels: tuple[NcsrLevel, ...] = ()
    stretch: Stretch | None = None
    calibrations: dict[str, Calibration] = {}
    teaching: Teaching = Teaching()
