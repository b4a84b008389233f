"""A style's one file: a zip of a manifest, networks and arrays, each under a checksum. It holds no code."""

import hashlib
import io
import json
import math
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from edge_inspector.detection.manifest import FORMAT_VERSION, Manifest
from edge_inspector.detection.names import DETECTORS
from edge_inspector.errors import InputError
from edge_inspector.files import write_atomically

MAX_BUNDLE_BYTES = 32 * 2**20  # packed or unpacked; a bundle is about 1 MB
_MANIFEST, _CHECKSUMS = "manifest.json", "checksums.json"
_SCALE_TOLERANCE = 0.151
# zipfile has no one error for damage: which it raises depends on the field that was hit.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError, OverflowError, MemoryError)


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    networks: Mapping[str, bytes]
    arrays: Mapping[str, np.ndarray]
    sha256: str = ""  # of the file it came from

    @property
    def style(self) -> str:
        return self.manifest.style

    @property
    def channels(self) -> int:
        return self.manifest.channels

    @property
    def mm_per_px(self) -> float | None:
        return self.manifest.mm_per_px

    @property
    def detectors(self) -> tuple[str, ...]:
        """Best first."""
        return tuple(name for name in DETECTORS if name in self.manifest.calibrations)

    def require_scale(self, camera_mm_per_px: float) -> None:
        if self.mm_per_px and not math.isclose(self.mm_per_px, camera_mm_per_px, rel_tol=_SCALE_TOLERANCE):
            raise InputError(
                f"style {self.style} was taught at {self.mm_per_px:.4g} mm a pixel, but the camera gives "
                f"{camera_mm_per_px:.4g}: record good cloth with this camera and teach it again"
            )

    def extended(
        self, networks: Mapping[str, bytes] | None = None, arrays: Mapping[str, np.ndarray] | None = None, **fields: Any
    ) -> "Bundle":
        """A copy with more networks and arrays, and these manifest fields changed."""
        return replace(
            self,
            manifest=self.manifest.model_copy(update=fields),
            networks={**self.networks, **(networks or {})},
            arrays={**self.arrays, **(arrays or {})},
        )


def _checksums(members: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(data).hexdigest() for name, data in members.items()}


def save_bundle(bundle: Bundle, path: Path) -> None:
    """The same bundle always gives the same bytes."""
    members = {_MANIFEST: bundle.manifest.model_dump_json(indent=1).encode()}
    members |= {f"{name}.tflite": model for name, model in bundle.networks.items()}
    for name, array in bundle.arrays.items():
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        members[f"{name}.npy"] = buffer.getvalue()
    members[_CHECKSUMS] = json.dumps(_checksums(members), indent=1).encode()
    with write_atomically(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


def _unpack(packed: bytes) -> dict[str, bytes]:
    too_large = InputError(f"larger than the limit of {MAX_BUNDLE_BYTES >> 20} MiB for a bundle, packed or unpacked")
    if len(packed) > MAX_BUNDLE_BYTES:
        raise too_large
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        if sum(entry.file_size for entry in entries) > MAX_BUNDLE_BYTES:
            raise too_large
        if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
            raise ValueError("unknown compression")
        # Naming the size stops a member that unpacks to more than it declares.
        return {entry.filename: archive.open(entry).read(entry.file_size) for entry in entries}


def _parse(packed: bytes) -> Bundle:
    members = _unpack(packed)
    if _MANIFEST not in members:
        raise InputError("not a style bundle: it has no manifest")
    fields = json.loads(members[_MANIFEST])
    version = fields.get("format_version") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"bundle format {version} is newer than this program reads ({FORMAT_VERSION}): update the inspector"
        )
    stated = json.loads(members.pop(_CHECKSUMS, b"{}"))
    if not isinstance(stated, dict):
        raise ValueError("no list of checksums")
    if changed := sorted(name for name, _ in _checksums(members).items() ^ {(n, str(s)) for n, s in stated.items()}):
        raise InputError(f"damaged or edited: {changed[0]!r} does not match its checksum")
    bundle = Bundle(
        Manifest.model_validate(fields),
        {name.removesuffix(".tflite"): data for name, data in members.items() if name.endswith(".tflite")},
        {
            name.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
            for name, data in members.items()
            if name.endswith(".npy")
        },
        hashlib.sha256(packed).hexdigest(),
    )
    if not bundle.detectors:
        raise ValueError("it has no detector")
    return bundle


def load_bundle(path: Path) -> Bundle:
    try:
        with open(path, "rb") as file:
            packed = file.read(MAX_BUNDLE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    try:
        return _parse(packed)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: bad manifest at {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except _DAMAGE as error:
        raise InputError(f"{path}: damaged, cut short or not a style bundle ({error})") from None
