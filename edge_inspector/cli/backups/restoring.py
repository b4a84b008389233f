"""Bringing a backup back. It writes only in the config's folder and the records folder, wherever those now are."""

import fcntl
import json
import os
import shutil
import sqlite3
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from edge_inspector.cli.backups.archive import (
    CONFIG,
    DATABASE,
    FILES,
    RECORDS,
    TRANSIENT,
    TRANSIENT_STATE,
    Access,
    ArchiveReader,
    Manifest,
    Source,
    named_paths,
    reading_archive,
    tidy,
)
from edge_inspector.cli.backups.staging import Staging
from edge_inspector.errors import InputError
from edge_inspector.records.database import DATABASE_NAME, explained, open_for_reading
from edge_inspector.settings.loading import load_settings, settings_from_text
from edge_inspector.settings.saving import save_values
from edge_inspector.settings.schema import Settings
from edge_inspector.settings.text import read_text

_BUNDLE, _FOLDER = "detection.bundle", "records.folder"


class Places:
    """Where each member goes. What lay under the old config's folder, or in the records, moves with them."""

    def __init__(self, archive: ArchiveReader, config: Path, records: Path | None, keep_config: bool) -> None:
        self._manifest = manifest = archive.manifest
        self.config = config
        self.records = tidy(records) if records else self._beside_config(manifest.records) or manifest.records
        self.of = {name: self.in_records(name) for name in manifest.members if name.startswith(f"{RECORDS}/")}
        self.named = {key: source for key, source in manifest.named.items() if key == _BUNDLE or not keep_config}
        self.already_there: set[str] = set()
        placed: dict[Path, Path] = {}  # two keys can name one file
        for source in (*self.named.values(), manifest.in_use):
            if source is None or not source.member.startswith(f"{FILES}/"):
                continue
            if config == manifest.config and not self._beside_config(source.path) and archive.matches(source):
                self.of[source.member] = source.path  # such as the system's own list of authorities
                self.already_there.add(source.member)
            else:
                self.of[source.member] = placed.setdefault(source.path, self._free(self._home_of(source)))
        if not keep_config:
            self.of[CONFIG] = config.resolve()

    def in_records(self, member: str) -> Path:
        return self.records / Path(member).relative_to(RECORDS)

    def _beside_config(self, path: Path) -> Path | None:
        before = self._manifest.config.parent
        return tidy(self.config.parent / path.relative_to(before)) if _is_inside(path, before) else None

    def _home_of(self, source: Source) -> Path:
        return self._beside_config(source.path) or self.config.parent / Path(source.member).name

    def _free(self, path: Path) -> Path:
        while path == self.config or path in self.of.values():
            path = path.with_stem(f"{path.stem}-2")
        return path


def restore(backup: Path, config: Path, records: Path | None, force: bool, keep_config: bool) -> list[str]:
    """Returns lines for the user."""
    present = load_settings(config) if keep_config else _present_settings(config)
    if keep_config and present:
        records = present.records.folder
    with reading_archive(backup) as archive, ExitStack() as claims, Staging() as staging:
        manifest = archive.manifest
        places = Places(archive, tidy(config), records, keep_config)
        staging.make_folder(places.records)
        for folder in {places.records.resolve(), (present.records.folder if present else places.records).resolve()}:
            _claim(folder, claims)
        database = places.records / DATABASE_NAME
        if not force and DATABASE in places.of and database.exists():
            raise _in_the_way([database])
        _require_room(archive, places)

        drafts = _unpack(archive, places, staging)
        notes = [] if keep_config else _point_config(drafts[CONFIG], places)
        settings = settings_from_text(read_text(drafts.get(CONFIG, config)), places.config)
        if DATABASE in drafts:
            _prepare_database(drafts[DATABASE], manifest, places, settings, backup)
            for name in (*TRANSIENT, *TRANSIENT_STATE):
                staging.retire(places.records / name)
        is_new = places.records in staging.new_folders
        unknown = _give_access({draft: manifest.members[name] for name, draft in drafts.items()})
        if not force and (differing := staging.differing()):
            raise _in_the_way(differing)
        notes += [f"Set aside: {path}" for path in staging.commit()]
        folders = {places.in_records(name): one for name, one in manifest.folders.items() if is_new or name != RECORDS}
        unknown |= _give_access({folder: access for folder, access in folders.items() if folder.is_dir()})
    advice = "so root owns its files. To run as the service, install it, and restore again with --force"
    notes += [f"This box has no user {owner}, {advice}." for owner in sorted(unknown)]
    done = f"Restored {manifest.loom} as it was at {manifest.made_at}."
    return [done, f"Config: {places.config}", f"Records: {places.records}", *notes]


