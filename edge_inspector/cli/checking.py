"""The findings of `edge-inspector check`."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, NamedTuple

from edge_inspector.cli.line_setup import start_loom
from edge_inspector.console.camera_aid import measure_picture
from edge_inspector.errors import InputError
from edge_inspector.hardware.devices import Board, Devices, open_devices
from edge_inspector.line.calibration.motion import watch_motion
from edge_inspector.line.camera import Sensors, Shot
from edge_inspector.line.detector import frames_at_once
from edge_inspector.line.speed_limits import speed_limits_mm_per_s
from edge_inspector.line.style import Style, load_style
from edge_inspector.line.styles import chosen_bundle
from edge_inspector.records.database import DATABASE_NAME
from edge_inspector.records.reader import reading
from edge_inspector.settings.limits import obstacles, seen_width_mm
from edge_inspector.settings.schema import Settings
from edge_inspector.settings.wiring import wired

_WATCH_S = 2.0
_TIMED_FRAMES = 8


class Finding(NamedTuple):
    verdict: Literal["ok", "FAIL", "skipped"]
    subject: str
    text: str


def _finding(subject: str, text: str, problem: str | None) -> Finding:
    return Finding("FAIL", subject, f"{text}. {problem}") if problem else Finding("ok", subject, text)


def check_rig(settings: Settings, on_the_board: bool) -> Iterator[Finding]:
    """From the config alone."""
    reasons = list(obstacles(settings, on_the_board))
    for reason in reasons:
        yield Finding("FAIL", "rig", f"it cannot be built: {reason}. See `edge-inspector plan`.")
    if not reasons:
        seen_mm, width_mm = seen_width_mm(settings), settings.cloth.width_mm
        yield Finding("ok", "rig", f"the cameras see {seen_mm:.0f} of the cloth's {width_mm:.0f} mm")


def check_line(settings: Settings, board: Board) -> Iterator[Finding]:
    """Drives no output."""
    style = None
    try:
        if path := _bundle_in_use(settings):
            style = load_style(path, settings)
        else:
            yield Finding("skipped", "bundle", "none is set, so focus and top speed are not judged")
    except (InputError, OSError) as error:
        yield Finding("FAIL", "bundle", str(error))
    with open_devices(settings, board) as devices, Sensors(settings, devices) as sensors:
        start_loom(board)
        seen = _watch_cameras(sensors)
        inspect_s = []
        for capture in sensors.captures:
            name = capture.settings.name
            if capture.stands and name not in seen:
                yield Finding(
                    "skipped", name, "it answers, and takes frames only by travel; check while the cloth runs"
                )
                continue
            if name not in seen or (seen[name][0] is seen[name][1] and not capture.stands):
                yield Finding("FAIL", name, capture.trouble() or sensors.travel.trouble or "it gives no frames")
                continue
            yield from _check_camera(*seen[name], style, sensors.is_replay)
            if style:
                inspect_s.append(_time_inspection(style, seen[name][1], frames_at_once(settings)))
        if settings.cameras[0].works_by_travel:
            yield from _check_counting(sensors)
        elif len(seen) == len(sensors.captures) and not sensors.is_replay:
            yield from _check_travel(settings, devices, sensors)
        for name, contact in devices.inputs.items():
            yield Finding("ok", f"input {name}", "on" if contact.read() else "off")
    if style and len(inspect_s) == len(settings.cameras):
        cause, speed = min(speed_limits_mm_per_s(settings, inspect_s).items(), key=lambda limit: limit[1])
        text = f"{speed * 0.06:.1f} m/min, limited by {cause}"
        text += f"; {style.status.detector} takes {max(inspect_s) * 1000:.0f} ms a frame"
        is_short = speed < settings.cloth.top_speed_mm_per_s
        yield _finding("top speed", text, "That is below cloth.top_speed_m_per_min." if is_short else None)


def check_outputs(settings: Settings, board: Board, confirm: Callable[[str], bool]) -> Iterator[Finding]:
    for name, wire in wired(settings.outputs).items():
        if not confirm(f"Switch the {name} output on for a moment?"):
            yield Finding("skipped", name, "not tried")
            continue
        with open_devices(settings, board, (name,)) as devices:
            on_s = wire.on_s if name == "marker" else 1.0
            devices.outputs[name].set(False)
            board.clock.sleep(0.2)
            devices.outputs[name].set(True, on_s)
            board.clock.sleep(on_s + 0.2)
        worked = confirm("Did it come on, and go off again?")
        yield _finding(name, f"pin {wire.pin}", None if worked else "Check its wiring, and active_high.")


def _bundle_in_use(settings: Settings) -> Path | None:
    if not (settings.records.folder / DATABASE_NAME).exists():
        return settings.detection.bundle
    with reading(settings.records.folder) as reader:
        return chosen_bundle(reader.state().get("bundle"), settings)


def _watch_cameras(sensors: Sensors) -> dict[str, tuple[Shot, Shot]]:
    """Each camera's first and last frame."""
    seen: dict[str, tuple[Shot, Shot]] = {}
    for shot in sensors.watch(15):
        if shot:
            seen[shot.camera.name] = seen.get(shot.camera.name, (shot,))[0], shot
        spans_s = {name: last.time_s - first.time_s for name, (first, last) in seen.items()}
        if all(one.trouble() or spans_s.get(one.settings.name, 0) >= _WATCH_S for one in sensors.captures):
            break
    return seen


