"""A weaver's day: real Chromium against the real loop on the simulated loom."""

import json
import zipfile
from pathlib import Path

from playwright.sync_api import expect

from edge_inspector.detection.bundle import load_bundle
from edge_inspector.simulation.defects import plant
from tests.console.browser import touch
from tests.console.weaving import Weaving, served
from tests.hil.harness import simulated_line

MARKUP_NAME = "卷 <img src=x> ٧"


def download(page, link_name):
    with page.expect_download() as started:
        touch(page, link_name, "link")
    return Path(started.value.path())


def expect_picture(page, selector):
    expect(page.locator(selector)).not_to_have_js_property("naturalWidth", 0)


def test_from_an_alarm_to_the_rolls_report(page, tmp_path, bundle_path, other_bundle_path):
    defects = [plant("hole", 200, 15), plant("hole", 500, 25)]
    with Weaving(tmp_path, bundle_path, defects) as loom, served(loom) as console:
        page.goto(console.address)
        expect(page.locator("#state")).to_have_text("Standing")
        expect_picture(page, "#pictures img")

        loom.weave_mm(800)
        expect(page.locator("#state")).to_have_text("Alarm")
        expect(page.locator("#now-defects")).to_have_text("2")
        expect(page.locator("#last-defect-title")).to_contain_text("no. 2")
        expect_picture(page, "#last-defect img")
        assert loom.hil.rig.outputs["lamp"]
        page.click("#acknowledge")
        expect(page.locator("#state")).to_have_text("Standing")
        assert not loom.hil.rig.outputs["lamp"]

        touch(page, "Roll", "link")
        expect_picture(page, "#map img")
        expect_picture(page, "#defect-1 img")
        page.locator("#defect-1").get_by_role("button", name="Call false").click()
        page.locator("#defect-2").get_by_role("button", name="Change").click()
        page.get_by_label("Kind").select_option("Stain")
        page.locator("dialog").get_by_label("Points").select_option("3 points")
        touch(page, "Save")
        expect(page.locator("#roll-defects")).to_have_text("1 (3 points)")
        touch(page, "Add a missed defect")
        page.get_by_label("From the left, mm").fill("5")
        page.get_by_label("Along the roll, m").fill("90")
        touch(page, "Add")
        expect(page.locator("dialog .notice")).to_have_text("That place is not on the roll.")
        page.get_by_label("Along the roll, m").fill("0,35")
        touch(page, "Add")
        expect(page.locator("#roll-defects")).to_have_text("2 (4 points)")
        page.locator(".defect[aria-current]").get_by_role("button", name="Change").click()
        page.get_by_label("In the cloth").select_option("Mended")
        touch(page, "Save")
        touch(page, "Name and order")
        page.get_by_label("Customer").fill("Gömlek & Co")
        touch(page, "Save")
        expect(page.locator("#roll-facts")).to_contain_text("Gömlek & Co")

        touch(page, "Style", "link")
        page.get_by_label("Knot or slub", exact=True).select_option("Ignore")
        page.get_by_label("Hole: From size, mm").fill("2,5")
        page.locator("#responses").get_by_role("button", name="Save").click()
        expect(page.locator("#message")).to_have_text("Saved for twill.")
        page.get_by_label("Skew, %").fill("-0,5")
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.locator("#figures").get_by_role("button", name="Save").click()
        assert console.ok("GET", "figures")["figures"]["skew_percent"] == -0.5
        responses = {each["kind"]: each for each in console.ok("GET", "responses")["responses"]}
        assert (responses["knot"]["action"], responses["hole"]["least_mm"]) == ("ignore", 2.5)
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
        page.fill("#limit", "50000")
        touch(page, "Plan cuts")
        expect(page.locator("#cut-plan")).to_contain_text("in 1 piece")
        report = json.loads(download(page, "JSON").read_bytes())
        assert (report["roll"]["styles"], report["roll"]["grade"]["points"]) == (styles, 3)
        assert (report["not_inspected"], report["cut_plan"]["points_limit"]) == ([], 50000)
        assert [defect["standing"] for defect in report["defects"]] == ["false", "mended", "counts"]
        assert (report["defects"][2]["kind"], report["roll"]["customer"]) == ("stain", "Gömlek & Co")
        assert "data:image/jpeg" in download(page, "HTML").read_text("utf-8")

        touch(page, "Earlier rolls", "link")
        expect(page.locator("#rolls a")).to_have_count(2)
        page.locator("#rolls a").first.click()
        expect(page.locator("#roll-name")).to_have_text(MARKUP_NAME)

        page.set_viewport_size({"width": 360, "height": 740})
        for name in ("Now", "Roll", "Style", "Set-up"):
            touch(page, name, "link")
            expect(page.locator("nav [aria-current]")).to_have_text(name)
            assert page.evaluate("document.querySelector('main').scrollWidth") == 360


