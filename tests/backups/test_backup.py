import json
import random
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from edge_inspector.cli.main import main
from edge_inspector.console.style_library import StyleLibrary
from edge_inspector.records.reader import reading
from edge_inspector.records.store import Store
from edge_inspector.settings.loading import load_settings
from tests.console.stand_in import record
from tests.hil.harness import simulated_line, write_config
from tests.reports.made_records import making

CONFIG = """# Loom 7, by the door
name: Loom 7
cloth: {width_mm: 1000, top_speed_m_per_min: 1}
cameras: [{driver: picamera2, mm_per_px: 0.125}]
travel: {source: image}
detection: {bundle: twill.bundle}
console: {password_file: secrets/password}
"""


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def done(*arguments):
    result = run(*arguments)
    assert result.exit_code == 0, (result.output, result.exception)
    return result.output


def refused(*arguments):
    result = run(*arguments)
    assert result.exit_code == 1 and len(result.output.splitlines()) == 1, (result.output, result.exception)
    return result.output


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def report(config, tmp_path):
    done("report", "--config", config, "--id", 1, "--out", tmp_path / "roll.json")
    return json.loads((tmp_path / "roll.json").read_bytes())


@pytest.fixture
def box(tmp_path):
    """Its config. Its backup is box.zip, in the folder above."""
    folder = tmp_path / "old"
    (folder / "secrets").mkdir(parents=True)
    (folder / "config.yaml").write_text(CONFIG)
    (folder / "twill.bundle").write_bytes(b"twill")
    (folder / "secrets/password").write_text("shed two\n")
    (folder / "secrets/password").chmod(0o640)
    with making(folder / "records") as made:
        made.defect(made.roll(), 500, pictured=True)
    record(folder / "records", "twill", 2)
    done("backup", "--config", folder / "config.yaml", "--out", tmp_path / "box.zip")
    return folder / "config.yaml"


@pytest.mark.parametrize("is_switched", [False, True])
def test_a_loom_restored_under_other_folders_inspects_with_the_same_style(
    tmp_path, bundle_path, other_bundle_path, is_switched
):
    old, new = tmp_path / "old", tmp_path / "new" / "line.yaml"
    (tmp_path / "stick").mkdir()
    old.mkdir()
    configured = Path(shutil.copy(bundle_path, tmp_path / "stick"))
    config = write_config(old, configured)
    with simulated_line(old, configured) as hil:
        stored, _ = StyleLibrary(hil.settings).add(other_bundle_path.read_bytes())
        if is_switched:
            hil.line.switch_style(stored.path)
        hil.line.set_sensitivity(1.7)
        hil.run_mm(200)
        hil.halt()
        hil.line.new_roll("next")
        done("backup", "--config", config, "--out", tmp_path / "box.zip")
        assert "a line is running" in refused("restore", tmp_path / "box.zip", "--config", config, "--force")
        style, before = hil.status.style, report(config, tmp_path)
    shutil.rmtree(old)
    shutil.rmtree(tmp_path / "stick")

    done("restore", tmp_path / "box.zip", "--config", new)
    settings = load_settings(new)
    assert settings.records.folder == new.parent / "records" and report(new, tmp_path) == before
    assert [one.name for one in StyleLibrary(settings).styles().values()] == ["other twill"]
    with simulated_line(new.parent, settings.detection.bundle) as hil:
        hil.run_mm(100)
        now = hil.status.style
        assert (now.bundle_sha256, now.record_level, hil.status.roll_name) == (style.bundle_sha256, 1.7, "next")
        assert hil.status.counters.frames_inspected and not hil.faults


def test_every_file_comes_back_with_its_mode_and_the_archive_is_private(box, tmp_path):
    done("restore", tmp_path / "box.zip", "--config", tmp_path / "new/config.yaml")
    old, new = contents(box.parent), contents(tmp_path / "new")
    assert {name: new[name] for name in new if "sqlite" not in name} == {
        name: old[name] for name in old if "sqlite" not in name
    }
    assert sum(name.endswith(".png") for name in new) == 2
    assert (tmp_path / "new/secrets/password").stat().st_mode & 0o777 == 0o640
    assert (tmp_path / "box.zip").stat().st_mode & 0o777 == 0o600


