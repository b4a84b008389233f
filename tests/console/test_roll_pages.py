"""The Roll page and the list of rolls, under a hurried finger."""

import random
import re
from urllib.parse import urljoin

from playwright.sync_api import expect

from tests.console.browser import PHONE, middle_of, touch
from tests.reports.made_records import STARTED_AT


def button_of(page, defect_id, name):
    return page.locator(f"#defect-{defect_id}").get_by_role("button", name=name, exact=True)


def test_the_cut_plan_follows_the_defects_and_keeps_its_limits(page, box):
    with box.making() as made:
        made.defect(1, 40_000, length_mm=20_000, called_false=1)
    page.goto(f"{box.address}#roll")
    page.fill("#shortest", "30,5")
    page.fill("#limit", "5")
    touch(page, "Plan cuts")
    expect(page.locator("#cut-plan")).to_contain_text("Keeps 100.0 of 100.0 m in 1 piece.")
    touch(page, "Put back")
    expect(page.locator("#cut-plan")).to_contain_text("Keeps 80.0 of 100.0 m in 2 pieces.")

    touch(page, "Now", "link")
    touch(page, "Roll", "link")
    expect(page.locator("#shortest")).to_have_value("30,5")
    expect(page.locator("#cut-plan")).to_contain_text("in 2 pieces")
    report = urljoin(box.address, page.get_by_role("link", name="JSON").get_attribute("href"))
    assert page.request.get(report).json()["cut_plan"]["kept_mm"] == 80_000

    for shortest, why in [("150", "The roll is shorter than 150 m."), ("60", "No 60 m in a row would pass.")]:
        page.fill("#shortest", shortest)
        touch(page, "Plan cuts")
        expect(page.locator("#cut-plan")).to_contain_text(why)


def test_a_defect_that_arrives_moves_no_card_from_under_the_finger(page, box):
    with box.making() as made:
        for number in range(6):
            made.defect(1, 1000 * number)
    page.set_viewport_size(PHONE)
    page.goto(f"{box.address}#roll")
    aim = middle_of(button_of(page, 6, "Call false"))
    with box.making() as made:  # the doubtful one also makes the grade, above the cards, a line taller
        made.defect(1, 9000, action="doubt")
        box.line.sound(made.defect(1, 10_000, kind="hole"))
    expect(page.locator("#state")).to_have_text("Alarm")
    expect(page.locator("#newest")).to_have_text("2 new")
    expect(page.locator("#roll-grade")).to_contain_text("1 doubtful")
    page.mouse.click(*aim)
    expect(page.locator("#message")).to_have_text("Other, no. 6, 5.00 m: called false")
    assert box.called_false() == [6]
    touch(page, "2 new")
    expect(page.locator(".defect").first).to_have_id("defect-8")


def test_a_double_tap_is_one_call(page, box):
    with box.making() as made:
        for number in range(3):
            made.defect(1, 1000 * number)
    page.goto(f"{box.address}#roll")
    page.locator("#defects").scroll_into_view_if_needed()
    page.clock.install()  # so that the gaps are the same on a busy machine
    for defect_id, gap_ms in [(1, 80), (2, 250), (3, 400)]:
        expect(button_of(page, defect_id, "Call false")).to_be_enabled()
        aim = middle_of(button_of(page, defect_id, "Call false"))
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 0.5)
        page.mouse.click(*aim)
        expect(button_of(page, defect_id, "Put back")).to_be_visible()
        page.clock.run_for(gap_ms)
        page.mouse.click(*aim)
        page.clock.resume()
        expect(button_of(page, defect_id, "Put back")).to_be_enabled()
    assert box.called_false() == [1, 2, 3]


