"""The History page."""

import time
from pathlib import Path

from playwright.sync_api import expect

from tests.console.browser import touch


def test_history_ranks_the_kinds_and_downloads_for_the_tablets_spreadsheet(browser, box):
    now = time.time()
    with box.making() as made:
        satin = made.roll("B1", 50_000, style="satin")
        for roll, style, length_mm in [(1, "twill", 100_000), (satin, "satin", 50_000)]:
            made.insert("woven", roll_id=roll, style=style, at=now, length_mm=length_mm)
        for start_mm in (1000, 5000):
            made.defect(1, start_mm, kind="knot")
        made.defect(satin, 1000, kind="seam", style="satin")
        made.execute("UPDATE defects SET found_at = ?", (now,))
        made.execute("UPDATE rolls SET started_at = ?", (now - 60,))
    with browser.new_context(locale="de-DE") as tablet:
        page = tablet.new_page()
        page.goto(f"{box.address}#history")
        expect(page.locator("#history-metres")).to_have_text("150")
        expect(page.locator("#ranking tr")).to_have_text(
            ["KindSharePointsDefectsStops", "Seam67%410", "Knot or slub33%220"]
        )
        touch(page, "Style")
        expect(page.locator("#breakdown")).to_contain_text("satin508.0100%0Seam")
        page.locator(".filters select").select_option("twill")
        expect(page.locator("#history-rate")).to_have_text("2.0")
        with page.expect_download() as started:
            touch(page, "CSV", "link")
        sheet = Path(started.value.path()).read_text("utf-8-sig")
        assert ";" in sheet and "twill" in sheet and "satin" not in sheet
