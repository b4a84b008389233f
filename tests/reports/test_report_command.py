import csv
import io
import json
import re
from html.parser import HTMLParser

import pytest
from click.testing import CliRunner

from edge_inspector.cli import sandbox
from edge_inspector.cli.main import main
from edge_inspector.reports.spreadsheet import as_text
from tests.console.browser import chromium
from tests.reports.made_records import eventful_roll, making

CONFIG = """
name: Loom 7
cloth: {width_mm: 1143, top_speed_m_per_min: 1}
cameras: [{driver: picamera2, mm_per_px: 0.125}]
travel: {source: image}
records: {folder: .}
grading: {unit: yd, points_limit: 14}
"""


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.tags, self.sources = "", set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def run(*arguments):
    return CliRunner().invoke(main, ["report", *map(str, arguments)])


def reports(folder, *arguments):
    outs = [folder / "new" / f"roll.{suffix}" for suffix in ("HTML", "csv", "json")]
    result = run("--records", folder, *(f"--out={path}" for path in outs), *arguments)
    assert result.exit_code == 0, result.output
    html, table, document = (path.read_bytes() for path in outs)
    assert table.startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(table.decode("utf-8-sig"), newline="")))
    return Page(html.decode()), rows, json.loads(document)


def test_the_three_formats_agree_under_the_configs_rules(tmp_path):
    with making(tmp_path) as made:
        roll = made.roll(length_mm=120 * 914.4, width_mm=1143)
        for yard in range(22):
            made.defect(roll, yard * 914.4 + 10, pictured=True)
        made.defect(roll, 50_000, called_false=1, pictured=True)
    (tmp_path / "loom.yaml").write_text(CONFIG)
    page, rows, document = reports(tmp_path, "--config", tmp_path / "loom.yaml", "--pictures", 5)

    grade = {"verdict": "fail", "points": 22, "points_per_100": 14.67, "coverage_percent": 100}
    assert (document["loom"], document["roll"]["grade"]) == ("Loom 7", grade)
    assert [defect["points"] for defect in document["defects"]] == [1] * 22 + [0]
    assert document["cut_plan"]["kept_mm"] == pytest.approx(118 * 914.4)
    assert (rows[0]["verdict"], rows[0]["points_per_100"], rows[0]["unit"]) == ("fail", "14.67", "yd")
    assert [row["record"] for row in rows] == ["roll", "piece"] + ["defect"] * 23 + ["repeat"]
    assert "14.67 points per 100 yd²" in page.text and "Holes are scored" in page.text
    assert [source[:23] for source in page.sources] == ["data:image/jpeg;base64,"] * 5


def test_every_format_shows_what_was_not_inspected(tmp_path):
    with making(tmp_path) as made:
        made.roll(inspected=[(0, 40_000, 0, 1000), (50_000, 100_200, 0, 1000)])
    page, rows, document = reports(tmp_path)
    assert "Incomplete, 90.0% inspected" in page.text
    assert document["not_inspected"] == [{"start_mm": 40_000, "end_mm": 50_000, "left_mm": 0, "right_mm": 1000}]
    assert (rows[0]["verdict"], rows[0]["coverage_percent"]) == ("incomplete", "90.0")
    assert [float(row["start_mm"]) for row in rows if row["record"] == "not inspected"] == [40_000]
    assert "90% inspected: incomplete" in run("--records", tmp_path).output


def test_an_installed_box_needs_no_options(tmp_path, monkeypatch, eventful):
    monkeypatch.setattr(sandbox, "SERVICE_CONFIG", tmp_path / "absent.yaml")
    assert "Give --config or --records" in run().output
    monkeypatch.setattr(sandbox, "SERVICE_CONFIG", eventful[1])
    assert run().output == run(*eventful).output


def test_an_empty_roll_has_a_report(tmp_path):
    with making(tmp_path) as made:
        made.roll(length_mm=0)
    page, _, document = reports(tmp_path)
    assert document["roll"]["grade"]["verdict"] == "not inspected" and "Not inspected" in page.text


def test_a_damaged_picture_does_not_stop_the_report(tmp_path):
    with making(tmp_path) as made:
        roll = made.roll()
        damaged, _ = (made.defect(roll, at_mm, pictured=True) for at_mm in (10, 20))
        made.execute("UPDATE snapshots SET png = x'00' WHERE id = ?", (damaged,))
    assert len(reports(tmp_path)[0].sources) == 1