def test_a_new_box_is_set_up_without_a_terminal_and_remembers_it(page, tmp_path):
    (tmp_path / "password").write_text("shed two\n")
    guarded = {"console": {"password_file": tmp_path / "password"}}
    with Weaving(tmp_path, None, **guarded) as loom, served(loom) as console:
        page.goto(console.address)
        page.fill("#password", "shed two")
        touch(page, "Sign in")
        expect(page.locator("#state")).to_have_text("Fault")
        expect(page.locator("#faults")).to_contain_text("No style is in use")

        touch(page, "Set-up", "link")
        expect(page.locator("#exposure-value")).to_have_text("Good")
        expect_picture(page, "#detail img")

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

        page.fill("#teach-style", "斜纹")
        touch(page, "Teach")
        expect(page.locator("#teach-outcome")).to_contain_text("Recording")
        loom.do(loom.hil.rig.loom.drive, 200)
        loom.do(loom.hil.run_until, lambda: loom.hil.status.teaching.stage != "recording")
        loom.do(loom.hil.halt)
        expect(page.locator("#teach-outcome")).to_contain_text("Learned 斜纹", timeout=180_000)
        expect(page.locator("#teach tr", has_text="Hole")).to_have_text("Hole100%")
        expect(page.locator("#state")).to_have_text("Standing")
        page.fill("#level", "1.4")
        touch(page, "Apply")
        expect(page.locator("#level-now")).to_have_text("(now 1.40)")

    with Weaving(tmp_path, None, **guarded) as loom, served(loom) as console:
        page.goto(f"{console.address}#style")
        page.fill("#password", "shed two")  # its port is new, and with it the cookie's name
        touch(page, "Sign in")
        expect(page.locator("#styles")).to_contain_text("In use")
        expect(page.locator("#level-now")).to_have_text("(now 1.40)")


def test_a_mended_end_is_signed_off_and_stops_the_loom_no_more(page, tmp_path, bundle_path):
    end = plant("broken_end", 350, 20, length_mm=500)
    with Weaving(tmp_path, bundle_path, [end], stop={"running_length_mm": 150}) as loom, served(loom) as console:
        page.goto(console.address)
        loom.do(loom.hil.rig.loom.drive, 200)
        loom.do(loom.hil.run_until, lambda: loom.hil.status.stop)
        loom.do(loom.hil.halt)
        expect(page.locator("#state")).to_have_text("Stopped")
        page.locator("#state-detail a").click()
        page.locator(".defect[aria-current]").get_by_role("button", name="Change").click()
        page.locator("dialog").get_by_label("Points").select_option("3 points")
        touch(page, "Sign off")
        expect(page.locator("#message")).to_contain_text("signed off")
        touch(page, "Change")
        expect(page.locator("dialog")).to_contain_text("Its cause has been signed off.")
        touch(page, "Cancel")
        page.get_by_role("button", name="Restart the loom").click()
        expect(page.locator("#state")).to_have_text("Standing")
        loom.weave_mm(500)
        assert not loom.hil.status.alarms and len(loom.hil.rows("stops")) == 1
        expect(page.locator("#roll-defects")).to_have_text("1 (3 points)")


def test_a_finished_roll_keeps_its_grade_until_regrade_is_touched(page, tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, [plant("hole", 100, 20)], grading={"points_limit": 1e5}) as hil:
        hil.run_to(200)
        hil.halt()
        hil.line.new_roll()
    with Weaving(tmp_path, bundle_path) as loom, served(loom) as console:
        page.goto(f"{console.address}#roll/1")
        expect(page.locator("#roll-grade")).to_contain_text("Pass")
        touch(page, "Regrade")
        page.locator("dialog").get_by_role("button", name="Regrade").click()
        expect(page.locator("#roll-grade")).to_contain_text("Fail")
        expect(page.locator("#limit")).to_have_value("47.8")
        expect(page.get_by_role("button", name="Regrade")).to_have_count(0)
        assert "Regraded: points limit from 100000" in download(page, "HTML").read_text("utf-8")


def test_a_hung_loop_is_not_shown_as_running(page, tmp_path, bundle_path):
    with Weaving(tmp_path, bundle_path) as loom, served(loom) as console:
        page.goto(console.address)
        loom.do(loom.hil.rig.loom.drive, 5)
        expect(page.locator("#state")).to_have_text("Running")
        loom.is_hung = True
        expect(page.locator("#state")).to_have_text("Not working")
        loom.is_hung = False
        expect(page.locator("#state")).to_have_text("Running")
