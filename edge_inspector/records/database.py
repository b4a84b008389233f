"""Opening the records' database, for the line that writes it or for anyone who reads it, and bringing it up to date.

`migrations/N.sql` makes format N from the one before, so a new database is made the same way as an old one is upgraded.
"""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from edge_inspector.errors import InputError
from edge_inspector.records.rows import TABLES

FORMAT_VERSION = 2
DATABASE_NAME = "records.sqlite"
_LONGEST_LOG_BYTES = 8 << 20
_BULKY = ("snapshots", "features", "memories", "readings", "candidates")  # too slow to check at every start


def open_for_reading(records: Path) -> sqlite3.Connection:
    """Of a records folder, or a database under any name. It changes nothing, and is safe while the line runs."""
    path = records if records.is_file() else records / DATABASE_NAME
    if not path.is_file():
        raise InputError(f"{records}: no roll records here")
    with explained(path):
        try:
            connection = _connect(path, "ro")
        except sqlite3.OperationalError:  # SQLite cannot read beside its log unless it may write to the folder
            with TemporaryDirectory() as folder:
                for part in (path, path.with_name(f"{path.name}-wal")):
                    if part.exists():
                        shutil.copyfile(part, Path(folder, part.name))
                return _upgraded_copy(_connect(Path(folder, path.name), "ro"))
        return connection if _version(connection) == FORMAT_VERSION else _upgraded_copy(connection)


def open_for_writing(folder: Path) -> sqlite3.Connection:
    """A connection whose every commit is synced to storage. It makes the database if there is none."""
    folder.mkdir(parents=True, exist_ok=True)
    with explained(folder / DATABASE_NAME):
        connection = _connect(folder / DATABASE_NAME, "rwc")
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute(f"PRAGMA journal_size_limit = {_LONGEST_LOG_BYTES}")
            _migrate(connection)
            for table in TABLES.values():
                if table not in _BULKY and connection.execute(f"PRAGMA quick_check({table})").fetchone()[0] != "ok":
                    raise sqlite3.DatabaseError("database disk image is malformed")
        except sqlite3.Error:
            connection.close()
            raise
        return connection


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns SQLite's errors into one line."""
    try:
        yield
    except sqlite3.Error as error:
        is_damaged = "malformed" in str(error)
        advice = ". They are damaged: restore a backup, or move the folder away to start afresh" if is_damaged else ""
        raise InputError(f"{path}: cannot read the records: {error}{advice}") from None


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    connection = sqlite3.connect(f"{path.absolute().as_uri()}?mode={mode}", uri=True, check_same_thread=False)
    try:
        version = _version(connection)
        if version > FORMAT_VERSION:
            raise sqlite3.DatabaseError(f"format {version} is newer than this program's {FORMAT_VERSION}; upgrade it")
        if version == 0 and mode == "ro":
            raise sqlite3.DatabaseError("it holds no roll records")
    except sqlite3.Error:
        connection.close()
        raise
    connection.row_factory = sqlite3.Row
    return connection


def _version(connection: sqlite3.Connection) -> int:
    return connection.execute("PRAGMA user_version").fetchone()[0]


def _upgraded_copy(source: sqlite3.Connection) -> sqlite3.Connection:
    """In a temporary file, which SQLite deletes."""
    copy = sqlite3.connect("", check_same_thread=False)
    with closing(source):
        source.backup(copy)
    _migrate(copy)
    copy.row_factory = sqlite3.Row
    return copy


def _migrate(connection: sqlite3.Connection) -> None:
    """All the steps, or none."""
    versions = range(_version(connection) + 1, FORMAT_VERSION + 1)
    if steps := [(files("edge_inspector.records") / "migrations" / f"{n}.sql").read_text("utf-8") for n in versions]:
        connection.executescript(f"BEGIN; {''.join(steps)} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")
