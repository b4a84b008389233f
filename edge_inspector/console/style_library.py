"""The bundles that the weaver can switch between, each stored under its SHA-256."""

import hashlib
import logging
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge_inspector.console.refusal import Refusal
from edge_inspector.console.storage import MB, require_room
from edge_inspector.console.words import translatable
from edge_inspector.errors import InputError
from edge_inspector.files import write_atomically
from edge_inspector.line.api import StyleStatus
from edge_inspector.settings.schema import Settings

log = logging.getLogger(__name__)
BUDGET_BYTES = 1000 * MB
NO_ROOM = translatable("That needs {wanted} MB, and there is room for {room}. Remove a style that is no longer woven.")


@dataclass(frozen=True)
class StoredStyle:
    id: str
    name: str
    added_at: float
    path: Path


class StyleLibrary:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._folder = settings.records.folder / "styles"
        self._adding = threading.Lock()

    def styles(self) -> dict[str, StoredStyle]:
        """By id. The name is kept in a file beside each bundle, so that listing opens none of them."""
        return {
            label.stem: StoredStyle(label.stem, label.read_text("utf-8"), label.stat().st_mtime, path)
            for label in self._folder.glob("*.name")
            if (path := label.with_suffix(".bundle")).is_file()
        }

    def add(self, bundle: bytes) -> tuple[StoredStyle, bool]:
        """Keeps a bundle only if it would run on this line. Also says whether it is new here."""
        style_id = hashlib.sha256(bundle).hexdigest()
        with self._adding:
            if (known := self.styles().get(style_id)) and known.path.read_bytes() == bundle:
                return known, False
            require_room(self._folder, len(bundle), BUDGET_BYTES, NO_ROOM)
            draft = self._folder / ".upload"
            try:
                with write_atomically(draft) as file:
                    file.write(bundle)
                self._try_out_and_shelve(draft)
            except InputError as error:
                raise _unusable(str(error).removeprefix(f"{draft}: ")) from None
            finally:
                draft.unlink(missing_ok=True)
        return self.styles()[style_id], True

    def keep(self, running: StyleStatus | None) -> None:
        """A style that came from the config, before another takes its place: the weaver may want it back."""
        if running and running.bundle_sha256 not in self.styles():
            try:
                self.add(running.bundle_path.read_bytes())
            except (OSError, InputError) as error:
                log.warning("Cannot keep a copy of %s: %s", running.bundle_path, error)

    def remove(self, style: StoredStyle) -> None:
        style.path.with_suffix(".name").unlink()
        style.path.unlink()

    def _try_out_and_shelve(self, path: Path) -> None:
        """Runs the models here first: if they crash a process, it is the console's and not the line's."""
        from edge_inspector.line.style import load_style, shelve  # LiteRT's memory is spent only after an upload

        style = load_style(path, self._settings)
        style.inspector.inspect(np.random.default_rng(0).integers(64, 192, (128, 128, 3), np.uint8))
        shelve(self._settings.records.folder, path, style.status.bundle_sha256, style.status.name)


def _unusable(cause: str) -> Refusal:
    """A weaver needs to know what to do. The loader's own words, which name members and checksums, are for programs."""
    if "taught" in cause:
        return Refusal("That bundle was taught with another camera. Teach the style at this loom.", detail=cause)
    if "newer" in cause:
        return Refusal("That bundle needs a newer inspector. Update this one first.", detail=cause)
    return Refusal("That file cannot be used: it is damaged, or it is not a bundle.", detail=cause)
