"""A config as people save and type it reads like the clean one, or is refused with its line and key."""

import codecs
from pathlib import Path

import pytest

from edge_inspector.errors import InputError
from edge_inspector.settings.loading import load_settings
from edge_inspector.settings.saving import save_values
from edge_inspector.settings.text import MAX_CONFIG_BYTES

EXAMPLES = Path(__file__).parents[2] / "config"
CLEAN = """\
name: Süd
trial: true
cloth:
  width_mm: 1800  # selvedge to selvedge
  top_speed_m_per_min: 1.5
cameras:
  - driver: picamera2
    mm_per_px: 0.125
travel:
  source: encoder
  pin_a: 5
  pin_b: 6
  mm_per_count: -0.2
outputs:
  lamp:
    pin: 17
  marker:
    pin: 22
    distance_mm: 250
records:
  folder: kept/here
"""


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "line.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(path)

    return load


def changed(old, new):
    assert old in CLEAN
    return CLEAN.replace(old, new)


SAME = {
    "byte-order mark": codecs.BOM_UTF8 + CLEAN.encode(),
    "UTF-16": CLEAN.encode("utf-16"),
    "CRLF": changed("\n", "\r\n"),
    "CR": changed("\n", "\r"),
    "tabs for indents": changed("\n    ", "\n\t\t").replace("\n  ", "\n\t"),
    "tab after a colon": changed(": ", ":\t"),
    "no-break spaces": changed("  ", "\xa0\xa0"),
    "trailing blanks": changed("\n", " \t\n"),
    "no last newline": CLEAN.rstrip(),
    "document markers": f"---\n{CLEAN}...\n",
    "GPIO17": changed("pin: 17", "pin: GPIO17"),
    "gpio 17": changed("pin: 17", "pin: gpio 17"),
    "BCM17": changed("pin: 17", "pin: BCM17"),
    "leading zero": changed("pin: 17", "pin: 017"),
    "decimal comma": changed("0.125", "0,125").replace("1.5", "1,5").replace("-0.2", "-0,2"),
    "quoted number": changed("0.125", '"0.125"'),
    "exponent": changed("0.125", "125e-3"),
    "yes": changed("true", "Yes"),
    "on": changed("true", "ON"),
    "empty section": CLEAN + "inputs:\n",
    "flow style": changed("lamp:\n    pin: 17", "lamp: {pin: 17}"),
    "capitals in a choice": changed("picamera2", "Picamera2").replace("source: encoder", "source: Encoder"),
}


@pytest.mark.parametrize("form", SAME)
def test_form_reads_like_the_clean_file(load, form):
    assert load(SAME[form]) == load(CLEAN)


@pytest.mark.parametrize("name", ["off", "007", "1.10", "no", "2027-01-04", "12:30", "0x1F"])
def test_a_name_stays_as_typed(load, name):
    assert load(changed("Süd", name)).name == name


def test_paths_start_at_the_files_folder(load, tmp_path, monkeypatch):
    settings = load(CLEAN + "detection:\n  bundle: /styles/a b.bundle\n")
    assert settings.records.folder == tmp_path / "kept/here"
    assert settings.detection.bundle == Path("/styles/a b.bundle")
    monkeypatch.chdir(tmp_path.parent)
    assert load_settings(Path(tmp_path.name, "line.yaml")) == settings


def line_scan(rate, key="gain: 0"):
    scan = f"line_scan: {{pixels_file: p, {rate}}}"
    return changed("picamera2", f"genicam\n    address: 127.0.0.1\n    {key}\n    {scan}")