def test_files_from_elsewhere_come_to_lie_beside_the_config(box, tmp_path):
    for name in ("a", "b"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "password").write_text(f"password {name}")
    mqtt = {"host": "127.0.0.1", "username": "loom", "password_file": str(tmp_path / "b/password")}
    box.write_text(CONFIG.replace("secrets/", "../a/") + yaml.safe_dump({"plant": {"mqtt": mqtt}}))
    done("backup", "--config", box, "--out", tmp_path / "box.zip")
    new = tmp_path / "new/etc/loom.yaml"
    output = done("restore", tmp_path / "box.zip", "--config", new, "--records", tmp_path / "new/var")
    settings = load_settings(new)
    passwords = settings.console.password_file, settings.plant.mqtt.password_file
    assert [(path.parent, path.read_text()) for path in passwords] == [(new.parent, f"password {x}") for x in "ab"]
    assert "records.folder is now" in output and new.read_text().startswith("# Loom 7, by the door")
    assert report(new, tmp_path) == report(box, tmp_path)


def test_a_file_from_elsewhere_is_used_where_it_lies_and_never_written_to(box, tmp_path):
    (outside := tmp_path / "password").write_text("shed two")
    box.write_text(config := CONFIG.replace("secrets/password", str(outside)))
    done("backup", "--config", box, "--out", tmp_path / "box.zip")
    done("restore", tmp_path / "box.zip", "--config", box, "--force")
    assert box.read_text() == config
    outside.write_text("another's")
    done("restore", tmp_path / "box.zip", "--config", box, "--force")
    assert (outside.read_text(), load_settings(box).console.password_file.read_text()) == ("another's", "shed two")


def test_a_stick_that_is_not_mounted_gets_no_backup_in_its_place(box, tmp_path):
    assert "mounted" in refused("backup", "--config", box, "--out", tmp_path / "usb/box.zip")
    assert not (tmp_path / "usb").exists()


def test_nothing_is_replaced_unasked_and_what_is_replaced_still_opens(box, tmp_path):
    with closing(sqlite3.connect(box.parent / "records/records.sqlite")) as line:
        with line:
            line.execute("UPDATE rolls SET name = 'later'")
        shutil.copytree(box.parent, tmp_path / "cut")  # as after a power cut: the change is only in SQLite's log
    config = tmp_path / "cut/config.yaml"
    before = contents(config.parent)
    assert "--force" in refused("restore", tmp_path / "box.zip", "--config", config)
    assert contents(config.parent) == before

    output = done("restore", tmp_path / "box.zip", "--config", config, "--force")
    (aside,) = [line.removeprefix("Set aside: ") for line in output.splitlines() if line.startswith("Set aside")]
    assert "'later'" in done("report", "--records", aside) and "'A1'" in done("report", "--config", config)


def test_a_config_of_the_new_boxs_own_is_replaced_only_when_told_and_can_be_kept(box, tmp_path):
    new = tmp_path / "new/config.yaml"
    new.parent.mkdir()
    new.write_text(own := CONFIG.replace("detection: {bundle: twill.bundle}", "records: {folder: kept}"))
    assert "config.yaml already exists" in refused("restore", tmp_path / "box.zip", "--config", new)
    assert contents(new.parent) == {"config.yaml": own.encode()}
    done("restore", tmp_path / "box.zip", "--config", new, "--keep-config")
    assert new.read_text() == own and not (new.parent / "secrets").exists()
    with reading(new.parent / "kept") as reader:
        assert Path(reader.state()["bundle"]["path"]).read_bytes() == b"twill"


def test_a_restore_that_fails_part_way_leaves_the_box_as_it_was(box, tmp_path, monkeypatch):
    box.write_text(CONFIG + "trial: true\n")
    (box.parent / "twill.bundle").write_bytes(b"retaught")
    before, rename = contents(box.parent), Path.rename
    for failing in range(6):
        calls = iter(range(1000))

        def fail_once(path, to, calls=calls, failing=failing):
            if next(calls) == failing:
                raise OSError(5, "Input/output error", str(to))
            return rename(path, to)

        monkeypatch.setattr(Path, "rename", fail_once)
        assert "Input/output error" in refused("restore", tmp_path / "box.zip", "--config", box, "--force")
        assert contents(box.parent) == before