def _check_camera(first: Shot, last: Shot, style: Style | None, is_replay: bool) -> Iterator[Finding]:
    camera, aid = last.camera, measure_picture(last.image)
    rate = (last.number - first.number) / (last.time_s - first.time_s or 1)
    is_slow = rate < 0.8 * camera.frames_per_s and not is_replay and not camera.works_by_travel
    text = f"{last.image.shape[1]} x {last.image.shape[0]} at {rate:.1f} frames a second"
    yield _finding(camera.name, text, f"The config asks for {camera.frames_per_s:g}." if is_slow else None)
    text = f"brightness {aid.brightness} of 255, {aid.clipped_percent:.1f}% clipped"
    yield _finding(f"{camera.name} exposure", text, None if aid.exposure == "good" else aid.advice)
    text = f"sharpness {aid.sharpness:.1f}, {min(aid.zones):.1f} in the softest ninth"
    if style is None:
        yield Finding("skipped", f"{camera.name} focus", f"{text}; turn the lens until it peaks")
        return
    reason = style.inspect(last).reason
    yield _finding(
        f"{camera.name} focus", text, "It is softer than when it was taught." if reason == "out of focus" else None
    )
    yield _finding(f"{camera.name} style", style.status.name, reason and f"The picture cannot be inspected: {reason}.")


def _time_inspection(style: Style, shot: Shot, at_once: int) -> float:
    """What a frame adds, when they are inspected as the line does it."""
    start_s = time.perf_counter()
    with ThreadPoolExecutor(at_once) as threads:
        list(threads.map(style.inspect, [shot] * _TIMED_FRAMES))
    return (time.perf_counter() - start_s) / _TIMED_FRAMES


def _check_counting(sensors: Sensors) -> Iterator[Finding]:
    """Frames that the encoder has made cannot check its scale."""
    counted_mm = sensors.travel.measured_mm
    problem = sensors.travel.trouble
    if counted_mm < -5:
        problem = "If the cloth is running forward, change the sign of travel.mm_per_count."
    if problem or counted_mm > 5:
        yield _finding("encoder", f"{counted_mm:+.0f} mm", problem)


def _check_travel(settings: Settings, devices: Devices, sensors: Sensors) -> Iterator[Finding]:
    motions = watch_motion(sensors, devices.read_counts, travel_px=320, patience_s=5)
    if motions is None:
        yield Finding("skipped", "travel", "the cloth was not seen to move; check again while it runs forward")
        return
    fix = "If the cloth is running forward, run `edge-inspector calibrate`."
    for camera, motion in zip(settings.cameras, motions, strict=True):
        problem = None if motion.cloth_moves == camera.cloth_moves else f"cloth_moves says {camera.cloth_moves}. {fix}"
        yield _finding(f"{camera.name} direction", f"the cloth moves {motion.cloth_moves}", problem)
    if devices.read_counts:
        seen_mm = motions[0].travel_px * settings.cameras[0].mm_per_px
        counted_mm = motions[0].counts * (settings.travel.mm_per_count or 0)
        problem = None
        if not counted_mm:
            problem = "It does not count: check its wheel, power and pins."
        elif abs(counted_mm - seen_mm) > 0.1 * seen_mm:
            problem = f"It counts {'backwards' if counted_mm < 0 else 'at another scale'}. {fix}"
        yield _finding("encoder", f"{counted_mm:+.0f} mm while the picture moved {seen_mm:.0f} mm", problem)
