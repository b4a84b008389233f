"""Finding, reading and writing picture files."""

import logging
import math
import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np
from pi_heif import register_heif_opener
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from edge_inspector.errors import InputError

log = logging.getLogger(__name__)

SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".bmp", ".dib", ".tif", ".tiff", ".webp", ".gif"),
    *(".heic", ".heif", ".hif", ".avif", ".jp2", ".j2k", ".pgm", ".ppm", ".pbm", ".pnm"),
)
MAX_PIXELS = 50_000_000
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "PPM", "WEBP", "GIF", "JPEG2000", "AVIF", "HEIF")
_FORMAT_NAMES = "PNG, JPEG, BMP, TIFF, PGM, PPM, WebP, GIF, JPEG 2000, AVIF or HEIC"
_CLUTTER = ("thumbs.db", "desktop.ini", "__macosx", "@eadir", "recording.json")
_SENSOR_BITS = (8, 10, 12, 14, 16)

register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # MAX_PIXELS is lower, and is checked before anything is decoded
warnings.filterwarnings("ignore", module=r"PIL\.")  # damage that matters is raised as well


def _is_clutter(name: str) -> bool:
    """What operating systems, and a recording, leave beside pictures."""
    return name.startswith(".") or name.lower() in _CLUTTER


def _stop_walk(error: OSError) -> None:
    raise error


def _numeric_order(path: Path) -> tuple[list[list[str | int]], Path]:
    """frame2 comes before frame10."""
    pieces = (re.split(r"([0-9]+)", part) for part in path.parts)
    return [[int(piece) if index % 2 else piece for index, piece in enumerate(part)] for part in pieces], path


def _tally(others: Sequence[Path]) -> str:
    counts = Counter(path.suffix.lower() or "with no suffix" for path in others).most_common()
    files = "1 file" if len(others) == 1 else f"{len(others)} files"
    return f"passed over {files} ({', '.join(f'{count} {suffix}' for suffix, count in counts[:8])})"


def _images_in(folder: Path, skip: Sequence[Path]) -> list[Path]:
    files, visited = [], set(map(os.path.realpath, skip))
    for parent, folders, names in os.walk(folder, onerror=_stop_walk, followlinks=True):
        visited.add(os.path.realpath(parent))
        folders[:] = [f for f in folders if not _is_clutter(f) and os.path.realpath(Path(parent, f)) not in visited]
        files += [Path(parent, name) for name in names if not _is_clutter(name)]
    found = [path for path in files if path.suffix.lower() in SUFFIXES]
    others = [path for path in files if path.suffix.lower() not in SUFFIXES]
    if not found:
        raise InputError(f"{folder}: no pictures here ({_FORMAT_NAMES}){f'; {_tally(others)}' if others else ''}")
    if others:
        log.warning("%s: %s: pictures must be %s", folder, _tally(others), _FORMAT_NAMES)
    return sorted(found, key=_numeric_order)


def find_images(paths: Iterable[Path], skip: Sequence[Path] = ()) -> list[Path]:
    """Files as named, and the pictures under folders but not under `skip`, each once. A warning counts the rest."""
    found = (image for path in map(Path, paths) for image in (_images_in(path, skip) if path.is_dir() else [path]))
    return list(dict.fromkeys(found))


def _to_8_bits(pixels: np.ndarray, brightness: float | None) -> np.ndarray:
    """A file does not say how many of its 16 bits are used.

    Take the depth nearest `brightness` that holds most of the picture, or else the fewest bits that hold all but its
    glints and hot pixels.
    """
    sample = pixels.ravel()[:: pixels.size // 50_000 * 6 + 1]
    held = np.percentile(sample, 60 if brightness else 99)

    def gap(shift: int) -> float:
        return abs(math.log((np.minimum(sample >> shift, 255).mean() + 1e-3) / brightness)) if brightness else shift

    shift = min((bits - 8 for bits in _SENSOR_BITS if held < 1 << bits), key=gap)
    return np.minimum(pixels >> shift, 255).astype(np.uint8)


def _has_16_bits(image: ImageFile.ImageFile) -> bool:
    layout = image.tile[0][3] if image.tile else None
    if image.format == "PPM" and isinstance(layout, tuple) and isinstance(layout[-1], int):
        return layout[-1] > 255  # the highest value that its header allows
    return image.format != "BMP" and ";16" in str(layout)


def _decode(path: Path, brightness: float | None) -> np.ndarray:
    with Image.open(path, formats=_FORMATS) as image:
        if image.width * image.height > MAX_PIXELS:
            raise InputError(
                f"{path}: {image.width} x {image.height} pixels is past the limit of {MAX_PIXELS // 10**6} megapixels"
            )
        if image.format not in ("MPO", "HEIF") and getattr(image, "n_frames", 1) > 1:
            raise InputError(f"{path}: holds several pictures; save each as a file of its own")
        sixteen_bits = _has_16_bits(image)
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
        raise InputError(f"{path}: not a {_FORMAT_NAMES} picture") from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, RuntimeError, cv2.error) as error:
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
