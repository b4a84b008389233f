"""Draws each kind of defect as real ones look. Each function gives where it drew; the warp runs down the canvas."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from model_tools.naming.canvas import Canvas, ripple
from model_tools.segmenter.randomness import log_uniform

_WHITE = np.full(3, math.log(245))


def _place(canvas: Canvas, spread: float = 0.3) -> np.ndarray:
    return np.array(canvas.shape[::-1]) * (0.5 + canvas.rng.uniform(-spread, spread, 2))


def _blob(canvas: Canvas, at: np.ndarray, radii: tuple[float, float], turn: float, ragged: float) -> np.ndarray:
    """1 in the middle and 0 on the outline, negative beyond."""
    x, y = (axis - float(middle) for axis, middle in zip(canvas.grid, at, strict=True))
    cos, sin = math.cos(turn), math.sin(turn)
    radius = np.hypot((x * cos + y * sin) / radii[0], (y * cos - x * sin) / radii[1])
    return 1 - radius * (1 + ragged * ripple(canvas.rng, canvas.shape, max(3, min(radii) * 0.7)).clip(-2, 2))


def _stroke(
    cover: np.ndarray, canvas: Canvas, at: np.ndarray, turn: float, size: tuple[float, float], curl: float
) -> None:
    """`size` is its length and width."""
    headings = turn + np.cumsum(canvas.rng.normal(canvas.rng.normal(0, curl / 2), curl, 12))
    points = np.cumsum(np.column_stack([np.cos(headings), np.sin(headings)]) * size[0] / 12, axis=0)
    points = (points - points.mean(axis=0) + at) * 8
    cv2.polylines(cover, [points.astype(np.int32)], False, 255, max(1, round(size[1])), cv2.LINE_AA, 3)


def _blank(canvas: Canvas) -> np.ndarray:
    return np.zeros(canvas.shape, np.uint8)


def _soft(cover: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(cover.astype(np.float32) / 255, (0, 0), sigma)


def _lay_yarn(canvas: Canvas, cover: np.ndarray, colour: np.ndarray, shadow: float) -> None:
    """Something that lies on the cloth, and casts a shadow."""
    canvas.tint(np.roll(cv2.blur(cover, (3, 3)), canvas.rng.integers(-3, 4, 2), (0, 1)), -shadow)
    canvas.paint(cover, colour, canvas.rng.uniform(0, 0.4))


def _fray(canvas: Canvas, where: np.ndarray, radius: float, heading: float, colour: np.ndarray) -> None:
    """Loose threads, singly and in fringes."""
    rng, fibres, places = canvas.rng, _blank(canvas), np.argwhere(where)[:, ::-1]
    for spot in rng.choice(places, int(2 + radius * rng.uniform(0.02, 0.12))) if len(places) else ():
        size = (log_uniform(rng, 8, 10 + radius * 1.2), log_uniform(rng, 1, 2 + radius / 20))
        turn, count = heading + rng.normal(0, 0.4), rng.choice([1, 1, 2 + int(radius / 12)])
        for step in range(count):
            beside = np.array([-math.sin(turn), math.cos(turn)]) * step * (size[1] + 3)
            _stroke(fibres, canvas, spot + beside, turn, size, 0.1)
    _lay_yarn(canvas, _soft(fibres, log_uniform(rng, 0.6, 1.6)), colour, log_uniform(rng, canvas.faintest, 0.6))


def _slit(canvas: Canvas) -> np.ndarray:
    """A cut whose lips have parted and frayed, with cloth or a table behind it."""
    rng, at, side = canvas.rng, _place(canvas, 0.42), min(canvas.shape)
    turn = rng.integers(2) * math.pi / 2 + rng.normal(0, 0.2)
    half_px, gap_px = log_uniform(rng, 28, side * 0.6), log_uniform(rng, 3, side / 9)
    x, y = (axis - float(middle) for axis, middle in zip(canvas.grid, at, strict=True))
    along, off = (x * math.cos(turn) + y * math.sin(turn)) / half_px, y * math.cos(turn) - x * math.sin(turn)
    off = off + along**2 * float(rng.normal(0, 0.12 * half_px)) + ripple(rng, canvas.shape, 25) * rng.uniform(0.5, 3)
    gap = gap_px * np.clip(1 - along**2, 0, 1)
    pull = -np.sign(off) * gap * np.exp(-abs(off) / (3 * gap_px + 10))
    canvas.displace(-pull * math.sin(turn), pull * math.cos(turn))
    pale = max((canvas.some_yarn() for _ in range(8)), key=np.sum)
    behind = pale - rng.choice([rng.uniform(0, 0.25), log_uniform(rng, 0.2, 2)], p=[0.65, 0.35])
    canvas.paint(np.clip((gap - abs(off)) / 1.5, 0, 1), behind, rng.uniform(0, 0.6))
    for lip in (-1, 1):  # the shadow of one, and the light on the other
        canvas.tint(np.exp(-(((off - lip * gap) / 3) ** 2)) * gap / gap_px, lip * rng.uniform(0, 0.3) - 0.1)
    lips = (abs(abs(off) - gap) < 3) & (abs(along) < 0.9)
    for heading in (0, *rng.choice([0, math.pi / 2], 2)):
        _fray(canvas, lips, 0.3 * half_px + gap_px * 2, turn + heading, pale + rng.uniform(0.02, 0.25))
    return (abs(off) < gap + 6) & (abs(along) < 1)


def _burst(canvas: Canvas) -> np.ndarray:
    """A few broken threads, pushed aside and tangled around one or two small openings."""
    rng, middle, radius = canvas.rng, _place(canvas), log_uniform(canvas.rng, 7, 18)
    drawn, turn = np.zeros(canvas.shape, bool), rng.integers(2) * math.pi / 2
    pale = max((canvas.some_yarn() for _ in range(8)), key=np.sum)
    dark = np.minimum(canvas.usual - log_uniform(rng, 0.6, 2), 4)
    if rng.random() < 0.6:  # the threads that broke have run back
        run = _blob(canvas, middle, (rng.uniform(35, 90), radius * 0.7), turn, 0.05)
        canvas.displace(*(np.clip(3 * run, 0, 1) * ripple(rng, canvas.shape, 12) for _ in "xy"))
        drawn |= run > 0
    for number in range(rng.choice([1, 1, 2])):
        at = middle + number * rng.normal(0, 3 * radius) * np.array([math.cos(turn), math.sin(turn)])
        depth = _blob(canvas, at, (radius * log_uniform(rng, 1, 1.5), radius), rng.uniform(0, 4), 0.15)
        pull = np.clip(depth + 0.7, 0, 1) * log_uniform(rng, 2, 5)
        canvas.displace(*(pull * ripple(rng, canvas.shape, log_uniform(rng, 4, 9)) for _ in "xy"))
        canvas.paint(np.clip(3 * depth, 0, 1) * rng.random(), pale, 0.8)
        opening = depth - rng.uniform(0.2, 0.8) + 0.2 * ripple(rng, canvas.shape, 4)
        canvas.paint(np.clip(5 * opening, 0, 1) * (depth > 0), dark)
        for colour in (dark, pale + rng.uniform(0, 0.2)):  # the gaps between curled threads, then the threads
            curls = _blank(canvas)
            for spot in at + rng.normal(0, 0.4 * radius, (rng.integers(2, 6), 2)):
                _stroke(curls, canvas, spot, rng.uniform(0, 6), (radius * rng.uniform(0.8, 2), rng.uniform(1, 2)), 0.3)
            canvas.paint(_soft(curls, 0.6) * rng.uniform(0.6, 1), colour)
        drawn |= depth > -0.1
    return drawn


def small_hole(canvas: Canvas) -> np.ndarray:
    """Clean and dark. Only its depth tells it from a knot or a spot of oil."""
    rng, radius = canvas.rng, log_uniform(canvas.rng, 5, 16)
    radii = (radius * log_uniform(rng, 1, 1.5), radius)
    depth = _blob(canvas, _place(canvas, 0.5), radii, rng.uniform(0, 4), rng.uniform(0, 0.15))
    cover = np.clip(depth * radius / rng.uniform(1, 3) + 0.5, 0, 1)
    canvas.paint(cover, canvas.usual - rng.uniform(1.15, 2.4), rng.random())
    return depth > 0


def hole(canvas: Canvas) -> np.ndarray:
    """An opening, or a tear with more cloth or a pale table behind it."""
    rng, side = canvas.rng, min(canvas.shape)
    if (form := rng.random()) < 0.54:
        return _slit(canvas) if form < 0.24 else _burst(canvas)
    is_open = rng.random() < 0.65
    radius = log_uniform(rng, 6, side * 0.22) if is_open else log_uniform(rng, 18, side * 0.42)
    long, turn = log_uniform(rng, 1, 2.6), rng.integers(2) * math.pi / 2 + rng.normal(0, 0.25)
    at = _place(canvas, 0.3 if radius < 25 else 0.48)
    depth = _blob(canvas, at, (radius * long**0.7, radius / long**0.3), turn, rng.uniform(0.03, 0.22))
    cover, is_frayed = np.clip(depth * radius / 1.5 + 0.5, 0, 1), not is_open or rng.random() < 0.35
    usual, yarns = canvas.usual, sorted((canvas.some_yarn() for _ in range(6)), key=np.sum)
    if is_frayed:
        pull = np.clip(depth + 0.5, 0, 1) * log_uniform(rng, 2, 3 + radius / 5)
        canvas.displace(
            *(pull * ripple(rng, canvas.shape, log_uniform(rng, 6 + radius / 3, 12 + radius)) for _ in "xy")
        )
    if is_open:
        behind = _WHITE + 0.1 if rng.random() < 0.18 else np.minimum(usual - log_uniform(rng, 0.9, 2.8), 3.9)
        canvas.paint(cover, behind, rng.choice([0, rng.uniform(0, 0.45)]))
    else:  # one set of threads is gone in places, and the flaps catch the light
        bare = np.clip(2 * depth + ripple(rng, canvas.shape, 4 + radius / 2), 0, 1) * cover
        canvas.paint(bare * rng.uniform(0.3, 1), yarns[rng.choice([5, 5, 3, 0])] + rng.normal(0, 0.06), 0.1)
        folds = ripple(rng, canvas.shape, *rng.permutation([3 + radius / 8, 6 + radius / 2]))
        canvas.tint(np.clip(2 * depth, 0, 1) * folds, log_uniform(rng, 0.04, 0.14) + canvas.faintest * rng.random())
    for _ in range(2 if is_frayed else 0):
        colour = yarns[rng.choice([5, 5, 4, 1])] + rng.uniform(-0.03, 0.2)
        where = (depth > -0.1) & (depth < (0.15 if is_open else 1))
        _fray(canvas, where, radius, turn + rng.integers(2) * math.pi / 2, colour)
    return depth > -0.1


def stain(canvas: Canvas) -> np.ndarray:
    rng, form, side = canvas.rng, canvas.rng.random(), min(canvas.shape)
    if form < 0.16:  # a streak, often left by the cloth's own travel
        radius, turn = log_uniform(rng, 4, 16), int(rng.integers(2)) * math.pi / 2 + rng.normal(0, 0.14)
        depth = _blob(canvas, _place(canvas), (rng.uniform(0.2, 0.5) * max(canvas.shape), radius), turn, 0.08)
        cover = np.clip(depth * log_uniform(rng, 1.2, 3) + 0.4, 0, 1)
    elif form < 0.6:
        radius, long = log_uniform(rng, 4.5, side * 0.5), log_uniform(rng, 1, 2.5)
        depth = _blob(canvas, _place(canvas, 0.42), (radius * long, radius), rng.uniform(0, 4), rng.uniform(0, 0.25))
        cover = np.clip(depth * log_uniform(rng, 1.1, 2 + radius / 3) + 0.5, 0, 1)
    else:  # smears, pen strokes and splashes
        marks, radius, at, turn = _blank(canvas), log_uniform(rng, 2.5, side / 10), _place(canvas), rng.uniform(0, 4)
        for _ in range(rng.choice([1, 1, 2, 3, 5])):
            size = (rng.uniform(8 * radius**0.7, 1.4 * side) if form < 0.93 else radius, 2 * radius)
            spot, heading = at + rng.normal(0, 3 * radius, 2), turn + rng.normal(0, 0.5)
            _stroke(marks, canvas, spot, heading, size, log_uniform(rng, 0.05, 0.3))
        cover = _soft(marks, log_uniform(rng, 0.8, 1 + radius / 2))
    drawn = cover > 0.3
    cover = cover * (
        1 + rng.uniform(0, 0.3) * ripple(rng, canvas.shape, log_uniform(rng, 4, 40), log_uniform(rng, 4, 40))
    )
    strength = log_uniform(rng, canvas.faintest * (0.7 + 4 / radius), max(min(1.6, radius / 9), 3 * canvas.faintest))
    change = np.full(3, -strength if rng.random() < 0.96 else min(strength, 0.25))
    if rng.random() < 0.5:  # a dye takes some colours and leaves the others
        change *= rng.permutation([rng.uniform(-0.3, 0.4), rng.uniform(0, 1), rng.uniform(1.2, 2.2)]) * (
            1 + (radius < 8)
        )
        change[1] = max(change[1], -strength)  # in a grey picture, a small black stain would be a hole
    if rng.random() < (0.7 if strength > 0.7 else 0.15):  # ink or grease hides part of the pattern
        canvas.paint(cover.clip(0, 1) * rng.uniform(0.3, 0.95), canvas.usual, 0.9)
    if rng.random() < 0.3:  # dirt lies on the crowns of the threads
        cover = cover * (1 + canvas.weave / canvas.weave.std() * rng.uniform(0.1, 0.5)).clip(0, 2)
    canvas.tint(cover, change)
    return drawn


def _along_a_pick(canvas: Canvas, widest_px: float) -> np.ndarray:
    rng, (x, y), (at_x, at_y) = canvas.rng, canvas.grid, _place(canvas, 0.4)
    half_px = log_uniform(rng, 0.7, 4) if rng.random() < 0.6 else log_uniform(rng, 3, widest_px / 2)
    reach_px = 9999 if rng.random() < 0.55 else max(log_uniform(rng, 26, canvas.shape[1] / 2), half_px * 2)
    wander = ripple(rng, (1, canvas.shape[1]), 1, log_uniform(rng, 25, 250)) * log_uniform(rng, 0.1, 1.5)
    bow = (x - float(at_x)) ** 2 * float(rng.normal(0, 2e-4) * (rng.random() < 0.3))
    off = y - float(at_y) - (x - float(at_x)) * float(rng.normal(0, 0.02)) - wander - bow
    ends = np.clip((reach_px - abs(x - float(at_x))) / log_uniform(rng, 2, 20) + 0.5, 0, 1)
    cover = np.clip((half_px - abs(off)) / log_uniform(rng, 0.8, 1 + half_px / 2) + 0.5, 0, 1) * ends
    drawn, form = cover > 0.3, rng.random()
    if half_px > 4 and reach_px < 9999:  # a short bar that left the weave as it was would be a stain
        form = rng.choice([rng.uniform(0.2, 0.7), 0.9], p=[0.75, 0.25])
    if rng.random() < 0.4:  # it comes and goes
        cover = cover * (0.7 + 0.4 * ripple(rng, canvas.shape, 8 * half_px, log_uniform(rng, 5, 40))).clip(0, 1)
    if reach_px == 9999 and rng.random() < 0.3:  # past a missing thread the weave is out of step
        canvas.displace(0, np.tanh(off) * rng.uniform(0.7, 2.5))
    if form < 0.35:  # the neighbours close up, or lie apart
        canvas.displace(
            cover * rng.uniform(-3, 3), np.tanh(off / half_px) * ends * rng.uniform(-1, 1) * min(half_px, 4)
        )
    if form > 0.88 and half_px > 2:  # the other threads float loose across it
        canvas.displace(*(cover * 2 * ripple(rng, canvas.shape, 12, 5) for _ in range(2)))
        canvas.weave += cover * ripple(rng, canvas.shape, 9, 2.5) * log_uniform(rng, 1, 3) * canvas.faintest
    if 0.2 < form < 0.7:
        canvas.paint(cover * rng.uniform(0.4, 1), canvas.some_yarn(), rng.uniform(0, 0.7))
    strength = log_uniform(rng, (0.4 if reach_px == 9999 else 0.8) * canvas.faintest, 2 if form < 0.7 else 0.5)
    canvas.tint(cover, -strength if rng.random() < 0.6 else min(strength, 0.7))
    if rng.random() < 0.12:  # yarn of another colour
        canvas.tint(cover, rng.normal(0, 0.25, 3))
    for _ in range(rng.integers(1, 5) if rng.random() < 0.25 and half_px < 5 else 0):  # the broken thread, woven in
        spot = np.array([at_x + rng.uniform(-1, 1) * min(reach_px, 90), at_y + rng.normal(0, 1.5)])
        lump = np.clip(_blob(canvas, spot, (log_uniform(rng, 4, 12), log_uniform(rng, 3, 9)), 0, 0.3) * 2, 0, 1)
        canvas.paint(lump, canvas.usual + rng.choice([-1, -1, 1]) * log_uniform(rng, 1, 3) * canvas.faintest, 0.3)
    return drawn


def _bar(canvas: Canvas) -> np.ndarray:
    """Several neighbouring picks of the wrong yarn, each of which starts and ends at its own place."""
    rng, (x, y), (at_x, at_y) = canvas.rng, canvas.grid, _place(canvas, 0.35)
    half_px, rows = log_uniform(rng, 3, 18), (canvas.shape[0], 1)
    reach_px = log_uniform(rng, max(24, 1.8 * half_px), canvas.shape[1])
    ends = reach_px - abs(x - float(at_x) + ripple(rng, rows, 2.5) * log_uniform(rng, 0.5, 5))
    cover = np.clip(half_px - abs(y - float(at_y)), 0, 1) * np.clip(ends / 3, 0, 1)
    yarns = (rng.uniform(0.7, 1.3) + rng.uniform(0, 0.4) * ripple(rng, canvas.shape, 2.5, 60)).clip(0, 1)
    darkest = min((canvas.some_yarn() for _ in range(8)), key=np.sum)
    canvas.paint(cover * yarns, darkest - log_uniform(rng, 0.2, 1.5), rng.uniform(0.3, 1))
    return cover > 0.3


def pick(canvas: Canvas) -> np.ndarray:
    return _bar(canvas) if canvas.rng.random() < 0.15 else _along_a_pick(canvas, 64)


def end(canvas: Canvas) -> np.ndarray:
    turned = canvas.turned()
    drawn = _along_a_pick(turned, 28)
    back = turned.turned()
    canvas.weave, canvas.colours = back.weave, back.colours
    return drawn.T


def knot(canvas: Canvas) -> np.ndarray:
    """Also neps, fuzz balls and slubs."""
    rng, at = canvas.rng, _place(canvas, 0.4)
    is_light, turn = rng.random() < 0.55, int(rng.integers(2)) * math.pi / 2 + rng.normal(0, 0.15)
    radius = log_uniform(rng, 1.8, 11 if is_light else 6)
    radii = (radius * log_uniform(rng, 1, 1.5 if radius > 5 else 5), radius)
    if is_slub := is_light and rng.random() < 0.45:
        radii, turn = (log_uniform(rng, 25, 90), log_uniform(rng, 2.5, 7)), rng.normal(0, 0.02)
    depth = _blob(canvas, at, radii, turn, rng.uniform(0, 0.08 if is_slub else 0.2))
    cover = np.clip(depth * log_uniform(rng, 1.2, 5) + 0.5, 0, 1)
    if rng.random() < 0.4:
        canvas.displace(*(np.clip(depth + 1.5, 0, 1) * ripple(rng, canvas.shape, 9) for _ in range(2)))
    change = log_uniform(rng, 0.06 + 1.3 * canvas.faintest, max(0.6, 3 * canvas.faintest)) * (1 if is_light else -1)
    colour = canvas.colours[int(at[1]), int(at[0])] + change
    colour = _WHITE - 0.1 if is_light and rng.random() < 0.15 else colour
    if is_slub and rng.random() < 0.5:  # it is woven in, and takes the pattern
        canvas.tint(cover, change)
        canvas.weave *= 1 - cover * rng.uniform(0, 0.8)
    else:
        _lay_yarn(canvas, cover, colour, rng.choice([0, rng.uniform(0, 0.35)]))
    canvas.weave += cover * ripple(rng, canvas.shape, 3) * rng.uniform(0, 0.15 if is_slub else 0.4) * abs(change)
    return depth > -0.1


def seam(canvas: Canvas) -> np.ndarray:
    """Two pieces sewn together, right across. A print often misses the cloth beside it."""
    rng, (x, y), (_, at_y) = canvas.rng, canvas.grid, _place(canvas, 0.38)
    bend = ripple(rng, (1, canvas.shape[1]), 1, log_uniform(rng, 60, 300)) * log_uniform(rng, 0.4, 5)
    off = y - float(at_y) - (x - x.mean()) * float(rng.normal(0, rng.choice([0.03, 0.03, 0.15]))) - bend
    half_px = log_uniform(rng, 5, min(28, canvas.shape[0] / 7))
    if rng.random() < 0.6:
        canvas.displace((off > 0) * rng.uniform(-20, 20), (off > 0) * rng.uniform(-20, 20))
    pucker = np.exp(-abs(off) / (2 * half_px))
    canvas.weave += pucker * ripple(rng, canvas.shape, 40, log_uniform(rng, 6, 25)) * rng.uniform(0, 0.1)

    def band(middle_px: float, half_width_px: float, ragged: float = 0.0) -> np.ndarray:
        rim = half_width_px * (1 + ragged * ripple(rng, canvas.shape, 30, log_uniform(rng, 5, 40)))
        return np.clip((rim - abs(off - middle_px)) / (1 + ragged * half_width_px) + 0.5, 0, 1)

    drawn, is_bare = band(0, half_px + 2) > 0.5, rng.random() < (0.45 if canvas.is_printed else 0.25)
    for _ in range(rng.integers(1, 3) if is_bare else 0):
        bare = band(rng.normal(0, 1.3 * half_px), log_uniform(rng, 4, 2.5 * half_px), rng.uniform(0.05, 0.5))
        if rng.random() < 0.5:  # the ink thins out in specks
            fade = 1.5 - abs(off - rng.normal(0, half_px)) / log_uniform(rng, half_px, 4 * half_px)
            bare = np.clip(2 * fade + 0.4 * ripple(rng, canvas.shape, 2), 0, 1)
        canvas.paint(bare * rng.uniform(0.6, 1), _WHITE + rng.uniform(-0.15, 0.15), 0.6)
        drawn |= bare > 0.5
    if (form := rng.random()) < 0.35:
        canvas.paint(band(0, half_px) * rng.uniform(0.3, 1), canvas.some_yarn() + rng.uniform(-0.1, 0.4), 0.7)
    elif form < 0.7:  # the ridge catches the light
        canvas.tint(band(0, half_px, 0.08), rng.uniform(0.1, 0.5))
    canvas.tint(band(half_px * rng.choice([-1, 1]), log_uniform(rng, 1, 4), 0.25), -log_uniform(rng, 0.04, 0.9))
    thread = _WHITE + rng.uniform(-0.2, 0.15) if rng.random() < 0.65 else canvas.usual + rng.choice([-0.9, 0.5])
    phase = x * (2 * math.pi / log_uniform(rng, 6, 26)) + 0.5 * ripple(rng, canvas.shape, 99, 30)
    for middle_px in half_px * rng.uniform(0.3, 0.9) * np.array([-1, 1, 0][: rng.integers(1, 4)]):
        stitches = np.clip(2 * np.sin(phase + off * float(rng.normal(0, 0.3))) + rng.uniform(-0.5, 1.5), 0, 1)
        _lay_yarn(
            canvas, band(middle_px, log_uniform(rng, 1.2, 0.7 * half_px), 0.15) * stitches, thread, rng.uniform(0, 0.4)
        )
    if rng.random() < 0.3:  # printed over after sewing
        motifs = np.clip((ripple(rng, canvas.shape, log_uniform(rng, 35, 90)) - 0.9) * 8, 0, 1)
        canvas.tint(motifs, -log_uniform(rng, 0.4, 1.8) + rng.normal(0, 0.3, 3))
    return drawn


def other(canvas: Canvas) -> np.ndarray:
    """A crease that follows neither thread, a loose thread, or ink that is missing from a print."""
    rng, marks, form = canvas.rng, _blank(canvas), canvas.rng.random()
    if canvas.is_printed and form < 0.75:
        depth = _blob(canvas, _place(canvas), (log_uniform(rng, 8, 60), log_uniform(rng, 8, 40)), 0, 0.25)
        canvas.paint(np.clip(depth * 4 + ripple(rng, canvas.shape, 3), 0, 1) * (depth > -0.2), _WHITE - 0.15, 1)
        return depth > 0
    if rng.random() < 0.6:
        _stroke(
            marks,
            canvas,
            _place(canvas),
            rng.uniform(0, 4),
            (log_uniform(rng, 50, 250), log_uniform(rng, 1, 3.5)),
            0.35,
        )
        colour = canvas.usual + rng.choice([0.6, 0.6, -1.2]) + rng.normal(0, 0.2, 3)
        _lay_yarn(canvas, _soft(marks, 0.5), colour, rng.uniform(0, 0.3))
        return marks > 0
    turn = rng.uniform(0.35, 1.2) * rng.choice([-1, 1])
    _stroke(marks, canvas, _place(canvas), turn, (log_uniform(rng, 120, 500), log_uniform(rng, 3, 10)), 0.015)
    ridge = _soft(marks, log_uniform(rng, 1, 4))
    canvas.tint(ridge - np.roll(ridge, 6, int(abs(turn) > 0.8)), log_uniform(rng, 2, 5) * canvas.faintest)
    return ridge > 0.2


DRAW: dict[str, Callable[[Canvas], np.ndarray]] = {
    draw.__name__: draw for draw in (hole, stain, end, pick, knot, seam, other)
}
