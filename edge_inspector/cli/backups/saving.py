"""Making a backup. It only reads the box, so the line may run meanwhile."""

import os
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from edge_inspector.cli.backups.archive import (
    CONFIG,
    DATABASE,
    FILES,
    FORMAT_VERSION,
    RECORDS,
    SET_ASIDE,
    TRANSIENT,
    TRANSIENT_STATE,
    Access,
    ArchiveWriter,
    Manifest,
    Source,
    is_backup,
    named_paths,
    tidy,
    writing_archive,
)
from edge_inspector.errors import InputError
from edge_inspector.files import write_atomically
from edge_inspector.line.styles import chosen_bundle
from edge_inspector.records.database import DATABASE_NAME, explained, open_for_reading
from edge_inspector.records.reader import Reader
from edge_inspector.reports.documents import timestamp
from edge_inspector.settings.schema import Settings

_LEFT_OUT = {DATABASE_NAME, *TRANSIENT, *TRANSIENT_STATE, "reserve", "simulated", "lost+found"}
_INPUTS = re.compile(r"cameras\.\d+\.path|simulation\.photographs")  # a device, or pictures that stand in for one


def back_up(config: Path, settings: Settings, out: Path) -> list[str]:
    """Returns lines for the user: what was saved, and what was not."""
    out = _destination(out, settings.name)
    records, paths = tidy(settings.records.folder), named_paths(settings)
    notes: list[str] = []
    with _private_files(), write_atomically(out) as file, writing_archive(file) as archive:
        archive.add(CONFIG, config)
        # The folder goes before the database, so that its note of the events sent is never ahead of the events.
        folders = _add_folder(archive, records, tidy(config))
        rolls, in_use = _add_database(archive, settings, out.parent)
        if rolls is None:
            notes.append(f"Not saved: there are no records in {records}.")

        def add(what: str, path: Path) -> Source | None:
            if not path.is_file():
                notes.append(f"Not saved: {path} ({what}) is missing.")
                return None
            member = f"{FILES}/{what}/{path.name}"
            if path.is_relative_to(records) and f"{RECORDS}/{path.relative_to(records)}" in archive.members:
                member = f"{RECORDS}/{path.relative_to(records)}"
            else:
                archive.add(member, path)
            return Source(member=member, path=path)

        named = {}
        for key, (_, path) in paths.items():
            if _INPUTS.fullmatch(key):
                if path.is_file() or path.is_dir():
                    notes.append(f"Not saved: {path} ({key}), which stands in for a camera.")
            elif key != "records.folder" and (source := add(key, path)):
                named[key] = source
        chosen = add("style-in-use", tidy(in_use)) if in_use and in_use != settings.detection.bundle else None
        archive.finish(
            Manifest(
                format_version=FORMAT_VERSION,
                loom=settings.name,
                made_at=str(timestamp(time.time())),
                config=tidy(config),
                records=records,
                named=named,
                in_use=chosen,
                folders=folders,
                members=archive.members,
            )
        )
    bundles = sum(name.endswith(".bundle") for name in archive.members)
    size = f"{out.stat().st_size / 1e6:.1f} MB"
    return [f"Saved {settings.name} to {out}: rolls {rolls or 0}, bundles {bundles}, {size}.", *notes]


def _destination(out: Path, loom: str) -> Path:
    if out.is_dir():
        plain_name = re.sub(r"\W+", "-", loom)[:40].strip("-") or "loom"
        out /= f"{plain_name}-{time.strftime('%Y%m%d-%H%M%S')}.zip"
    if out.exists() and not (out.is_file() and (not out.stat().st_size or is_backup(out))):
        raise InputError(f"{out}: this is not an earlier backup, so it is not replaced; choose another name")
    if not out.parent.is_dir():  # making it would put the backup on the very card that it is to outlive
        raise InputError(f"{out.parent}: no such folder. If it is on a stick, is that mounted?")
    return out


@contextmanager
def _private_files() -> Iterator[None]:
    """A chmod would come too late, and fails on most USB sticks."""
    before = os.umask(0o077)
    try:
        yield
    finally:
        os.umask(before)


def _add_folder(archive: ArchiveWriter, records: Path, config: Path) -> dict[str, Access]:
    """All that the line and the console keep there, whatever it is. What they delete meanwhile is passed over."""

    def refuse(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    folders, seen = {}, set()
    for name, inner, files in os.walk(records, onerror=refuse, followlinks=True):
        folder = Path(name)
        if folder.resolve() in seen:  # a link back to a folder above
            inner.clear()
            continue
        seen.add(folder.resolve())
        within = Path(RECORDS, folder.relative_to(records))
        with suppress(FileNotFoundError):
            folders[str(within)] = Access.of(folder)
        inner[:] = sorted(one for one in inner if _is_kept(one, folder == records))
        for path in sorted(folder / one for one in files if _is_kept(one, folder == records)):
            with suppress(FileNotFoundError):
                if path != config and path.is_file() and not is_backup(path):
                    archive.add(str(within / path.name), path)
    return folders


def _is_kept(name: str, is_at_top: bool) -> bool:
    return not (name.startswith(".") or SET_ASIDE in name or (is_at_top and name in _LEFT_OUT))


def _add_database(archive: ArchiveWriter, settings: Settings, scratch: Path) -> tuple[int | None, Path | None]:
    """As of one moment. Returns the number of rolls, and the bundle that was in use then."""
    path = settings.records.folder / DATABASE_NAME
    if not path.exists():
        return None, None
    with TemporaryDirectory(prefix=".", dir=scratch) as folder:  # /tmp can be a small part of a board's memory
        copy_path = Path(folder, DATABASE_NAME)
        with closing(sqlite3.connect(copy_path)) as copy, closing(open_for_reading(path)) as source, explained(path):
            copy.execute("PRAGMA synchronous = OFF")
            try:
                source.backup(copy)
            except sqlite3.OperationalError as error:
                raise InputError(f"{scratch}: cannot copy the records here: {error}") from None
            copy.execute("PRAGMA journal_mode = DELETE")
            if copy.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":  # lest it replace a sound backup
                raise sqlite3.DatabaseError("database disk image is malformed")
            (rolls,) = copy.execute("SELECT count(*) FROM rolls").fetchone()
            in_use = chosen_bundle(Reader(copy).state().get("bundle"), settings)
        archive.add(DATABASE, path, copy_path)
    return rolls, in_use
