"""Weaving defects planted on simulated cloth. Nothing here is shared with the defects that teaching draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

Kind = Literal["hole", "stain", "knot", "slub", "broken_end", "missing_pick", "wrong_end", "wrong_pick", "lost_stripe"]

# Width across the web and length along it in mm, then contrast.
_USUAL: dict[Kind, tuple[float, float, float]] = {
    "hole": (2.5, 3.0, 0.8),
    "stain": (7.0, 9.0, 0.25),
    "knot": (2.0, 2.0, 0.5),
    "slub": (14.0, 1.2, 0.4),
    "broken_end": (0.6, 60.0, 0.45),
    "missing_pick": (60.0, 0.7, 0.45),
    "wrong_end": (1.0, 60.0, 0.5),
    "wrong_pick": (60.0, 1.0, 0.5),
    "lost_stripe": (4.0, 60.0, 0.5),  # nothing shows unless it lies on a stripe: see `Weave.stripes_mm`
}
YARN_KINDS: tuple[Kind, ...] = ("wrong_end", "wrong_pick", "lost_stripe")  # yarn of the wrong colour is woven in
DRAWN_KINDS = tuple(kind for kind in _USUAL if kind not in YARN_KINDS)


@dataclass(frozen=True)
class PlantedDefect:
    """A defect whose centre lies `along_mm` down the cloth and `across_mm` from its edge."""

    kind: Kind
    along_mm: float
    across_mm: float
    width_mm: float
    length_mm: float
    contrast: float  # the share of the cloth's brightness that the defect adds or takes at its centre

    @property
    def start_mm(self) -> float:
        return self.along_mm - self.length_mm / 2

    @property
    def end_mm(self) -> float:
        return self.along_mm + self.length_mm / 2

    def cover(self, shape: tuple[int, ...], top_px: int, left_px: int, mm_per_px: float) -> tuple[tuple, np.ndarray]:
        """The part of an image, whose corner is at the given cloth pixel, that the defect touches, and how fully."""
        rows, along = _reach(self.along_mm, self.length_mm, top_px, shape[0], mm_per_px)
        columns, across = _reach(self.across_mm, self.width_mm, left_px, shape[1], mm_per_px)
        along = along[:, None]
        if self.kind in ("broken_end", "missing_pick", *YARN_KINDS):
            half_px = np.array([self.length_mm, self.width_mm]) / (2 * mm_per_px)
            inside_px = np.minimum((1 - abs(along)) * half_px[0], (1 - abs(across)) * half_px[1])
            return (rows, columns), np.clip(inside_px + 0.5, 0, 1)
        angle = np.arctan2(along, across)
        radius = np.hypot(along, across) * (1 + 0.08 * np.sin(3 * angle + self.along_mm) + 0.05 * np.sin(7 * angle))
        return (rows, columns), np.clip((1 - radius) * (2.0 if self.kind == "stain" else 5.0) + 0.5, 0, 1)

    def draw(self, image: np.ndarray, top_px: int, mm_per_px: float) -> None:
        """Work the defect into a full-width strip of cloth."""
        where, cover = self.cover(image.shape, top_px, 0, mm_per_px)
        if not cover.size:
            return
        cloth = image[where].astype(np.float32)
        level = image[::7, ::7].mean(axis=(0, 1))
        if self.kind in ("stain", *YARN_KINDS):  # oil soaks in and leaves the weave; so does dye, on a photograph
            spoilt = cloth * (1 - self.contrast)
        elif self.kind in ("knot", "slub"):  # loose fibre lies over the weave
            spoilt = level * (1 + self.contrast) + 0.25 * (cloth - level)
        else:  # yarn is missing, and the dark behind the cloth shows through
            spoilt = (level + 0.4 * (cloth - level)) * (1 - self.contrast)
        cover = cover if image.ndim == 2 else cover[..., None]
        image[where] = np.clip(cloth + cover * (spoilt - cloth), 0, 255).round()


def plant(kind: Kind, along_mm: float, across_mm: float, **size: float) -> PlantedDefect:
    """A defect of its kind's usual size, unless `width_mm`, `length_mm` or `contrast` is given."""
    usual = dict(zip(("width_mm", "length_mm", "contrast"), _USUAL[kind], strict=True))
    return PlantedDefect(kind, along_mm, across_mm, **(usual | size))


def scatter(
    first_mm: float, spacing_mm: float, count: int, views_mm: Sequence[tuple[float, float]], seed: int = 0
) -> list[PlantedDefect]:
    """Defects of each kind in turn, about `spacing_mm` apart, each centred within one of the spans across."""
    rng = np.random.default_rng([seed, 3])
    defects = []
    for index in range(count):
        left_mm, right_mm = views_mm[int(rng.integers(len(views_mm)))]
        along_mm = first_mm + (index + rng.uniform(0, 0.2)) * spacing_mm
        across_mm = left_mm + rng.uniform(0.15, 0.85) * (right_mm - left_mm)
        defects.append(plant(DRAWN_KINDS[index % len(DRAWN_KINDS)], along_mm, across_mm))
    return defects


def _reach(centre_mm: float, size_mm: float, first_px: int, count: int, mm_per_px: float) -> tuple[slice, np.ndarray]:
    """The pixels near a defect on one axis, and their distance from its centre in half sizes."""
    centre_px, half_px = centre_mm / mm_per_px - first_px, size_mm / mm_per_px / 2
    low, high = (int(np.clip(centre_px + side * (1.5 * half_px + 2), 0, count)) for side in (-1, 1))
    return slice(low, high), (np.arange(low, high) + 0.5 - centre_px) / half_px
