"""A backup as a file: a ZIP archive with a manifest that says where each member lay, and who could read it."""

import grp
import lzma
import os
import pwd
import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

from pydantic import BaseModel, Field, ValidationError, model_validator

from edge_inspector.errors import InputError
from edge_inspector.records.database import DATABASE_NAME
from edge_inspector.settings.schema import Settings
from edge_inspector.settings.text import Key

FORMAT_VERSION = 1
MANIFEST, CONFIG, RECORDS, FILES = "backup.json", "config.yaml", "records", "files"
DATABASE = f"{RECORDS}/{DATABASE_NAME}"
SET_ASIDE = ".before-restore-"  # in the name of a file that a restore has replaced
# These describe one running box. A restored one makes its own.
TRANSIENT = (f"{DATABASE_NAME}-wal", f"{DATABASE_NAME}-shm", f"{DATABASE_NAME}-journal")
TRANSIENT_STATE = ("console-sessions", "counters.json")
_SIGNATURE = b"fabric-inspector backup"
_LARGEST_MANIFEST_BYTES = 64 << 20
_ALREADY_PACKED = (".png", ".jpg", ".bundle", ".zip", ".sqlite")  # the records are mostly pictures
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, KeyError, UnicodeError, RuntimeError)


class Access(BaseModel):
    """Owners go by name, since a new box gives the service's user another number."""

    mode: int = Field(ge=0, le=0o777)
    user: str = ""
    group: str = ""

    @classmethod
    def of(cls, path: Path) -> "Access":
        found = path.stat()
        access = cls(mode=stat.S_IMODE(found.st_mode) & 0o777)
        with suppress(KeyError):
            access.user = pwd.getpwuid(found.st_uid).pw_name
        with suppress(KeyError):
            access.group = grp.getgrgid(found.st_gid).gr_name
        return access

    def give_to(self, path: Path) -> bool:
        """False if its owner is unknown on this box. Only root can give a file away."""
        path.chmod(self.mode)
        if os.geteuid() == 0:
            try:
                shutil.chown(path, self.user or 0, self.group or 0)
            except LookupError:
                return False
        return True


class Member(Access):
    modified_at: float = Field(ge=0, lt=2**33)


class Source(BaseModel):
    """Where a member lay."""

    member: str
    path: Path


class Manifest(BaseModel):
    format_version: int
    loom: str
    made_at: str
    config: Path
    records: Path
    named: dict[str, Source]  # by the config's key
    in_use: Source | None  # the bundle chosen at the console, if that is not the config's
    folders: dict[str, Access]
    members: dict[str, Member]

    @model_validator(mode="after")
    def _check(self) -> "Manifest":
        for name in (*self.members, *self.folders):
            path = PurePosixPath(name)
            is_plain = str(path) == name and ".." not in path.parts and "\0" not in name
            if name != CONFIG and not (is_plain and name.partition("/")[0] in (RECORDS, FILES)):
                raise ValueError(f"{name!r} lies outside the box")
        wanted = {CONFIG, *(source.member for source in (*self.named.values(), self.in_use) if source)}
        if not wanted <= self.members.keys() or any(name.partition("/")[0] != RECORDS for name in self.folders):
            raise ValueError("its parts do not agree")
        return self


def named_paths(settings: Settings) -> dict[str, tuple[Key, Path]]:
    """Every path in the config, by its key as users write it."""

    def walk(value: Any, key: Key) -> Iterator[tuple[Key, Path]]:
        if isinstance(value, Path):
            yield key, tidy(value)
        elif isinstance(value, BaseModel | tuple):
            for step, inner in enumerate(value) if isinstance(value, tuple) else value:
                yield from walk(inner, (*key, step))

    return {".".join(map(str, key)): (key, path) for key, path in walk(settings, ())}


def tidy(path: Path) -> Path:
    """Absolute and without `..`, with its links kept unless `..` leads out of one."""
    return path.resolve() if ".." in path.parts else path.absolute()


def is_backup(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - len(_SIGNATURE), 0))
        return file.read() == _SIGNATURE


class ArchiveWriter:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        archive.comment = _SIGNATURE
        self._archive = archive
        self.members: dict[str, Member] = {}

    def add(self, name: str, path: Path, content: Path | None = None) -> None:
        """`content` is a copy to store in the file's place."""
        member = Member(**vars(Access.of(path)), modified_at=max(path.stat().st_mtime, 0))
        packing = zipfile.ZIP_STORED if path.suffix in _ALREADY_PACKED else zipfile.ZIP_DEFLATED
        self._archive.write(content or path, name, packing, compresslevel=1)
        self.members[name] = member

    def finish(self, manifest: Manifest) -> None:
        self._archive.writestr(MANIFEST, manifest.model_dump_json(), zipfile.ZIP_DEFLATED)


@contextmanager
def writing_archive(file: BinaryIO) -> Iterator[ArchiveWriter]:
    with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:  # a box with no clock can think it is 1970
        yield ArchiveWriter(archive)


class ArchiveReader:
    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        if MANIFEST not in archive.namelist():
            raise _unusable(path)
        if archive.getinfo(MANIFEST).file_size > _LARGEST_MANIFEST_BYTES:
            raise _unusable(path)
        text = archive.read(MANIFEST)
        try:
            if (version := _Version.model_validate_json(text).format_version) > FORMAT_VERSION:
                raise InputError(f"{path}: backup format {version} is newer than this program's; upgrade it")
            self.manifest = Manifest.model_validate_json(text)
        except ValidationError:
            raise _unusable(path) from None

    def size_bytes(self, name: str) -> int:
        return self._archive.getinfo(name).file_size

    def matches(self, source: Source) -> bool:
        """Whether the file still lies where it did, unchanged."""
        member, path = self._archive.getinfo(source.member), source.path
        return (
            path.is_file() and path.stat().st_size == member.file_size and zlib.crc32(path.read_bytes()) == member.CRC
        )

    def extract(self, name: str, to: Path) -> None:
        """Into a new file that only its owner can read. The checksum is tested, and the file is synced."""
        with self._archive.open(name) as member, open(to, "xb", opener=private) as file:
            shutil.copyfileobj(member, file, 1 << 20)
            file.flush()
            os.fsync(file.fileno())
        os.utime(to, (self.manifest.members[name].modified_at,) * 2)


@contextmanager
def reading_archive(path: Path) -> Iterator[ArchiveReader]:
    try:
        with zipfile.ZipFile(path) as archive:
            if any(one.header_offset < 0 or one.compress_type == zipfile.ZIP_BZIP2 for one in archive.infolist()):
                raise _unusable(path)  # either would be reported as a fault of the disk
            yield ArchiveReader(path, archive)
    except _DAMAGE:
        raise _unusable(path) from None


def private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


class _Version(BaseModel):
    format_version: int


def _unusable(path: Path) -> InputError:
    with path.open("rb") as file:
        is_ours = CONFIG.encode() in file.read(64) or is_backup(path)  # the config is the first member
    cause = "this backup is damaged or cut short" if is_ours else "this is not a backup from `edge-inspector backup`"
    return InputError(f"{path}: {cause}. Nothing was changed")
