"""Opening the records' database, for the line that writes it or for anyone who reads it."""

import json
import sqlite3
from importlib.resources import files
from pathlib import Path
from typing import Any

from edge_inspector.errors import InputError

FORMAT_VERSION = 1
DATABASE_NAME = "records.sqlite"
_LONGEST_LOG_BYTES = 8 << 20


def open_for_reading(folder: Path) -> sqlite3.Connection:
    """A read-only connection with named columns. It is safe to use while the line runs."""
    path = folder / DATABASE_NAME
    if not path.is_file():
        raise InputError(f"{folder}: no roll records here")
    return _connect(path, writing=False)


def open_for_writing(folder: Path) -> sqlite3.Connection:
    """A connection whose every commit is synced to storage. It makes the database if there is none."""
    folder.mkdir(parents=True, exist_ok=True)
    return _connect(folder / DATABASE_NAME, writing=True)


def read_state(connection: sqlite3.Connection) -> dict[str, Any]:
    return {key: json.loads(value) for key, value in connection.execute("SELECT id, value FROM state")}


def _connect(path: Path, writing: bool) -> sqlite3.Connection:
    connection = None
    try:
        address = f"{path.absolute().as_uri()}?mode={'rwc' if writing else 'ro'}"
        connection = sqlite3.connect(address, uri=True, check_same_thread=False)
        connection.row_factory = sqlite3.Row
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise sqlite3.DatabaseError(f"format {version} is newer than this program's {FORMAT_VERSION}; upgrade it")
        if writing:
            _prepare(connection, version)
        elif version == 0:
            raise sqlite3.DatabaseError("it holds no roll records")
        return connection
    except sqlite3.Error as error:
        if connection:
            connection.close()
        raise InputError(f"{path}: cannot open the records: {error}") from None


def _prepare(connection: sqlite3.Connection, version: int) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute(f"PRAGMA journal_size_limit = {_LONGEST_LOG_BYTES}")
    if version == 0:
        schema = files("edge_inspector.records").joinpath("schema.sql").read_text("utf-8")
        connection.executescript(f"BEGIN; {schema} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")
