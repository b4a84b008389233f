"""A fabric's test pictures and their masks, as public data sets name and save them."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from edge_inspector.errors import InputError
from edge_inspector.imaging.images import find_images, read_image

log = logging.getLogger(__name__)

# Folder names, in lower case with spaces, hyphens and underscores taken out.
_TESTS = ("test", "testing", "testset", "testpublic")
_MASKS = ("groundtruth", "groundtruths", "gt", "mask", "masks", "maskimages", "label", "labels", "annotations")
_GOOD = ("good", "ok", "normal", "defectfree", "nodefect", "nodefects", "nodefectimages", "nondefective", "faultless")
_MASK_ENDING = re.compile(r"[ _-](mask|gt|label|seg)\d*$", re.IGNORECASE)


@dataclass(frozen=True)
class Sample:
    path: Path
    name: str  # within the test folder
    defective: bool
    masks: tuple[Path, ...]  # one for the picture, or one for each of its defects

    def truth(self, shape: tuple[int, ...]) -> np.ndarray | None:
        masks = [read_mask(path) for path in self.masks]
        for path, mask in zip(self.masks, masks, strict=True):
            if mask.shape != shape[:2]:
                raise InputError(f"{path}: the mask is not the size of {self.path.name}")
        if masks and not np.any(masks):
            log.warning("%s: the mask is empty, so the pixel measures leave this picture out", self.masks[0])
            return None
        return np.any(masks, axis=0) if masks else None


def read_mask(path: Path) -> np.ndarray:
    """True on the defect: what differs from the ground, which is black, clear, or the colour of most of the border."""
    read_image(path)  # refuses what is damaged or too large, but would scale the labels and drop the alpha
    with Image.open(path) as stored:
        image = ImageOps.exif_transpose(stored)
        plain = image.mode == "L" or image.mode.startswith("I")
        pixels = np.atleast_3d(np.asarray(image if plain else image.convert("RGBA"))).astype(np.int32)
    if not plain and pixels[..., 3].min() < 128 and np.ptp(pixels[..., 3]):
        pixels = pixels[..., 3:]
    pixels = pixels[..., :3]
    highest = pixels.max(axis=2)
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    ground = np.median(border, axis=0)
    if highest.min() == 0 and border.max(axis=1).min() > 0 and np.median(highest) > 0:
        log.warning("%s: the mask is mostly light; it is read with light as the defect and black as good cloth", path)
    if highest.min() == 0 or not np.ptp(highest):
        ground = np.zeros_like(ground)
    gaps = np.abs(pixels - ground).max(axis=2)
    # Labels lie in flat patches. JPEG's ripples and a resized edge do not, and are split at half height.
    faint = np.where(gaps > gaps.max() / 2, 0, gaps).astype(np.float32)
    patch = np.ones((3, 3), np.uint8)
    flat = (faint > 0) & (cv2.erode(faint, patch) == cv2.dilate(faint, patch))
    labels = [label for label in np.unique(faint[flat]) if flat[faint == label].mean() > 0.25]
    return (gaps > gaps.max() / 2) | np.isin(faint, labels)


def _plain(name: str) -> str:
    return re.sub(r"[ _-]", "", name).lower()


def _folders(parent: Path, names: Sequence[str]) -> list[Path]:
    return [path for path in sorted(parent.iterdir()) if path.is_dir() and _plain(path.name) in names]


def _warn_of(paths: Sequence[Path], what: str) -> None:
    if paths:
        log.warning("%s: %d, such as %s", what, len(paths), paths[0])


def list_samples(fabric: Path) -> list[Sample]:
    tests = _folders(fabric, _TESTS) if fabric.is_dir() else []
    if not tests:
        raise InputError(f"{fabric}: has no folder test/ (with test/good/ and a folder for each kind of defect)")
    test = tests[0]
    _warn_of(tests[1:], f"Test folders passed over for {test.name}/")
    mask_folders = [folder for folder in _folders(fabric, _MASKS) + _folders(test, _MASKS) if any(folder.iterdir())]
    pictures = find_images([test], skip=mask_folders)
    masks: dict[tuple[str, str], list[Path]] = defaultdict(list)  # by the kind's folder and the name

    def note(mask: Path, within: Path) -> None:
        masks[_plain(mask.parent.relative_to(within).as_posix()), mask.stem.lower()].append(mask)

    for folder in mask_folders:
        for mask in find_images([folder]):
            note(mask, folder)
    stems = {path.with_suffix("") for path in pictures}
    for path in pictures:
        if _MASK_ENDING.search(path.stem) and path.with_name(_MASK_ENDING.sub("", path.stem)) in stems:
            note(path, test)
    for (kind, stem), paths in list(masks.items()):
        if _MASK_ENDING.search(stem):
            masks[kind, _MASK_ENDING.sub("", stem)].extend(paths)
    unused = {path for paths in masks.values() for path in paths}

    samples = []
    for path in [path for path in pictures if path not in unused]:
        inside = path.relative_to(test)
        if len(inside.parts) == 1:
            raise InputError(f"{path}: put it in test/good/, or in a folder named for its kind of defect")
        defective, stem = _plain(inside.parts[0]) not in _GOOD, path.stem.lower()
        own = masks.get((_plain(inside.parent.as_posix()), stem)) or masks.get((".", stem), [])
        unused -= set(own)
        samples.append(Sample(path, inside.as_posix(), defective, tuple(own) if defective else ()))
    _warn_of(sorted(unused), "Masks that match no picture")
    if masks:
        _warn_of([one.path for one in samples if one.defective and not one.masks], "Defective pictures with no mask")
    if all(sample.defective for sample in samples):
        log.warning("%s: has no folder good/, so every picture counts as defective", test)
    return samples
