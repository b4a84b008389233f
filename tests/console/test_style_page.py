"""The Style page: teaching, recordings, uploads and the sensitivity."""

import os
from dataclasses import replace

from playwright.sync_api import expect

from edge_inspector.line.api import ADVICE, Fault
from tests.console.browser import touch
from tests.console.stand_in import record
from tests.reports.made_records import snapshot_png


def test_the_preview_leaves_alone_what_another_style_inspected(page, box):
    with box.making() as made:
        made.execute("UPDATE styles SET start_mm = 50000")
        levels = {"candidate_floor": 0.7, "record_level": 2, "mark_level": 2, "detector": "segmenter", "trial": 0}
        made.insert("styles", roll_id=1, start_mm=0, end_mm=50_000, style="satin", bundle_sha256="cd" * 32, **levels)
        for start_mm, score in [(10_000, 1.5), (20_000, 0.9), (60_000, 0.9)]:
            made.candidate(1, start_mm, score)
        made.defect(1, 30_000, score=2.1)
        made.defect(1, 70_000, score=2.1)
    page.goto(f"{box.address}#style")
    for level, defects, doubtful in [(None, 2, 0), ("0.8", 2, 1), ("2.5", 1, 0)]:
        if level:
            page.fill("#level", level)
        expect(page.locator("#what-if th").last).to_have_text(f"At {float(level or 1):.2f}")
        assert page.locator("#what-if tr").all_text_contents()[1:3] == [f"Defects2{defects}", f"Doubtful0{doubtful}"]


def test_a_recording_keeps_its_styles_name_says_how_it_ended_and_is_discarded_alone(page, box):
    record(box.folder, "twill", 3, mm_per_px=0.126)
    page.goto(f"{box.address}#style")
    page.fill("#record-style", " Twill")
    touch(page, "Record good cloth")
    expect(page.locator("#recording")).to_contain_text("Recording: 0 of 60 frames.")
    started = box.line.now.recording
    assert (started.folder.parents[1] / "style.txt").read_text() == "twill"
    record(box.folder, "twill", 2).rename(started.folder)
    for ended, saved, words in [("stopped", 2, "stopped at 2 of 60 frames"), ("done", 60, "is finished: 60 frames")]:
        box.line.change(recording=replace(started, saved=saved, ended=ended))
        expect(page.locator("#recording")).to_contain_text(words)
    expect(page.locator("#teaching strong")).to_have_text(["twill"])
    page.locator(".recording", has_text="2 frames").get_by_role("button", name="Discard").click()
    page.locator("dialog").get_by_role("button", name="Discard").click()
    expect(page.locator(".recording")).to_contain_text(["3 frames"])
    expect(page.locator(".recording")).to_have_count(1)
    assert len(list(box.folder.glob("teaching/**/*.png"))) == 3


def test_false_calls_alone_are_not_offered_for_teaching(page, box):
    with box.making() as made:
        made.defect(1, 1000, called_false=1, pictured=True)
    page.goto(f"{box.address}#style")
    expect(page.locator("#teaching")).to_contain_text("Record good cloth first.")
    expect(page.get_by_role("link", name="Download")).to_have_count(0)


def test_uploads_show_their_turn_and_none_is_dropped_or_dated_anew(page, box, bundle_path, other_bundle_path):
    held = []
    page.goto(f"{box.address}#style")
    page.route(
        "**/api/styles", lambda route: held.append(route) if route.request.method == "POST" else route.fallback()
    )
    page.set_input_files("#bundle", bundle_path)
    page.set_input_files("#bundle", other_bundle_path)
    expect(page.locator("#uploads .quiet")).to_have_text(["Uploading: 0%", "Waiting"])
    page.unroute("**/api/styles")
    expect(page.locator("#message")).to_contain_text("Added twill. Touch Use to switch to it. Added other twill.")

    for label in box.folder.glob("styles/*.name"):
        os.utime(label, (1_700_000_000, 1_700_000_000))
    page.set_input_files("#bundle", bundle_path)
    expect(page.locator("#message")).to_have_text("Already here: twill.")
    expect(page.locator("#styles .quiet", has_text="Added")).to_have_text(["Added 14 Nov 2023, 22:13"] * 2)

    page.set_input_files("#bundle", {"name": "cut.bundle", "mimeType": "", "buffer": bundle_path.read_bytes()[:-99]})
    expect(page.locator("#message")).to_have_text(
        "cut.bundle: That file cannot be used: it is damaged, or it is not a bundle."
    )


def test_the_configs_style_can_be_gone_back_to_once_another_is_taught(page, box, bundle_path):
    box.line.change(style=replace(box.line.now.style, bundle_path=bundle_path))
    page.goto(f"{box.address}#style")
    page.fill("#teach-style", "denim")
    touch(page, "Teach")
    expect(page.locator("#teach-outcome")).to_contain_text("Recording denim")
    box.line.change(style=None, state="fault", faults=(Fault("no_style", "not taught yet", ADVICE["no_style"]),))
    expect(page.locator("#state")).to_have_text("Teaching")
    expect(page.locator("#faults")).to_have_count(0)
    expect(page.locator("#styles .in-use")).to_have_count(0)
    expect(page.locator("#styles > div", has_text="twill").get_by_role("button", name="Use")).to_be_visible()
    box.line.change(teaching=replace(box.line.now.teaching, stage="failed"))
    expect(page.locator("#faults")).to_have_text("Fault: No style is in use")


def test_teaching_asks_about_a_lone_line_and_says_why_a_style_is_unfit(page, box):
    def reach(**facts):
        box.line.change(teaching=replace(box.line.now.teaching, **facts))

    page.goto(f"{box.address}#style")
    page.fill("#teach-style", "TWILL")
    touch(page, "Teach")
    expect(page.locator("#teach-outcome")).to_have_text("Recording twill. Keep good cloth moving.")
    (box.folder / "line.png").write_bytes(snapshot_png())
    reach(stage="question", picture=box.folder / "line.png", same_place=("lone_line",))
    touch(page, "Now", "link")
    touch(page, "A thin line runs along all of this cloth. Is it meant to be there?", "link")
    expect(page.locator(".same-place img")).to_have_js_property("naturalWidth", 256)
    touch(page, "No, it is a defect")
    expect(page.locator("#teach-outcome")).to_contain_text("A running defect was seen, and was not learned.")
    reach(stage="unfit", cause="too_dark", sees={"hole": 1.0, "end": 0.25})
    expect(page.locator("#teach .notice")).to_contain_text("No roll of it will pass. The pictures are too dark.")
    expect(page.locator("#teach td")).to_have_text(["Hole", "100%", "Warp end", "25%"])