def test_each_dot_on_the_map_leads_to_its_own_defect(page, box):
    draw = random.Random(1)
    places = draw.sample([(along, across) for along in range(0, 100_000, 2000) for across in (0, 300, 700, 990)], 60)
    with box.making() as made:
        ids = {place: made.defect(1, place[0], left_mm=place[1]) for place in places}
    page.set_viewport_size(PHONE)
    page.goto(f"{box.address}#roll")
    expect(page.locator("#map img")).to_be_visible()
    width_px = page.evaluate("document.getElementById('map').clientWidth")
    svg = page.request.get(f"{box.address}api/rolls/1/map.svg?width_px={width_px}").text()
    drawn = re.findall(r"M(\d+) (\d+)", re.search(r'd="([^"]*)" fill="#b3261e"', svg)[1])
    for place, (x, y) in list(zip(sorted(places), drawn, strict=True))[::4]:
        page.locator("#map").click(position={"x": int(x), "y": int(y)})
        expect(page.locator(".defect[aria-current]")).to_have_id(f"defect-{ids[place]}")
        expect(page.locator(".defect[aria-current]")).to_be_in_viewport(ratio=0.9)


def test_going_to_a_defect_leaves_a_way_back(page, box):
    with box.making() as made:
        for number in range(5):
            made.defect(1, 10_000 * number)
    page.goto(f"{box.address}#roll")
    for typed, how, defect_id in [("2", "No.", 2), ("30,4", "m", 4)]:
        page.fill("#go-to", typed)
        touch(page, how)
        expect(page.locator(".defect[aria-current]")).to_have_id(f"defect-{defect_id}")
    touch(page, "Newer")
    expect(page.locator(".defect")).to_have_count(5)
    page.fill("#go-to", "77")
    touch(page, "No.")
    expect(page.locator("#message")).to_have_text("There is no defect no. 77.")
    page.fill("#go-to", "7")
    expect(page.locator("#message")).to_have_count(0)


def test_figures_agree_with_each_other(page, box):
    with box.making() as made:
        roll = made.roll("just over", length_mm=25_103.6)  # 12 points are 47.802 per 100 m²
        made.defect(roll, 100, length_mm=2500)
        made.defect(roll, 2700.15, length_mm=75)
        made.defect(1, 1000, length_mm=75.04)
    page.goto(f"{box.address}#roll/{roll}")
    expect(page.locator("#roll-grade")).to_have_text("✕ Fail")
    expect(page.locator("#roll-rate")).to_have_text("47.81 limit 47.8")
    expect(page.locator("#defect-2")).to_contain_text("75×5 mm")
    expect(page.locator("#defect-2")).to_contain_text("0 of 1 point")
    expect(page.locator("#defect-1")).to_contain_text("· 11 points")
    assert "4 × 3&nbsp;m" in page.request.get(f"{box.address}api/rolls/{roll}/report.html").text()
    button_of(page, 1, "Call false").click()
    expect(page.locator("#roll-defects")).to_have_text("1 (1 point)")
    page.goto(f"{box.address}#roll/1")
    expect(page.locator("#defect-3")).to_contain_text("2 points76×5 mm")


def test_a_number_that_could_hold_a_thousands_mark_is_not_guessed_at(page, box):
    page.goto(f"{box.address}#roll")
    page.fill("#limit", "1,200")
    touch(page, "Plan cuts")
    expect(page.locator("#message")).to_have_text("Points limit: type 1200 or 1.2.")
    page.select_option(".language", "es")
    expect(page.locator("html")).to_have_attribute("lang", "es")
    page.fill("#shortest", "1.500")
    page.press("#shortest", "Enter")
    expect(page.locator("#message")).to_contain_text("escriba 1500 o 1,5.")


def test_doubtful_defects_are_confirmed_or_dismissed_where_they_stand(page, box):
    with box.making() as made:
        for number in range(4):
            made.defect(1, 1000 * number, action="doubt" if number else "mark")
    page.goto(f"{box.address}#roll")
    expect(page.locator("#roll-grade")).to_have_text("✓ Pass 3 doubtful")
    touch(page, "Doubtful only")
    expect(page.locator(".defect")).to_have_count(3)
    button_of(page, 4, "Confirm").click()
    button_of(page, 3, "Dismiss").click()
    expect(page.locator("#roll-grade")).to_have_text("✓ Pass 1 doubtful")
    expect(page.locator("#roll-defects")).to_have_text("2 (2 points)")
    expect(page.locator(".defect .worth")).to_have_text(
        [re.compile(end) for end in ("1 point$", "false$", "doubtful$")]
    )