SECOND_CAMERA = "  - driver: picamera2\n    mm_per_px: 0.125\n"
REFUSED = {
    "key twice": (CLEAN + "trial: false\n", "line 22: trial is already set on line 2"),
    "misspelt key": (changed("width_mm", "widht_mm"), "line 4: cloth.widht_mm: unknown key; did you mean width_mm"),
    "unknown key": (CLEAN + "zzz: 1\n", "line 22: zzz: unknown key; the keys here are name, trial"),
    "missing key": (changed("    mm_per_px: 0.125\n", ""), "line 7: cameras.0.mm_per_px: missing"),
    "thousands or decimal": (changed("1800", "1,800"), "line 4: .*ambiguous; write 1800 or 1.800"),
    "a unit": (changed("250", "250 mm"), "line 19: outputs.marker.distance_mm: '250 mm'"),
    "not a number": (changed("1800", "nan"), "line 4: cloth.width_mm"),
    "pin twice": (changed("pin: 22", "pin: GPIO17"), "line 18: outputs.marker.pin: pin 17 is also outputs.lamp.pin"),
    "header position": (changed("pin: 22", "pin: 37"), "line 18: .*GPIO number from 0 to 27"),
    "marker too close": (changed("250", "70"), r"line 19: .*move the marker to \d+ mm"),
    "marker left on": (changed("pin: 22", "pin: 22\n    safe_on: true"), "outputs.marker: safe_on"),
    "too few frames": (changed("1.5", "200"), r"cameras.0.frames_per_s: .*raise it to 32.7"),
    "stop rule with no relay": (CLEAN + "stop:\n  defects: 3\n", "line 22: stop: .*add outputs.stop"),
    "encoder without a pin": (changed("  pin_b: 6\n", ""), "line 9: travel: source encoder needs pin_b"),
    "one name for two cameras": (changed("travel:", SECOND_CAMERA + "travel:"), "cameras.1.name: camera is taken"),
    "one camera twice": (changed("travel:", SECOND_CAMERA + "    name: b\ntravel:"), "cameras.1.number: an earlier"),
    "another driver's key": (changed("    mm_per", "    fourcc: GREY\n    mm_per"), "line 8: .*only driver v4l2 takes"),
    "no address": (changed("picamera2", "genicam"), "needs either an address"),
    "too few lines": (line_scan("lines_per_s: 150"), "lines_per_s: 150 leaves gaps .* raise it to 200"),
    "a coarse encoder": (line_scan("lines_per_s: 500"), "travel.mm_per_count: .*too coarse.* 0.0625 mm a count"),
    "lines with no trigger": (line_scan("lines_per_count: 2"), "or else a trigger"),
    "a blind trigger": (line_scan("lines_per_count: 2", "trigger: Line1"), "add inputs.loom_running"),
    "a value for a section": (changed("lamp:\n    pin: 17", "lamp: 17"), "line 15: outputs.lamp: expected indented"),
    "bad indent": (changed("  pin_b", "   pin_b"), "line 12: not valid YAML"),
    "decimal comma in braces": (
        changed("marker:\n    pin: 22\n    distance_mm: 250", "marker: {pin: 22, distance_mm: 250, delay_s: 0,03}"),
        "line 17: .*decimal point",
    ),
    "a key with no value": (changed("trial: true", "trial:"), "line 2: trial: .*no value"),
    "Latin-1": (CLEAN.encode("latin-1"), "line 1: this is not UTF-8"),
    "binary": (b"a: \x00\x01", "line 1: .*not text"),
    "empty": ("", "expected lines of"),
    "too long": ("#" * MAX_CONFIG_BYTES + "\n", "64 KiB at most"),
    "too deep": ("a: " + "[" * 30_000, "nested more than 8 deep"),
    "alias of itself": ("a: &a [*a]", "nested 8 deep, at most"),
    "aliases that multiply": (
        "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 50}]\n" for n in range(1, 7)),
        "5000 values",
    ),
}


@pytest.mark.parametrize("form", REFUSED)
def test_form_is_refused_in_one_line(load, form):
    content, message = REFUSED[form]
    with pytest.raises(InputError, match=message) as error:
        load(content)
    assert "line.yaml" in str(error.value) and "\n" not in str(error.value)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.stem)
def test_example_is_valid_and_saving_a_figure_changes_one_line(tmp_path, path):
    copy = tmp_path / path.name
    copy.write_text(path.read_text())
    copy.chmod(0o640)
    save_values(copy, {("cameras", 0, "mm_per_px"): 0.126})
    assert load_settings(copy).cameras[0].mm_per_px == 0.126
    assert copy.read_text() == path.read_text().replace("mm_per_px: 0.125", "mm_per_px: 0.126", 1)
    assert copy.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("name", ["off", "007", "1.10", "12:30"])
def test_saving_keeps_the_other_values(load, tmp_path, name):
    before = load(changed("Süd", name).replace("pin: 17", "pin: 017").replace("1.5", "1,5").replace("\n", "\r\n"))
    save_values(tmp_path / "line.yaml", {("travel", "mm_per_count"): -0.2})
    assert load_settings(tmp_path / "line.yaml") == before


def test_figures_that_make_the_config_invalid_are_not_saved(load, tmp_path):
    load(CLEAN)
    with pytest.raises(InputError, match="too close"):
        save_values(tmp_path / "line.yaml", {("outputs", "marker", "distance_mm"): 10})
    assert [path.read_text() for path in tmp_path.iterdir()] == [CLEAN]