def test_no_restore_while_a_line_runs_on_the_present_config(box, tmp_path):
    with closing(Store(box.parent / "records", 1, 1)):
        elsewhere = "--records", tmp_path / "other", "--force"
        assert "a line is running" in refused("restore", tmp_path / "box.zip", "--config", box, *elsewhere)
    assert not (tmp_path / "other").exists()


def test_damage_anywhere_is_refused_or_harmless(box, tmp_path):
    whole, chance, new = (tmp_path / "box.zip").read_bytes(), random.Random(1), tmp_path / "new"
    done("restore", tmp_path / "box.zip", "--config", new / "config.yaml")
    expected = {name: content for name, content in contents(new).items() if "sqlite" not in name}
    shutil.rmtree(new)
    (tmp_path / "bad.zip").write_bytes(whole[:-200])
    assert "damaged or cut short" in refused("restore", tmp_path / "bad.zip", "--config", new / "config.yaml")
    for at in [*chance.sample(range(len(whole)), 15), *chance.sample(range(len(whole) - 900, len(whole)), 45)]:
        (tmp_path / "bad.zip").write_bytes(whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :])
        result = run("restore", tmp_path / "bad.zip", "--config", new / "config.yaml")
        if result.exit_code:
            assert "damaged or cut short" in result.output and not new.exists(), (at, result.exception)
        else:
            assert expected.items() <= contents(new).items()
            shutil.rmtree(new)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest: manifest.update(format_version=2), "newer than this program"),
        (lambda manifest: manifest["members"].update({"records/../../out": manifest["members"]["config.yaml"]}), "dam"),
        (lambda manifest: manifest.clear(), "damaged"),
    ],
)
def test_a_manifest_that_cannot_be_followed_is_refused(box, tmp_path, change, cause):
    with zipfile.ZipFile(tmp_path / "box.zip") as source, zipfile.ZipFile(tmp_path / "bad.zip", "w") as changed:
        change(manifest := json.loads(source.read("backup.json")))
        for name in source.namelist():
            changed.writestr(name, json.dumps(manifest) if name == "backup.json" else source.read(name))
        changed.writestr("records/../../out", "x")
    assert cause in refused("restore", tmp_path / "bad.zip", "--config", tmp_path / "new/config.yaml")
    assert not (tmp_path / "new").exists() and not (tmp_path / "out").exists()


def test_other_files_are_neither_taken_for_a_backup_nor_replaced_by_one(box, tmp_path, bundle_path):
    for other in (bundle_path, box, box.parent / "records/records.sqlite"):
        assert "not a backup" in refused("restore", other, "--config", tmp_path / "new/config.yaml")
    assert "not an earlier backup" in refused("backup", "--config", box, "--out", box)
    assert box.read_text() == CONFIG


def test_damaged_records_never_replace_a_sound_backup(box, tmp_path):
    before, database = (tmp_path / "box.zip").read_bytes(), box.parent / "records/records.sqlite"
    with database.open("r+b") as file:
        file.seek(4096)
        file.write(b"\xff" * 4096)
    assert "damaged" in refused("backup", "--config", box, "--out", tmp_path / "box.zip")
    assert (tmp_path / "box.zip").read_bytes() == before and not list(tmp_path.glob(".*"))


def test_backups_kept_among_the_records_do_not_hold_each_other_and_what_is_missing_is_said(box):
    (box.parent / "twill.bundle").unlink()
    done("backup", "--config", box, "--out", box.parent / "records/first.zip")
    assert "(detection.bundle) is missing" in done("backup", "--config", box, "--out", box.parent / "records")
    (second,) = (box.parent / "records").glob("Loom-7-*.zip")
    with zipfile.ZipFile(second) as archive:
        assert not [name for name in archive.namelist() if name.endswith((".zip", ".part"))]


def test_events_after_a_restore_do_not_take_the_ids_of_those_since_the_backup(box, tmp_path):
    ids = []
    done("restore", tmp_path / "box.zip", "--config", tmp_path / "new/config.yaml")
    for folder in (box.parent, tmp_path / "new"):
        with making(folder / "records") as made:
            made.defect(1, 900)
            ids.append([event_id for (event_id,) in made.execute("SELECT id FROM events")])
    assert ids[0] == [1, 2] and ids[1][0] == 1 and ids[1][1] > 10**9
