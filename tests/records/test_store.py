"""The writer's budgets, its claim on the folder, and a disk that fills."""

import sqlite3
from contextlib import closing

import pytest

from edge_inspector.errors import InputError
from edge_inspector.records.database import DATABASE_NAME, open_for_reading
from edge_inspector.records.rows import CandidateRow, CoverageRow, DefectRow, SnapshotRow
from edge_inspector.records.store import Store
from edge_inspector.records.writer import Writer


def defect(number):
    return DefectRow(number, 1, 0, 1, 0, 1, 2.0, "spot", "twill", "camera", 0.0)


def snapshot(number):
    return SnapshotRow(number, 0, 0, 1, 1, bytes(100_000))


def write(store, *rows):
    store.write({(type(row), row.id): row for row in rows})


def ids(store, table):
    return [row["id"] for row in store.connection.execute(f"SELECT id FROM {table} ORDER BY id")]


def add_defect(store, number):
    write(store, defect(number), snapshot(number))


def test_defects_outlive_their_snapshots_and_those_called_false_go_last(tmp_path):
    with closing(Store(tmp_path, 0.35, 10)) as store:
        add_defect(store, 1)
        store.edit(defect(1), {"called_false": True}, [])
        write(store, defect(1))  # which leaves a person's call as it is
        for number in range(2, 6):
            add_defect(store, number)
    with closing(Store(tmp_path, 0.35, 10)) as store:
        add_defect(store, 6)
        assert ids(store, "snapshots") == [1, 5, 6]
        assert ids(store, "defects") == [1, 2, 3, 4, 5, 6]


def test_only_the_newest_candidates_are_kept(tmp_path):
    with closing(Store(tmp_path, 1, 3)) as store:
        write(store, *(CandidateRow(number, 1, 0, 1, 0, 1, 0.8, "spot") for number in range(1, 9)))
        assert ids(store, "candidates") == [6, 7, 8]


def test_a_batch_is_written_whole_or_not_at_all(tmp_path):
    with closing(Store(tmp_path, 1, 3)) as store:
        with pytest.raises(sqlite3.Error):
            write(store, defect(1), CoverageRow(1, 1, None, 1, 0, 1))
        assert ids(store, "defects") == ids(store, "events") == []


def test_every_commit_is_synced(tmp_path):
    with closing(Store(tmp_path, 1, 3)) as store:
        assert store.connection.execute("PRAGMA synchronous").fetchone()[0] == 2


def test_when_the_disk_is_full_snapshots_give_way_to_defects(tmp_path):
    store = Store(tmp_path, 100, 10)
    for number in (1, 2, 3):
        add_defect(store, number)
    store.connection.execute("PRAGMA max_page_count = 1")  # the file may not grow
    with closing(Writer(store)) as writer:
        for number in range(4, 400):
            writer.put(defect(number))
        writer.put_snapshot(4, lambda: snapshot(4))
        ticket = writer.take_ticket()
        writer.flush()
        assert "full" in writer.trouble and writer.synced_ticket == ticket
        assert ids(store, "defects") == list(range(1, 400))


def test_a_second_writer_is_refused_and_a_reader_is_not(tmp_path):
    with closing(Store(tmp_path, 1, 3)) as store:
        add_defect(store, 1)
        with pytest.raises(InputError, match="another inspector"):
            Store(tmp_path, 1, 3)
        with closing(open_for_reading(tmp_path)) as reader:
            assert reader.execute("SELECT count(*) FROM defects").fetchone()[0] == 1


def test_newer_or_damaged_records_are_refused_and_left_as_they_are(tmp_path):
    path = tmp_path / DATABASE_NAME
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    for content, message in ((path.read_bytes(), "format 99 is newer"), (b"not a database" * 99, "not a database")):
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            Store(tmp_path, 1, 3)
        assert path.read_bytes() == content
