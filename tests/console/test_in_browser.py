"""A weaver's day: real Chromium against the real loop on the simulated loom."""

import json
import re
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from edge_inspector.detection.bundle import load_bundle
from edge_inspector.simulation.faults import plant
from tests.console.browser import chromium
from tests.console.weaving import Weaving, served

PATIENCE_MS = 60_000
MARKUP_NAME = "卷 <img src=x> ٧"


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """Fails the test on any script error, and on any request that leaves the box."""
    trouble = []
    with browser.new_page(viewport={"width": 1180, "height": 820}) as opened:
        opened.set_default_timeout(PATIENCE_MS)
        opened.on("pageerror", trouble.append)
        opened.on("console", lambda entry: "Content Security Policy" in entry.text and trouble.append(entry.text))
        opened.on("request", lambda sent: re.match(r"http://127\.0\.0\.1:", sent.url) or trouble.append(sent.url))
        yield opened
    assert not trouble


def touch(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def download(page, link_name):
    with page.expect_download() as started:
        touch(page, link_name, "link")
    return Path(started.value.path())


def expect_picture(page, selector):
    expect(page.locator(selector)).not_to_have_js_property("naturalWidth", 0)


def test_from_an_alarm_to_the_rolls_report(page, tmp_path, bundle_path, other_bundle_path):
    faults = [plant("hole", 200, 15), plant("hole", 500, 25)]
    with Weaving(tmp_path, bundle_path, faults) as loom, served(loom) as console:
        page.goto(console.address)
        expect(page.locator("#state")).to_have_text("Standing")
        expect_picture(page, "#pictures img")

        loom.weave_mm(800)
        expect(page.locator("#state")).to_have_text("Alarm")
        expect(page.locator("#now-defects")).to_have_text("2")
        expect(page.locator("#last-defect-title")).to_contain_text("Defect 2")
        expect_picture(page, "#last-defect img")
        assert loom.hil.rig.outputs["lamp"]
        touch(page, "Acknowledge")
        expect(page.locator("#state")).to_have_text("Standing")
        assert not loom.hil.rig.outputs["lamp"]

        touch(page, "Roll", "link")
        expect_picture(page, "#map")
        expect_picture(page, "#defect-1 img")
        for label, after in [
            ("Call false", "1 (1 point)"),
            ("Put back", "2 (2 points)"),
            ("Call false", "1 (1 point)"),
        ]:
            page.locator("#defect-1").get_by_role("button", name=label).click()
            expect(page.locator("#roll-defects")).to_have_text(after)

        touch(page, "Style", "link")
        expect(page.locator("#what-if tr").nth(1)).to_have_text("Defects11")
        page.set_input_files(
            "#bundle", {"name": "cut.bundle", "mimeType": "", "buffer": bundle_path.read_bytes()[:-99]}
        )
        expect(page.locator("#message")).to_contain_text("cannot be used: it is damaged")
        page.set_input_files("#bundle", other_bundle_path)
        styles = [load_bundle(path).style for path in (bundle_path, other_bundle_path)]
        expect(page.locator("#message")).to_contain_text(f"Added {styles[1]}")
        assert loom.hil.status.style.name == styles[0]
        touch(page, "Use")
        expect(page.locator("#message")).to_have_text(f"Now inspecting {styles[1]}.")
        loom.weave_mm(200)

        touch(page, "Roll", "link")
        touch(page, "End roll")
        page.fill("#next-name", MARKUP_NAME)
        touch(page, "End roll and start the next")
        expect(page.locator("#roll-facts")).to_contain_text("ended")
        page.fill("#shortest", "0.5")
        page.fill("#limit", "5000")
        touch(page, "Plan cuts")
        expect(page.locator("#cut-plan")).to_contain_text("in 1 piece")
        report = json.loads(download(page, "JSON").read_bytes())
        assert (report["roll"]["styles"], report["roll"]["grade"]["points"]) == (styles, 1)
        assert (report["not_inspected"], report["cut_plan"]["points_limit"]) == ([], 5000)
        assert [defect["called_false"] for defect in report["defects"]] == [True, False]
        assert download(page, "HTML").read_text("utf-8").count("data:image/jpeg") == 1

        touch(page, "Earlier rolls", "link")
        expect(page.locator("#rolls a")).to_have_count(2)
        page.locator("#rolls a").first.click()
        expect(page.locator("#roll-name")).to_have_text(MARKUP_NAME)

        page.set_viewport_size({"width": 360, "height": 740})
        for name in ("Now", "Roll", "Style", "Set-up"):
            touch(page, name, "link")
            expect(page.locator("nav [aria-current]")).to_have_text(name)
            assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_new_box_is_set_up_without_a_terminal_and_remembers_it(page, tmp_path, bundle_path):
    (tmp_path / "password").write_text("shed two\n")
    guarded = {"console": {"password_file": tmp_path / "password"}}
    with Weaving(tmp_path, None, **guarded) as loom, served(loom) as console:
        page.goto(console.address)
        for password in ("shed one", "shed two"):
            page.fill("#password", password)
            touch(page, "Sign in")
        expect(page.locator("#state")).to_have_text("Fault")
        expect(page.locator("#faults")).to_contain_text("Record good cloth")

        touch(page, "Set-up", "link")
        expect(page.locator("#exposure-value")).to_have_text("Good")
        expect_picture(page, "#detail")

        touch(page, "Style", "link")
        page.fill("#record-style", "斜纹")
        touch(page, "Record good cloth")
        expect(page.locator("#recording")).to_contain_text("of 60 frames")
        loom.weave_mm(100)
        touch(page, "Stop recording")
        expect(page.locator("#record")).to_be_visible()
        archive = zipfile.ZipFile(download(page, "Download"))
        assert json.loads(archive.read("recording.json"))["style"] == "斜纹"
        assert sum(name.endswith(".png") for name in archive.namelist()) == loom.hil.status.recording.saved >= 3

        page.set_input_files("#bundle", bundle_path)
        touch(page, "Use")
        expect(page.locator("#state")).to_have_text("Standing")
        page.fill("#level", "1.4")
        touch(page, "Apply")
        expect(page.locator("#level-now")).to_have_text("(now 1.40)")

    with Weaving(tmp_path, None, **guarded) as loom, served(loom) as console:
        page.goto(f"{console.address}#style")
        expect(page.locator("#styles")).to_contain_text("In use")
        expect(page.locator("#level-now")).to_have_text("(now 1.40)")


def test_a_page_that_hears_nothing_stops_showing_the_loom_as_running(page, tmp_path, bundle_path):
    with Weaving(tmp_path, bundle_path) as loom:
        with served(loom) as console:
            page.goto(console.address)
            loom.do(loom.hil.rig.loom.drive, 5)
            expect(page.locator("#state")).to_have_text("Running")
            loom.is_hung = True
            expect(page.locator("#state")).to_have_text("Not working")
            loom.is_hung = False
            expect(page.locator("#state")).to_have_text("Running")
        expect(page.locator("#state")).to_have_text("No connection")
        expect(page.locator("#speed")).to_be_hidden()
        expect(page.locator("#pictures img")).to_be_hidden()
