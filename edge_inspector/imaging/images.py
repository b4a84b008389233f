"""Finding, reading and writing picture files."""

import math
import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from edge_inspector.errors import InputError

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff")
MAX_PIXELS = 50_000_000
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF")
_SENSOR_BITS = (8, 10, 12, 14, 16)

Image.MAX_IMAGE_PIXELS = None  # MAX_PIXELS is lower, and is checked before anything is decoded
warnings.filterwarnings("ignore", module=r"PIL\.")  # damage that matters is raised as well


def _stop_walk(error: OSError) -> None:
    raise error


def _images_in(folder: Path, skip: Sequence[Path]) -> list[Path]:
    found, visited = [], set(map(os.path.realpath, skip))
    for parent, folders, names in os.walk(folder, onerror=_stop_walk, followlinks=True):
        visited.add(os.path.realpath(parent))
        folders[:] = [f for f in folders if not f.startswith(".") and os.path.realpath(Path(parent, f)) not in visited]
        found += [Path(parent, name) for name in names if name.lower().endswith(SUFFIXES) and not name.startswith(".")]
    if not found:
        raise InputError(f"{folder}: no pictures here (PNG, JPEG, BMP or TIFF)")
    return sorted(found)


def find_images(paths: Iterable[Path], skip: Sequence[Path] = ()) -> list[Path]:
    """Files as named, and the pictures under folders, each once. Not hidden files, other suffixes or `skip`."""
    found = (image for path in map(Path, paths) for image in (_images_in(path, skip) if path.is_dir() else [path]))
    return list(dict.fromkeys(found))


def _to_8_bits(pixels: np.ndarray, brightness: float | None) -> np.ndarray:
    """A file does not say how many of its 16 bits are used: take the fewest, or the depth nearest `brightness`."""
    highest, mean = int(pixels.max()), float(pixels.mean()) + 1e-3
    shifts = [bits - 8 for bits in _SENSOR_BITS if highest < 1 << bits]
    shift = min(shifts, key=lambda shift: abs(math.log(mean / (brightness * 2**shift))) if brightness else shift)
    return (pixels >> shift).astype(np.uint8)


def _decode(path: Path, brightness: float | None) -> np.ndarray:
    with Image.open(path, formats=_FORMATS) as image:
        if image.width * image.height > MAX_PIXELS:
            raise InputError(
                f"{path}: {image.width} x {image.height} pixels is past the limit of {MAX_PIXELS // 10**6} megapixels"
            )
        if image.format != "MPO" and getattr(image, "n_frames", 1) > 1:
            raise InputError(f"{path}: holds several pictures; save each as a file of its own")
        sixteen_bits = image.format != "BMP" and ";16" in str(image.tile)
        ImageOps.exif_transpose(image, in_place=True)  # decodes, and so finds a truncated file
        if image.mode.startswith("I;16") or (sixteen_bits and image.mode == "I"):
            return _to_8_bits(np.asarray(image).astype(np.uint16), brightness)
        if sixteen_bits:  # Pillow keeps only the upper byte of 16-bit colour
            pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
            if pixels is None:
                raise ValueError("unsupported 16-bit layout")
            return _to_8_bits(pixels, brightness)
        if image.mode in ("I", "F"):
            raise InputError(f"{path}: has 32-bit pixels; save it with 8 or 16 bits")
        if image.mode == "L":
            return np.asarray(image)
        return cv2.cvtColor(np.asarray(image if image.mode == "RGB" else image.convert("RGB")), cv2.COLOR_RGB2BGR)


def read_image(path: Path, brightness: float | None = None) -> np.ndarray:
    """The picture upright in 8 bits: H x W where it is grey, however it was saved, and otherwise H x W x 3 (BGR)."""
    try:
        pixels = _decode(path, brightness)
    except UnidentifiedImageError:
        raise InputError(f"{path}: not a PNG, JPEG, BMP or TIFF picture") from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, cv2.error) as error:
        cause = getattr(error, "strerror", None) or f"damaged picture ({' '.join(str(error).split())})"
        raise InputError(f"{path}: {cause}") from None
    if pixels.ndim == 3:
        blue, green, red = cv2.split(pixels)
        if np.array_equal(blue, green) and np.array_equal(green, red):
            return green
    return pixels


def write_image(path: Path, image: np.ndarray) -> None:
    """Save in the format that the suffix names."""
    path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())


def to_grey(frame: np.ndarray) -> np.ndarray:
    return frame if frame.ndim == 2 else cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