@pytest.mark.parametrize(
    "name", ["卷 七", "لفة ٧", "कपड़ा", 'a,"b" & c', "<script>alert(1)</script>", "=1+1", "{{7*7}}"]
)
def test_names_stay_text(tmp_path, name):
    with making(tmp_path) as made:
        made.defect(made.roll(name, style=name), 10, style=name)
    page, rows, document = reports(tmp_path, name)
    assert (document["roll"]["name"], document["defects"][0]["style"]) == (name, name)
    assert f"report: {name}" in page.text and f"Style{name}" in page.text and "script" not in page.tags
    assert {rows[-1]["roll"], rows[-1]["style"], rows[0]["style"]} == {name if name[0].isalpha() else f"'{name}"}


@pytest.mark.parametrize("name", ["=A1", "+1", "-1", "@x", " =1", "＝1", "007", "1E5", "1-2", "٧", "TRUE", "Mar-1"])
def test_a_spreadsheet_cannot_take_a_name_for_a_formula_number_or_date(name):
    assert as_text(name) == f"'{name}"


def test_no_cell_starts_with_a_formula_when_split_at_semicolons():
    assert not re.search(r';[\s"]*[=+@-]', as_text('a;=1+1; @x;"=2'))
    assert as_text("Marine twill 7") == "Marine twill 7"


def test_rolls_are_chosen_by_name_or_id(tmp_path):
    with making(tmp_path) as made:
        for name in ("2", "twice", "twice", "Éclair"):
            made.roll(name)
    assert run("--records", tmp_path).output.startswith("id 4,")
    assert run("--records", tmp_path, "2").output.startswith("id 1,")
    assert run("--records", tmp_path, "--id", 2).output.startswith("id 2,")
    assert len(run("--records", tmp_path, "--list").output.splitlines()) == 4
    assert run("--records", tmp_path, "--list", "éCL").output.startswith("id 4,")
    assert run("--records", tmp_path / "records.sqlite", "e\u0301CLAIR ").output.startswith("id 4,")
    assert "2 rolls are called 'twice'" in run("--records", tmp_path, "twice").output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nothing"], "no roll is called 'nothing'"),
        (["--id", 10**30], "no roll with id"),
        (["--out", "roll.pdf"], "must end in .html, .csv or .json"),
        (["--out", "records.sqlite/roll.csv"], "File exists"),
        (["--records", "absent"], "no roll records here"),
        (["--shortest-piece", "nan"], "must be finite"),
    ],
)
def test_bad_input_gets_its_cause(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    with making(tmp_path) as made:
        made.roll()
    result = run("--records", tmp_path, *arguments)
    assert result.exit_code in (1, 2) and cause in result.output.splitlines()[-1]


def test_selvedges_are_neither_scored_nor_missed(tmp_path):
    with making(tmp_path) as made:
        roll = made.roll(width_mm=1143, inspected=[(0, 100_000, 20, 1123)])
        for start_mm, left_mm in ((10, 2), (2000, 22), (4000, 1130)):
            made.defect(roll, start_mm, left_mm=left_mm)
    (tmp_path / "loom.yaml").write_text(CONFIG.replace("unit: yd", "selvedge_mm: 25"))
    page, _, document = reports(tmp_path, "--config", tmp_path / "loom.yaml")
    assert (document["roll"]["grade"]["points"], document["roll"]["grade"]["verdict"]) == (1, "pass")
    assert document["roll"]["margin_mm"] == 25 and "outer 25 mm" in page.text


def test_every_format_says_unknown_length_and_plans_no_cut_past_it(tmp_path):
    with making(tmp_path) as made:
        made.insert("unknown_lengths", roll_id=made.roll(), start_mm=30_500, end_mm=30_550)
    page, rows, document = reports(tmp_path)
    assert "Incomplete, unknown length" in page.text and "% inspected" not in page.text
    assert document["roll"]["unknown_length"] and document["roll"]["grade"]["coverage_percent"] is None
    assert [(piece["start_mm"], piece["end_mm"]) for piece in document["cut_plan"]["pieces"]] == [(0, 30_000)]
    assert rows[0]["coverage_percent"] == "" and "unknown length" in [row["record"] for row in rows]
    assert "unknown length: incomplete" in run("--records", tmp_path).output


@pytest.fixture
def eventful(tmp_path):
    with making(tmp_path) as made:
        eventful_roll(made)
    (tmp_path / "loom.yaml").write_text(CONFIG + "repeat_lengths_mm: {sand roller: 290}\n")
    return "--config", tmp_path / "loom.yaml"


def test_the_page_the_terminal_and_the_csv_tell_the_same_facts(tmp_path, eventful):
    page, rows, document = reports(tmp_path, *eventful, "--shortest-piece", 90)
    text = run(*eventful, "--shortest-piece", 90).output
    table = " ".join(cell for row in rows for cell in row.values())
    facts = [
        *("4711", "Weber & Söhne; Köln", "stain", "Doubtful defects: 1.", "outer 16 mm", "clock had not been set"),
        "An unknown length of cloth passed",
        "Positions after 109.36 yd are not to be trusted",
        "Cloth is outside its tolerance: picks.",
        "Nothing is kept: no stretch of 90 yd",
        "Every 288 mm (the length of: sand roller): 5 defects",
        *("Points set to 3", "Called false", "Name changed from Roll 1 to Roll 12"),
        "A broken end has run for 1000 mm",
        "Picks: 18.2 to 20.1 a cm (tolerance 19.2 to 20.8, 10 of 448 readings outside it)",
        "Skew: not measured",
    ]
    for form in (page.text, text, table):
        assert [fact for fact in facts if fact not in form] == []
        assert "% inspected" not in form and "abababab" not in form and "segmenter" not in form
    places = [page.text.index(words) for words in ("4711", "Weber", "Incomplete", "1 doubtful", "Hatched", "Loom 7")]
    assert places == sorted(places)
    assert "75.1" in page.text and "120.30?" in page.text and "1 h 07 min" in page.text
    assert (document["style_runs"][0]["bundle_sha256"], document["style_runs"][0]["detector"]) == (
        "ab" * 32,
        "segmenter",
    )
    assert document["construction"][0] == {
        "quantity": "picks",
        "camera": "",
        "along_mm": 0,
        "value": 20,
        "low": 19.2,
        "high": 20.8,
    }


def test_the_csv_keeps_its_first_columns_and_can_use_semicolons_and_decimal_commas(tmp_path, eventful):
    rows = reports(tmp_path, *eventful)[1]
    assert ",".join(rows[0]).startswith(
        "record,loom,roll,style,id,start_mm,end_mm,left_mm,right_mm,points,verdict,points_per_100,points_limit,unit,"
        "coverage_percent,score,shape,mark,called_false,camera,time,"
    )
    run(*eventful, "--decimal-comma", "--out", tmp_path / "de.csv")
    with (tmp_path / "de.csv").open(encoding="utf-8-sig", newline="") as file:
        german = list(csv.DictReader(file, delimiter=";"))
    assert german == [{key: re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell) for key, cell in row.items()} for row in rows]
    assert "111234,5" in [row["end_mm"] for row in german]
    assert (tmp_path / "de.csv").read_text("utf-8-sig").startswith('record;"loom";roll;')
    assert as_text("a,=1+1", decimal_comma=True) == "a,'=1+1"


