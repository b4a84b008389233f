"""Putting many files in place together, or none of them."""

import filecmp
import os
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from edge_inspector.cli.backups.archive import SET_ASIDE, TRANSIENT


class Staging:
    """Each file is first written beside its place, under a hidden name. Leaving before `commit` undoes everything."""

    def __init__(self) -> None:
        self.new_folders: list[Path] = []
        self._drafts: dict[Path, Path] = {}
        self._retired: list[Path] = []
        self._moves: list[tuple[Path, Path]] = []

    def __enter__(self) -> "Staging":
        return self

    def __exit__(self, *_: object) -> None:
        for before, after in reversed(self._moves):
            if os.path.lexists(after) and not os.path.lexists(before):
                after.rename(before)
        for draft in self._drafts.values():
            draft.unlink(missing_ok=True)
        for folder in reversed(self.new_folders):
            with suppress(OSError):
                folder.rmdir()

    def make_folder(self, folder: Path) -> None:
        for missing in reversed([one for one in (folder, *folder.parents) if not one.exists()]):
            missing.mkdir()
            self.new_folders.append(missing)

    def draft_of(self, path: Path) -> Path:
        self.make_folder(path.parent)
        self._drafts[path] = path.with_name(f".{uuid4().hex}.part")
        return self._drafts[path]

    def retire(self, path: Path) -> None:
        """It is set aside, with nothing in its place."""
        if os.path.lexists(path):
            self._retired.append(path)

    def differing(self) -> list[Path]:
        """The files that would be replaced by something else."""
        return [
            path
            for path, draft in self._drafts.items()
            if os.path.lexists(path) and not (path.is_file() and filecmp.cmp(path, draft, shallow=False))
        ]

    def commit(self) -> list[Path]:
        """Nothing is deleted. Returns the new names of what was in the way."""
        mark = f"{SET_ASIDE}{time.strftime('%Y%m%d-%H%M%S')}-{uuid4().hex[:4]}"
        replaced = self.differing()
        aside = {path: _aside(path, mark) for path in (*replaced, *self._retired)}
        coming = [(draft, path) for path, draft in self._drafts.items() if path in aside or not os.path.lexists(path)]
        for before, after in (*aside.items(), *coming):
            self._moves.append((before, after))
            before.rename(after)
        for folder in {path.parent for path in (*self._drafts, *self.new_folders)}:
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        self._moves, self.new_folders = [], []
        for path, draft in self._drafts.items():
            if draft.exists() and not path.is_symlink():  # the same bytes are there, maybe with another mode or owner
                draft.replace(path)
        return [aside[path] for path in replaced]


def _aside(path: Path, mark: str) -> Path:
    """SQLite's log keeps its ending, so that the old records still open whole."""
    stem, dash, ending = path.name.rpartition("-") if path.name in TRANSIENT else (path.name, "", "")
    return path.with_name(f"{stem}{mark}{dash}{ending}")
