"""The frames that teaching may rely on, and the bundle's description of how they look."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.cloth import Cloth, ClothReader
from edge_inspector.detection.dust import Covers
from edge_inspector.detection.grid import CELL_PX, cell_shape
from edge_inspector.detection.manifest import Finding, Manifest
from edge_inspector.detection.workers import Workers, all_cores, prepare_process
from edge_inspector.errors import InputError
from edge_inspector.teaching import same_place
from edge_inspector.teaching.look import count_different, learn_colours, learn_look, wrong_all_over
from edge_inspector.teaching.measure import Measures, first_impression, measure
from edge_inspector.teaching.options import Options, Progress
from edge_inspector.teaching.photos import (
    MIN_FRAMES,
    Photo,
    list_photos,
    random_samples,
    read_recording,
    require_enough,
    require_readable,
    spread,
)

_ENOUGH_FRAMES = 20
_MOST_THREADS = 4  # each holds a frame
_Result = TypeVar("_Result")


class LoneLineError(InputError):
    """Only a person can say whether a thin line in every frame is woven in on purpose."""

    def __init__(self, findings: Sequence[Finding], picture: bytes, warp_axis: str) -> None:
        self.findings, self.picture = tuple(findings), picture
        boxes = [finding.box[::2] if warp_axis == "y" else finding.box[1::2] for finding in findings]
        places = ", ".join(str(start + wide // 2) for start, wide in boxes)
        super().__init__(
            f"a thin line runs along the warp through most frames, at {(warp_axis == 'y' and 'x') or 'y'} = {places} px"
        )


@dataclass
class TeachingSet:
    folder: Path
    photos: list[Photo]
    blank_bundle: Bundle  # knows the look of the cloth, and has no detector yet
    measures: dict[Photo, Measures]
    workers: Workers
    progress: Progress
    left_out: dict[str, str]
    warnings: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    picture: bytes | None = None  # of the findings

    def read(self, photo: Photo) -> tuple[Cloth, np.ndarray | None]:
        """The cloth, and its cells that must not be learned."""
        frame = photo.read(self.blank_bundle.manifest.look.brightness)
        cloth = ClothReader(self.blank_bundle).read_unchecked(frame)
        hidden = Covers(self.blank_bundle).present(cloth.flat, cloth.box, frame.shape[:2]).cells
        for x, y, width, height in (finding.box for finding in self.findings if finding.kind == "running_defect"):
            hidden = np.zeros(cell_shape(cloth.flat.shape), bool) if hidden is None else hidden
            rows, columns = (
                slice(max(0, (start - 16) // CELL_PX), max(0, (start + size + 16) // CELL_PX))
                for start, size in ((y - cloth.box.y, height), (x - cloth.box.x, width))
            )
            hidden[rows, columns] = True
        return cloth, hidden

    def each(self, stage: str, work: Callable[[Photo], _Result], photos: Sequence[Photo]) -> Iterator[_Result]:
        return self.progress.through(stage, self.workers.each(work, photos), len(photos))

    def leave_out(self, reasons: dict[str, str]) -> None:
        self.left_out |= reasons
        self.photos = [photo for photo in self.photos if photo.name not in reasons]
        require_enough(self.photos, self.folder, self.left_out)


def _look_at_same_places(frames: TeachingSet, options: Options) -> None:
    bundle, samples = frames.blank_bundle, random_samples(frames.photos)
    shape = Counter(frames.measures[photo].frame_shape for photo in samples).most_common(1)[0][0]
    photos = spread([photo for photo in samples if frames.measures[photo].frame_shape == shape], same_place.MAX_FRAMES)
    if len(photos) < same_place.MIN_FRAMES:
        return

    def whole(photo: Photo) -> tuple[np.ndarray, np.ndarray]:
        cloth = frames.read(photo)[0]
        x, y, width, height = cloth.box
        margins = y, shape[0] - y - height, x, shape[1] - x - width
        pixels = cloth.pixels if bundle.channels == 3 else cloth.grey
        flat = cv2.copyMakeBorder(cloth.flat, *margins, cv2.BORDER_CONSTANT)
        return flat, cv2.copyMakeBorder(pixels, *margins, cv2.BORDER_REPLICATE)

    manifest = bundle.manifest
    found = same_place.find_same_place(frames.each("same_place", whole, photos), manifest.look, manifest.warp_axis)
    if not found.findings:
        return
    frame = photos[len(photos) // 2].read(manifest.look.brightness)
    lines = [finding for finding in found.findings if finding.kind == "lone_line"]
    if lines and options.lone_line is None:
        raise LoneLineError(lines, same_place.picture_of(lines, frame), manifest.warp_axis)
    answer = {"kind": "running_defect" if options.lone_line == "defect" else "woven_line"}
    frames.findings = [finding.model_copy(update=answer) if finding in lines else finding for finding in found.findings]
    frames.picture = same_place.picture_of(frames.findings, frame)
    frames.blank_bundle = bundle.extended(arrays=found.arrays, **found.fields)


def survey(folder: Path, options: Options, progress: Progress | None = None) -> TeachingSet:
    prepare_process()
    workers, progress = Workers(options.threads or min(all_cores(), _MOST_THREADS)), progress or Progress()
    photos, recording = list_photos(folder, options.vouched), read_recording(folder)
    require_enough(photos, folder, {})
    try:
        rough, warp_axis = first_impression(random_samples(photos), options.warp_axis or recording.warp_axis, workers)

        def measured(index: int) -> Measures:
            return measure(photos[index], rough, warp_axis, len(photos), np.random.default_rng([options.seed, index]))

        frames = list(progress.through("reading", workers.each(measured, range(len(photos))), len(photos)))
    except InputError:
        require_readable(photos)
        raise
    left_out = wrong_all_over(frames)
    frames = [frame for frame in frames if frame.photo.name not in left_out]
    measures = {frame.photo: frame for frame in frames}
    require_enough([*measures], folder, left_out)

    warnings = []
    coloured = sum(frame.colour is not None for frame in frames)
    if 0 < coloured < len(frames) and not options.grey:
        warnings.append(
            f"{len(frames) - coloured} of the {len(frames)} frames are grey, so the style is taught in grey."
        )
    in_colour = coloured == len(frames) and not options.grey
    look, arrays = learn_look(frames, in_colour)
    manifest = Manifest(
        style=options.style or recording.style or options.fallback_style,
        preset=options.preset,
        channels=3 if in_colour else 1,
        mm_per_px=options.mm_per_px or recording.mm_per_px,
        warp_axis=warp_axis,
        look=look,
        colours=learn_colours(frames) if in_colour else None,
    )
    if len(frames) < _ENOUGH_FRAMES:
        warnings.append(
            f"{len(frames)} frames are too few to set a threshold by with confidence. "
            f"Teach from {_ENOUGH_FRAMES} or more, taken all along a roll."
        )
    found = TeachingSet(
        folder, [*measures], Bundle(manifest, {}, arrays), measures, workers, progress, left_out, warnings
    )
    different = count_different(frames)
    if different < max(MIN_FRAMES, len(frames) / 2):  # then the cloth itself stays put, and would pass for dust
        warnings.append(
            f"The frames are too alike to set a threshold by: only {different} of {len(frames)} differ. "
            "Expect false alarms; move the cloth on between pictures and teach again."
        )
    else:
        _look_at_same_places(found, options)
    return found
