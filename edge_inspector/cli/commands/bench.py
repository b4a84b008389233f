"""`edge-inspector bench`."""

import json
import time
from pathlib import Path

import click

from edge_inspector.command_group import FiniteRange, detector_option, threads_option
from edge_inspector.errors import InputError

_MAX_BYTES = 100_000_000  # of frames held in memory


@click.command("bench")
@click.argument("bundle_path", metavar="BUNDLE", type=click.Path(path_type=Path))
@click.argument("image_dir", type=click.Path(path_type=Path))
@detector_option
@threads_option
@click.option("--seconds", type=FiniteRange(0, 3600), default=3.0, show_default=True, help="How long to time.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(
    bundle_path: Path, image_dir: Path, detector: str | None, threads: int | None, seconds: float, as_json: bool
) -> None:
    """Time a detector on the pictures in IMAGE_DIR, from decoded frames to defect regions."""
    from edge_inspector.detection.bundle import load_bundle
    from edge_inspector.detection.inspector import Inspector
    from edge_inspector.imaging.images import find_images, read_image

    bundle = load_bundle(bundle_path)
    inspector, frames, held_bytes = Inspector(bundle, detector, threads), [], 0
    for path in find_images([image_dir]):
        frame = read_image(path, bundle.manifest.look.brightness)
        try:
            # A refused frame never reaches the detector, and would flatter it. This pass also warms the caches.
            if inspector.inspect(frame).verdict != "uninspectable":
                frames.append(frame)
                held_bytes += frame.nbytes
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        if held_bytes > _MAX_BYTES:
            break
    if not frames:
        raise InputError(f"{image_dir}: no picture here can be inspected as style {bundle.style}")
    passes, elapsed_s, start = 0, 0.0, time.perf_counter()
    while not passes or elapsed_s < seconds:
        for frame in frames:
            inspector.inspect(frame)
        passes, elapsed_s = passes + 1, time.perf_counter() - start
    speed = passes * sum(frame.shape[0] * frame.shape[1] for frame in frames) / 1e6 / elapsed_s
    frame_ms = 1000 * elapsed_s / (passes * len(frames))
    if as_json:
        setting = {"detector": inspector.name, "threads": inspector.threads, "frames": len(frames)}
        click.echo(json.dumps(setting | {"megapixels_per_second": speed, "milliseconds_per_frame": frame_ms}))
    else:
        click.echo(f"{inspector.name}, {inspector.threads} threads: {speed:.1f} MP/s, {frame_ms:.1f} ms a frame")