def _present_settings(config: Path) -> Settings | None:
    """A broken config is a reason to restore."""
    with suppress(InputError, OSError):
        return load_settings(config)
    return None


def _is_inside(path: Path, folder: Path) -> bool:
    return path.is_relative_to(folder) and ".." not in path.parts


def _claim(folder: Path, claims: ExitStack) -> None:
    """The lock that a line holds on its records. None can start until the restore is over."""
    if folder.is_dir():
        descriptor = os.open(folder, os.O_RDONLY)
        claims.callback(os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            advice = "Stop it first: sudo systemctl stop edge-inspector"
            raise InputError(f"{folder}: a line is running on these records. {advice}") from None


def _in_the_way(paths: list[Path]) -> InputError:
    others = f", as do {len(paths) - 1} more files" if len(paths) > 1 else ""
    return InputError(
        f"{paths[0]} already exists{others}. Nothing was changed. Use --force to set aside what is in the way, "
        "or --config and --records to restore elsewhere"
    )


def _require_room(archive: ArchiveReader, places: Places) -> None:
    wanted = sum(archive.size_bytes(name) for name in places.of if name.startswith(RECORDS))
    if wanted > (free := shutil.disk_usage(places.records).free):
        raise InputError(f"{places.records}: the backup needs {wanted / 1e6:.0f} MB, and {free / 1e6:.0f} are free")


def _unpack(archive: ArchiveReader, places: Places, staging: Staging) -> dict[str, Path]:
    """The draft of each member. The config comes last, so that a line starts only once the rest is there."""
    drafts = {}
    for path, name in {path: name for name, path in places.of.items() if name not in places.already_there}.items():
        if path.is_dir():
            raise InputError(f"{path}: this is a folder, where the backup has a file")
        drafts[name] = staging.draft_of(path)
        archive.extract(name, drafts[name])
    return drafts


def _point_config(draft: Path, places: Places) -> list[str]:
    """The config stays byte for byte as it was, unless a path in it would now lead elsewhere."""
    paths = named_paths(settings_from_text(read_text(draft), places.config))
    wanted = {_FOLDER: places.records} | {key: places.of[source.member] for key, source in places.named.items()}
    moved = {key: path for key, path in wanted.items() if key not in paths or paths[key][1] != path}
    if moved:
        keys = {key: paths[key][0] if key in paths else tuple(key.split(".")) for key in moved}
        save_values(draft, {keys[key]: str(path) for key, path in moved.items()})
    return [f"Changed in the config: {key} is now {path}" for key, path in moved.items()]


def _prepare_database(draft: Path, manifest: Manifest, places: Places, settings: Settings, backup: Path) -> None:
    """The same style must be in use, and the plant must not take new events for ones that it has already had."""
    try:
        open_for_reading(draft).close()
    except InputError as error:
        raise InputError(str(error).replace(str(draft), str(backup))) from None
    source = manifest.in_use or manifest.named.get(_BUNDLE)
    choice = source and {"configured": str(settings.detection.bundle), "path": str(places.of[source.member])}
    with closing(sqlite3.connect(draft)) as records, explained(backup), records:
        records.execute("INSERT OR REPLACE INTO state VALUES ('bundle', ?)", (json.dumps(choice),))
        # The old box numbered more events after the backup. The clock runs faster than any line's events.
        last_id = records.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'events'").fetchone()
        records.execute("DELETE FROM sqlite_sequence WHERE name = 'events'")
        next_id = max(int(time.time() * 1000), last_id[0] + 10**9)
        records.execute("INSERT INTO sqlite_sequence VALUES ('events', ?)", (next_id,))


def _give_access(accesses: Mapping[Path, Access]) -> set[str]:
    """Returns the owners that this box does not know."""
    return {f"{access.user}:{access.group}" for path, access in accesses.items() if not access.give_to(path)}