def test_a_roll_of_unknown_length_shows_no_percentage(page, box):
    with box.making() as made:
        made.insert("unknown_lengths", roll_id=1, start_mm=50_000, end_mm=50_000)
        made.execute("UPDATE rolls SET margin_mm = 6")
    for name, where in [("roll", "#roll-grade"), ("now", "#now-grade"), ("rolls", "#rolls")]:
        page.goto(f"{box.address}#{name}")
        expect(page.locator(where)).to_contain_text("Incomplete unknown length")
        expect(page.locator("main")).not_to_contain_text("%")
        if name == "roll":
            expect(page.locator("#remarks")).to_contain_text("6 mm at each edge is not scored.")


def test_a_refused_end_keeps_the_typed_name(page, box):
    page.goto(f"{box.address}#roll")
    touch(page, "End roll")
    page.fill("#next-name", "B\t2")
    touch(page, "End roll and start the next")
    expect(page.locator("dialog .notice")).to_have_text("A name cannot hold a line break or a tab.")
    expect(page.locator("#next-name")).to_have_value("B\t2")
    page.fill("#next-name", "B 2")
    expect(page.locator("dialog .notice")).to_have_count(0)
    touch(page, "End roll and start the next")
    expect(page.locator("#message")).to_have_text("Roll ended. Now on the loom: B 2")


def test_earlier_rolls_are_found_by_name_and_date_and_open_at_the_newest(page, box):
    with box.making() as made:
        made.end(1)
        for day in range(1, 25):
            roll, at = made.roll(f"A1{day}"), STARTED_AT + day * 86_400  # from 16 January 2027
            made.execute("UPDATE rolls SET started_at = ?, ended_at = ? WHERE id = ?", (at, at + 60, roll))
    names = page.locator("#rolls strong")
    page.goto(f"{box.address}#rolls")
    for step, first in [("Older", "A114"), ("Older", "A14"), ("Newer", "A114")]:
        touch(page, step)
        expect(names.first).to_have_text(first)
    page.fill("#search", "a1")
    expect(names.first).to_have_text("A1")
    page.fill("#from", "2027-01-17")
    page.fill("#to", "2027-01-18")
    expect(names).to_have_text(["A13", "A12"])
    touch(page, "Roll", "link")
    touch(page, "Earlier rolls", "link")
    expect(names.first).to_have_text("A124")


def test_construction_is_plotted_and_a_shade_in_doubt_holds_the_roll_until_it_is_answered(page, box):
    with box.making() as made:
        for along_mm in range(0, 100_000, 250):
            picks = {"quantity": "picks", "value": 16 if along_mm == 50_250 else 20, "low": 19.2, "high": 20.8}
            for reading in (picks, {"quantity": "shade", "value": 1, "low": -8, "high": 8}):
                made.insert("readings", roll_id=1, camera="camera", along_mm=along_mm, **reading)
        made.defect(1, 70_000, length_mm=2000, kind="shade", action="doubt")
    page.goto(f"{box.address}#roll")
    expect(page.locator(".plot > :is(.heading, p)")).to_have_text(
        ["Picks a cm20.0", "Allowed: 19.2 to 20.8. It went outside.", "Shade1%", "Allowed: -8% to 8%."]
    )
    expect(page.locator("#construction")).to_contain_text("Not measured: Ends a cm, Skew")
    expect(page.locator("#roll-grade")).to_contain_text("Incomplete")
    touch(page, "Now", "link")
    expect(page.locator("#shade-question")).to_contain_text("From 70.0 m on")
    touch(page, "The lamp")
    expect(page.locator("#now-grade")).to_have_text("✓ Pass")
    expect(page.locator("#shade-question")).to_have_count(0)