def test_on_a_phone_no_number_is_split_and_nothing_runs_off_the_page(tmp_path, eventful):
    reports(tmp_path, *eventful)
    split_figures = """() => {
        const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), split = [];
        for (let node; (node = walker.nextNode()); )
            for (const found of node.data.matchAll(/\\d([\\d.:-]*\\d)?( (mm|m|yd)\\b)?/g)) {
                const range = new Range();
                range.setStart(node, found.index);
                range.setEnd(node, found.index + found[0].length);
                if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) split.push(found[0]);
            }
        return split;
    }"""
    with chromium() as browser:
        page = browser.new_page()
        page.goto((tmp_path / "new/roll.HTML").as_uri())
        for width in (320, 360, 412):
            page.set_viewport_size({"width": width, "height": 700})
            assert page.evaluate(split_figures) == []
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.locator("svg:visible").count() == 3


def test_readings_that_have_made_room_for_newer_ones_are_not_called_unmeasured(tmp_path, monkeypatch):
    monkeypatch.setattr("edge_inspector.records.store.MOST_READINGS", 2)
    with making(tmp_path) as made:
        reading = {"quantity": "picks", "camera": "", "along_mm": 0, "value": 20, "low": 19, "high": 21}
        for name in "ABC":
            made.insert("readings", roll_id=made.roll(name), **reading)
        made.execute("DELETE FROM readings WHERE id = 1")
    old, new = (run("--records", tmp_path, name).output for name in "AC")
    assert "no longer kept" in old and "not measured" not in old
    assert "no longer kept" not in new and "Picks: 20.0" in new
