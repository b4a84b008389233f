"""The frames that teaching may rely on, and the bundle's description of how they look."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.cloth import Cloth, ClothReader
from edge_inspector.detection.manifest import Manifest
from edge_inspector.errors import InputError
from model_tools.options import Options
from model_tools.survey import dust
from model_tools.survey.look import count_different, learn_look, wrong_all_over
from model_tools.survey.measure import first_impression, measure_all
from model_tools.survey.photos import (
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


@dataclass
class TeachingSet:
    folder: Path
    photos: list[Photo]
    blank_bundle: Bundle  # knows the look of the cloth, and has no detector yet
    left_out: dict[str, str]
    kept_out: list[Photo]  # these set the thresholds, and nothing learns from them
    warnings: list[str] = field(default_factory=list)

    def cloths(self, photos: Sequence[Photo]) -> Iterator[Cloth]:
        reader = ClothReader(self.blank_bundle)
        return (reader.read_unchecked(photo.read(self.blank_bundle.manifest.look.brightness)) for photo in photos)

    def leave_out(self, faults: dict[str, str]) -> None:
        self.left_out |= faults
        self.photos = [photo for photo in self.photos if photo.name not in faults]
        require_enough(self.photos, self.folder, self.left_out)
        self.kept_out = [photo for photo in self.kept_out if photo.name not in faults] or _to_keep_out(self.photos)


def _to_keep_out(photos: Sequence[Photo]) -> list[Photo]:
    return random_samples(photos)[2::4]


def _with_dust(bundle: Bundle, photos: Sequence[Photo]) -> Bundle:
    reader, flats = ClothReader(bundle), []
    for photo in spread(photos, dust.MAX_FRAMES):
        frame = photo.read(bundle.manifest.look.brightness)
        cloth, flat = reader.read_unchecked(frame), np.zeros(frame.shape[:2], np.int8)
        flat[cloth.box.y :, cloth.box.x :][: cloth.box.height, : cloth.box.width] = cloth.flat
        flats.append(flat)
    shape, count = Counter(flat.shape for flat in flats).most_common(1)[0]
    if count < dust.MIN_FRAMES:
        return bundle
    found, pictures = dust.find_dust([flat for flat in flats if flat.shape == shape])
    return bundle.extended(arrays=pictures, dust=found)


def survey(folder: Path, options: Options) -> TeachingSet:
    rng = np.random.default_rng(options.seed)
    photos, recording = list_photos(folder, options.vouched), read_recording(folder)
    require_enough(photos, folder, {})
    try:
        rough, warp_axis = first_impression(random_samples(photos), options.warp_axis or recording.warp_axis)
        frames = measure_all(photos, rough, warp_axis, rng)
    except InputError:
        require_readable(photos)
        raise
    left_out = wrong_all_over(frames)
    frames = [frame for frame in frames if frame.photo.name not in left_out]
    photos = [frame.photo for frame in frames]
    require_enough(photos, folder, left_out)

    warnings = []
    coloured = sum(frame.colour is not None for frame in frames)
    if 0 < coloured < len(frames) and not options.grey:
        warnings.append(
            f"{len(frames) - coloured} of the {len(frames)} frames are grey, so the style is taught in grey."
        )
    in_colour = coloured == len(frames) and not options.grey
    look, arrays = learn_look(frames, in_colour)
    manifest = Manifest(
        style=options.style,
        preset=options.preset,
        channels=3 if in_colour else 1,
        mm_per_px=options.mm_per_px or recording.mm_per_px,
        warp_axis=warp_axis,
        look=look,
    )
    if len(frames) < _ENOUGH_FRAMES:
        warnings.append(
            f"{len(frames)} frames are too few to set a threshold by with confidence. "
            f"Teach from {_ENOUGH_FRAMES} or more, taken all along a roll."
        )
    bundle, different = Bundle(manifest, {}, arrays), count_different(frames)
    if different < max(MIN_FRAMES, len(frames) / 2):  # then the cloth itself stays put, and would pass for dust
        warnings.append(
            f"The frames are too alike to set a threshold by: only {different} of {len(frames)} differ. "
            "Expect false alarms; move the cloth on between pictures and teach again."
        )
    else:
        bundle = _with_dust(bundle, random_samples(photos))
    return TeachingSet(folder, photos, bundle, left_out, _to_keep_out(photos), warnings)
