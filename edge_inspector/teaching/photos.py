"""The folder of good cloth. Pictures are read when they are needed, so memory does not grow with their number."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, ValidationError

from edge_inspector.detection.cloth import require_size
from edge_inspector.detection.manifest import Axis
from edge_inspector.errors import InputError
from edge_inspector.imaging.images import find_images, read_image

MIN_FRAMES = 4
VOUCHED_FOLDER = "vouched"
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Photo:
    path: Path
    name: str  # within the folder
    vouched: bool

    def read(self, brightness: float | None = None) -> np.ndarray:
        frame = read_image(self.path, brightness)
        try:
            require_size(frame)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None
        return frame


class Recording(BaseModel):
    """What `edge-inspector record` leaves beside its frames."""

    model_config = ConfigDict(allow_inf_nan=False)

    mm_per_px: PositiveFloat | None = None
    warp_axis: Axis | None = None
    style: Annotated[str, Field(min_length=1, max_length=200)] | None = None


def list_photos(folder: Path, vouched: Sequence[Path]) -> list[Photo]:
    if not folder.is_dir():
        raise InputError(
            f"{folder}: {'is a file, and teaching needs a folder' if folder.exists() else 'no such folder'}"
        )
    if missing := [path for path in vouched if not path.exists()]:
        raise InputError(f"{missing[0]}: no such picture or folder to vouch for")
    named = {path.resolve(): path for path in find_images(vouched)}
    photos = []
    for path in find_images([folder]):
        inside = path.relative_to(folder)
        is_vouched = named.pop(path.resolve(), None) is not None or VOUCHED_FOLDER in inside.parts[:-1]
        photos.append(Photo(path, inside.as_posix(), is_vouched))
    return photos + [Photo(path, path.name, True) for path in named.values()]


def require_readable(photos: Sequence[Photo]) -> None:
    """Names several broken pictures at once, so that they can all be dealt with before the next try."""
    errors = []
    for photo in photos:
        try:
            photo.read()
        except InputError as error:
            errors.append(str(error))
    if errors:
        raise InputError("; ".join(errors[:10]) + (f"; and {len(errors) - 10} more" if len(errors) > 10 else ""))


def read_recording(folder: Path) -> Recording:
    path = folder / "recording.json"
    if not path.exists():
        return Recording()
    try:
        return Recording.model_validate(json.loads(path.read_bytes()))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except ValueError as error:
        raise InputError(f"{path}: not JSON ({error})") from None


def require_enough(photos: Sequence[Photo], folder: Path, left_out: dict[str, str]) -> None:
    if photos and all(Path(photo.name).parts[0] == VOUCHED_FOLDER for photo in photos):
        raise InputError(f"{folder}: holds only places that were called false; teaching needs ordinary good cloth too")
    if len(photos) < MIN_FRAMES:
        lost = "".join(f"; {name} was left out ({why})" for name, why in list(left_out.items())[:3])
        raise InputError(f"{folder}: too few frames of good cloth ({len(photos)}); teaching needs {MIN_FRAMES}{lost}")


def random_samples(photos: Sequence[Photo]) -> list[Photo]:
    """Those that stand for the cloth at large. Vouched ones were picked as oddities, unless they are the bulk."""
    others = [photo for photo in photos if not photo.vouched]
    return others if len(others) >= MIN_FRAMES else list(photos)


def spread(items: Sequence[_Item], most: int) -> list[_Item]:
    """At most so many, evenly from first to last."""
    return [items[index] for index in np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]
