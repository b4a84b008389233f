"""The bundles that the weaver can switch between, each stored under its SHA-256."""

import shutil
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from edge_inspector.console.storage import MB, require_room
from edge_inspector.errors import InputError
from edge_inspector.files import write_atomically
from edge_inspector.settings.schema import Settings

BUDGET_BYTES = 1000 * MB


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

    def add(self, source: IO[bytes], size_bytes: int) -> StoredStyle:
        """Keeps a bundle only if it would run on this line."""
        with self._adding:
            require_room(self._folder, size_bytes, BUDGET_BYTES, "Remove a style that is no longer woven.")
            draft = self._folder / ".upload"
            try:
                with write_atomically(draft) as file:
                    shutil.copyfileobj(source, file)
                style_id, name = self._try_out(draft)
                draft.replace(self._folder / f"{style_id}.bundle")
            except InputError as error:
                raise InputError(f"That file cannot be used: {str(error).removeprefix(f'{draft}: ')}") from None
            finally:
                draft.unlink(missing_ok=True)
            with write_atomically(self._folder / f"{style_id}.name") as file:
                file.write(name.encode())
        return self.styles()[style_id]

    def remove(self, style: StoredStyle) -> None:
        style.path.with_suffix(".name").unlink()
        style.path.unlink()

    def _try_out(self, path: Path) -> tuple[str, str]:
        """Runs the models here first: if they crash a process, it is the console's and not the line's."""
        from edge_inspector.line.style import load_style  # LiteRT's memory is spent only after an upload

        style = load_style(path, self._settings)
        style.inspector.inspect(np.random.default_rng(0).integers(64, 192, (128, 128, 3), np.uint8))
        return style.status.bundle_sha256, style.status.name
