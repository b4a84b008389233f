"""`edge-inspector bench`."""

import json
import time
from itertools import count, takewhile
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
    from edge_inspector.detection.inspector import LARGE_FRAME_PX, Inspector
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
    sizes_px = [frame.shape[0] * frame.shape[1] for frame in frames]

    def timed(frame_px: int, seconds: float) -> float:
        """Seconds a frame, over whole passes. Frames that count as large go one at a time."""
        start = time.perf_counter()
        passes = takewhile(lambda done: not done or time.perf_counter() - start < seconds, count())
        indices = (index for _ in passes for index in range(len(frames)))
        done = sum(1 for _ in inspector.each(lambda index: inspector.inspect(frames[index]).score, indices, frame_px))
        return (time.perf_counter() - start) / done

    frame_ms, alone_ms = 1000 * timed(max(sizes_px), seconds), 1000 * timed(LARGE_FRAME_PX, seconds / 4)
    speed = sum(sizes_px) / len(frames) / 1000 / frame_ms
    if as_json:
        setting = {"detector": inspector.name, "threads": inspector.threads, "frames": len(frames)}
        click.echo(
            json.dumps(
                setting | {"megapixels_per_second": speed, "milliseconds_per_frame": frame_ms, "latency_ms": alone_ms}
            )
        )
    else:
        click.echo(
            f"{inspector.name}, {inspector.threads} threads: {speed:.1f} MP/s, {frame_ms:.1f} ms a frame; "
            f"one frame alone, as on the line, takes {alone_ms:.1f} ms"
        )
