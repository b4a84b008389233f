"""A map of a roll as SVG: the length runs left to right, and the cloth's left edge is at the top."""

import math
from collections.abc import Iterable

from edge_inspector.reports.graded_roll import GradedRoll
from edge_inspector.roll.patches import Patch

MARGIN_PX = 8
AXIS_PX = 24


def draw_map(graded: GradedRoll, width_px: int, cloth_px: int, strips: int = 1) -> str:
    """`strips` folds a long roll into rows. Marks that fall on the same pixels are drawn once."""
    unit = graded.sheet.rules.unit
    strip_mm = max(graded.roll.length_mm, 1.0) / strips
    if strips > 1:
        strip_mm = unit.count(strip_mm) * unit.length_mm
    x_per_mm, y_per_mm = (width_px - 2 * MARGIN_PX) / strip_mm, cloth_px / max(graded.roll.width_mm, 1.0)
    pitch_px = MARGIN_PX + cloth_px + AXIS_PX

    def boxes(patches: Iterable[Patch]) -> list[tuple[int, int, int, int]]:
        found = set()
        for start_mm, end_mm, left_mm, right_mm in patches:
            top, bottom = _within(left_mm * y_per_mm, cloth_px), _within(right_mm * y_per_mm, cloth_px)
            first, last = int(_within(start_mm / strip_mm, strips - 1)), int(_within(end_mm / strip_mm, strips - 1))
            for strip in range(first, last + 1):
                near = _within(start_mm - strip * strip_mm, strip_mm) * x_per_mm
                far = _within(end_mm - strip * strip_mm, strip_mm) * x_per_mm
                x, y = MARGIN_PX + near, MARGIN_PX + strip * pitch_px + top
                found.add((round(x), round(y), round(far - near), round(bottom - top)))
        return sorted(found)

    def path(patches: Iterable[Patch], paint: str) -> str:
        outline = "".join(f"M{x} {y}h{w or 0.1}v{h}h-{w or 0.1}z" for x, y, w, h in boxes(patches))
        return f'<path d="{outline}" {paint}/>' if outline else ""

    dot_px = 10 if len(graded.defects) < 300 * strips else 5
    dot = 'stroke-linejoin="round" stroke-linecap="round" stroke-width'
    called_false = [defect.patch for defect in graded.defects if defect.standing in ("false", "mended")]
    parts = [
        path([Patch(0, graded.roll.length_mm, 0, graded.roll.width_mm)], 'fill="#fbf8f1" stroke="#7d8b96"'),
        path(graded.gaps, f'fill="url(#hatch{width_px})" stroke="#7d8b96"'),
        path(called_false, f'stroke="#4d5b66" {dot}="{dot_px}"'),
        path(called_false, f'fill="#fff" stroke="#fff" {dot}="{dot_px - 3}"'),
        path((defect.patch for defect in graded.doubtful), f'fill="#ffc83d" stroke="#c77700" {dot}="{dot_px - 3}"'),
        path((defect.patch for defect in graded.counted), f'fill="#b3261e" stroke="#b3261e" {dot}="{dot_px}"'),
    ]
    dashed = 'stroke="#16222b" stroke-width="3" stroke-dasharray="7 4"'
    for x, y, _, _ in boxes(Patch(one.start_mm, one.start_mm, 0, 0) for one in graded.unknown_lengths):
        parts.append(f'<path d="M{x} {y - 6}v{cloth_px + 12}" {dashed}/>')
    for tick_mm in ticks_mm(graded, strip_mm, width_px):
        ((x, y, _, _),) = boxes([Patch(tick_mm, tick_mm, math.inf, math.inf)])
        parts.append(draw_tick(graded, tick_mm, x, y, width_px))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width_px} {strips * pitch_px}" role="img" '
        'aria-label="Map of the roll" font-family="sans-serif" font-size="15" fill="#4d5b66">'
        f'<pattern id="hatch{width_px}" width="7" height="7" patternUnits="userSpaceOnUse" '
        'patternTransform="rotate(45)">'
        '<path d="M0 0h7v7H0z" fill="#dfe3e6"/><path d="M0 0h2v7H0z" fill="#7d8b96"/></pattern>'
        f"{''.join(parts)}</svg>"
    )


def ticks_mm(graded: GradedRoll, strip_mm: float, width_px: float) -> list[float]:
    """Round positions along the roll, far enough apart to be lettered where `strip_mm` takes this width."""
    unit_mm = graded.rules.unit.length_mm
    step_mm = _round_step(strip_mm / unit_mm * 90 / width_px) * unit_mm
    return [tick * step_mm for tick in range(math.floor(graded.roll.length_mm / step_mm) + 1)]


def draw_tick(graded: GradedRoll, tick_mm: float, x: float, y: float, width_px: int) -> str:
    unit = graded.rules.unit
    anchor = "start" if x < 40 else "end" if x > width_px - 40 else "middle"
    label = f'<text x="{x}" y="{y + 21}" text-anchor="{anchor}">{tick_mm / unit.length_mm:g} {unit.symbol}</text>'
    return f'<path d="M{x} {y}v6" stroke="#7d8b96"/>{label}'


def _within(value: float, highest: float) -> float:
    return 0 if value < 0 else highest if value > highest else value


def _round_step(least: float) -> float:
    """The smallest of 1, 2 and 5 times a power of ten that is at least this."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
