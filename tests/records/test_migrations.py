"""Records that release 0.1.0 wrote open whole. `format-1-reports.json` holds that release's reports of them."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from edge_inspector.cli.main import main
from edge_inspector.errors import InputError
from edge_inspector.records import database
from edge_inspector.records.database import DATABASE_NAME, FORMAT_VERSION, open_for_writing
from edge_inspector.simulation.defects import plant
from tests.hil.harness import simulated_line

FORMAT_1 = Path(__file__).with_name("format-1.sqlite")
OLD_REPORTS = json.loads(FORMAT_1.with_name("format-1-reports.json").read_text())
OLD_BUNDLE = Path(__file__).parents[1] / "detection/format-1.bundle"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "records").mkdir()
    shutil.copyfile(FORMAT_1, tmp_path / "records" / DATABASE_NAME)
    return tmp_path / "records"


def report(records, roll_id, out):
    result = CliRunner().invoke(main, ["report", f"--records={records}", f"--id={roll_id}", f"--out={out}/r.json"])
    assert result.exit_code == 0, result.output
    return json.loads((out / "r.json").read_text())


def tables(path):
    with closing(sqlite3.connect(path)) as records:
        records.row_factory = sqlite3.Row
        names = [row[0] for row in records.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name: [dict(row) for row in records.execute(f"SELECT * FROM {name}")] for name in names}


def test_every_old_row_keeps_every_value(folder):
    before = tables(folder / DATABASE_NAME)
    with closing(open_for_writing(folder)) as records:
        assert records.execute("PRAGMA user_version").fetchone()[0] == FORMAT_VERSION
        assert not records.execute("PRAGMA foreign_key_check").fetchall()
    after = tables(folder / DATABASE_NAME)
    for name in before.keys() - {"state", "sqlite_sequence"}:
        assert all(old.items() <= new.items() for old, new in zip(before[name], after[name], strict=True))
    assert before["snapshots"] and before["events"]


@pytest.mark.parametrize("roll_id", [1, 2, 3])
def test_a_report_of_old_records_says_what_it_did_and_leaves_them_as_they_are(folder, tmp_path, roll_id):
    old, new = OLD_REPORTS[roll_id - 1], report(folder, roll_id, tmp_path)
    assert all(one.items() <= two.items() for one, two in zip(old["defects"], new["defects"], strict=True))
    assert {defect["kind"] for defect in new["defects"]} <= {"other"}
    for key in ("name", "styles", "length_mm", "defect_count", "false_count"):
        assert new["roll"][key] == old["roll"][key]
    was_restarted = bool(old["inspector_faults"])
    assert new["roll"]["grade"] == old["roll"]["grade"] | ({"coverage_percent": None} if was_restarted else {})
    assert (new["not_inspected"], new["inspector_faults"]) == (old["not_inspected"], old["inspector_faults"])
    assert (folder / DATABASE_NAME).read_bytes() == FORMAT_1.read_bytes()


def test_the_upgraded_line_goes_on_with_the_stop_the_sensitivity_and_the_waiting_mark(folder, tmp_path):
    with simulated_line(tmp_path, OLD_BUNDLE, [plant("hole", 1300, 28)], start=False) as hil:
        hil.rig.loom.drive(1000)
        hil.clock.sleep(1.3026)  # to where the cloth stood
        hil.rig.loom.drive(0)
        hil.clock.sleep(2)
        hil.start()
        assert (hil.status.stop, hil.status.style.record_level) == ("1 defects within 1000 mm", 1.05)
        hil.line.acknowledge()
        hil.run_to(1600)
        hil.stop()
        assert hil.rig.marks_mm == [pytest.approx(1300, abs=4)]
        assert (hil.marks(3), hil.graded(3).grade.coverage_percent) == (["marked"], 100)
        assert all(roll["rules"] for roll in hil.rows("rolls", "ended_at IS NOT NULL"))


def test_a_migration_that_fails_changes_nothing(folder):
    with closing(sqlite3.connect(folder / DATABASE_NAME)) as records:
        records.execute("CREATE TABLE edits (someone_elses)")
    before = tables(folder / DATABASE_NAME)
    with pytest.raises(InputError, match="already exists"):
        open_for_writing(folder)
    assert tables(folder / DATABASE_NAME) == before


def test_a_renamed_copy_on_a_write_protected_disk_gives_a_report(folder, tmp_path, monkeypatch):
    copy, connect = (folder / DATABASE_NAME).rename(tmp_path / "loom 7 (copy).db"), sqlite3.connect

    def refuse(address, **options):  # as SQLite does where it cannot make its index; root may write anywhere
        if address.startswith(tmp_path.as_uri()):
            raise sqlite3.OperationalError("attempt to write a readonly database")
        return connect(address, **options)

    assert report(copy, 1, tmp_path)["roll"]["defect_count"] == 1
    monkeypatch.setattr(database.sqlite3, "connect", refuse)
    assert report(copy, 1, tmp_path)["roll"]["defect_count"] == 1


@pytest.mark.parametrize("table", ["defects", "rolls", "state", "coverage", "snapshots"])
def test_a_damaged_page_gets_one_clear_line(folder, tmp_path, table):
    with closing(open_for_writing(folder)) as records:
        (page,) = records.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", (table,)).fetchone()
    with (folder / DATABASE_NAME).open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    with pytest.raises(InputError, match=r"^[^\n]*damaged: restore a backup[^\n]*$"), simulated_line(tmp_path, None):
        pass
