"""The banner, the Now and Set-up pages, and what the tablet shows when it has heard nothing."""

from contextlib import closing

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from edge_inspector.line.api import ADVICE, Fault, Picture
from edge_inspector.simulation.stills import still_frame
from tests.console.browser import Box, touch

SET_HIDDEN = """(hidden) => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
    return [document.getElementById("state").textContent, getComputedStyle(document.querySelector("main")).visibility];
}"""


def fault(kind):
    return Fault(kind, "the cause", ADVICE[kind])


def test_a_stop_has_its_own_word_and_is_released_only_once_it_has_been_seen(page, box):
    with box.making() as made:
        first, second = made.defect(1, 1000), made.defect(1, 2400)
    box.line.sound(first)
    box.line.sound(first)
    page.goto(f"{box.address}#style")
    expect(page.locator("#alarms-waiting")).to_have_text("2 alarms wait")
    alarm_colour = page.locator("#banner").evaluate("node => getComputedStyle(node).backgroundColor")

    def stop_just_before(route):
        box.line.sound(second, "running", kind="end", stops=True, length_mm=300)
        route.continue_()

    page.route("**/api/acknowledge", stop_just_before, times=1)
    page.click("#acknowledge")
    expect(page.locator("#state")).to_have_text("Stopped")
    expect(page.locator("#banner")).not_to_have_css("background-color", alarm_colour)
    expect(page.locator("#state-detail")).to_have_text(
        "Warp end, no. 2: 2.40 m, 48 mm from the left. It has run for 300 mm."
    )

    box.line.change(held_by=("light",), faults=(fault("light"), fault("dirt")))
    expect(page.locator("#faults")).to_have_text("Fault: The light is wrong · Dirt on the lens")
    expect(page.locator("#state-detail")).to_have_text("Cure this first: The light is wrong.")
    touch(page, "Restart the loom")
    expect(page.locator("#message")).to_have_text("The loom stays stopped until the fault is cured.")
    box.line.change(held_by=(), faults=())
    expect(page.locator("#message")).to_have_count(0, timeout=10_000)
    touch(page, "Restart the loom")
    expect(page.locator("#state")).to_have_text("Running")


def test_now_shows_the_whole_picture_of_the_defect_that_alarms(page, box):
    with box.making() as made:
        box.line.sound(made.defect(1, 2400, kind="hole", pictured=True))
        made.execute("UPDATE snapshots SET x_px = 0, y_px = 0")
        made.defect(1, 2500, kind="knot", pictured=True)
        made.defect(1, 2600, action="doubt", pictured=True)
    page.goto(box.address)
    expect(page.locator("#last-defect-title")).to_have_text("Hole, no. 1, 2.40 m")
    expect(page.locator("#last-defect img")).to_have_css("object-fit", "contain")
    expect(page.locator("#usual-cause")).to_contain_text("temple")
    expect(page.locator("#pictures")).to_have_text("No picture from the camera")
    expect(page.locator("#pictures img")).to_have_count(0)
    touch(page, "Acknowledge")
    expect(page.locator("#last-defect-title")).to_have_text("Knot or slub, no. 2, 2.50 m")


def test_focus_reads_100_only_at_the_peak_whatever_the_light(page, box):
    cloth, noise = still_frame()[0], np.random.default_rng(0)

    def look(blur_px, light=1.0):
        frame = cv2.GaussianBlur(cloth, (0, 0), blur_px) * light + noise.normal(0, 3, cloth.shape)
        box.line.shown = Picture(1, np.uint8(frame.clip(0, 255)), 0, None, ())

    def wait_for_pictures():
        for _ in range(3):
            page.wait_for_event("requestfinished", lambda request: request.url.endswith("/aid"))

    look(6)
    page.goto(f"{box.address}#setup")
    expect(page.locator("#focus-value")).to_have_text("Blurred")
    look(0.1)
    wait_for_pictures()
    expect(page.locator("#focus-value")).to_have_text("Turn the lens")
    look(1)
    expect(page.locator("#focus-value")).to_contain_text("%")
    assert int(page.inner_text("#focus-value")[:-1]) < 60
    look(0.1, light=0.15)
    expect(page.locator("#exposure-value")).to_have_text("Too dark")
    wait_for_pictures()
    look(0.1)
    expect(page.locator("#exposure-value")).to_have_text("Good")
    assert page.inner_text("#focus-value") == "100%"


@pytest.mark.parametrize("clock_moves_s", [-3600, 0])
def test_a_dead_service_is_no_connection_whatever_the_tablets_clock_says(page, box, clock_moves_s):
    page.clock.install()
    page.goto(box.address)
    expect(page.locator("#state")).to_have_text("Running")
    box.close()
    page.clock.set_system_time(page.evaluate("Date.now()") / 1000 + clock_moves_s)
    page.clock.run_for(3200)
    assert page.inner_text("#state") == "No connection"
    expect(page.locator("#speed")).to_be_hidden()


def test_a_tab_that_wakes_shows_nothing_old_as_live(page, box):
    page.goto(box.address)
    expect(page.locator("#now-defects")).to_have_text("0")
    assert page.evaluate(SET_HIDDEN, True) == ["Connecting", "hidden"]
    with box.making() as made:
        box.line.sound(made.defect(1, 1000))
    page.wait_for_timeout(250)  # the console keeps a status for 0.2 s
    page.evaluate("""() => {
        window.seen = new Set();
        const note = () => ["state", "now-defects"].forEach((id) => seen.add(document.getElementById(id).textContent));
        new MutationObserver(note).observe(document.body, { subtree: true, characterData: true, childList: true });
    }""")
    assert page.evaluate(SET_HIDDEN, False) == ["Connecting", "hidden"]
    expect(page.locator("#now-defects")).to_have_text("1")
    assert set(page.evaluate("[...seen]")) <= {"Connecting", "Alarm", "–", "1"}


def test_an_answer_from_before_a_sleep_is_not_taken_for_news(page, box):
    """The tablet sleeps with no event to say so: only its wall clock moves on."""
    page.clock.install()
    page.goto(box.address)
    expect(page.locator("#state")).to_have_text("Running")
    page.evaluate("""() => new Promise((held) => {
        const real = fetch;
        window.fetch = async (path, ...rest) => {
            const answer = await real(path, ...rest);
            if (path !== "/api/status") return answer;
            const copy = new Response(await answer.blob(), answer);
            return new Promise((resolve) => (held(), (window.letThrough = () => resolve(copy))));
        };
    })""")
    page.clock.set_system_time(page.evaluate("Date.now()") / 1000 + 600)
    page.evaluate("letThrough()")
    page.wait_for_timeout(50)
    page.clock.run_for(150)
    assert page.inner_text("#state") == "No connection"


def test_signing_out_of_one_loom_hides_its_roll_and_leaves_the_other_signed_in(page, tmp_path):
    with closing(Box(tmp_path / "a", "shed two")) as one, closing(Box(tmp_path / "b", "shed two")) as other:
        for loom in (one, other):
            page.goto(f"{loom.address}#roll")
            if loom is one:
                page.fill("#password", "shed one")
                touch(page, "Sign in")
                expect(page.locator("#sign-in")).to_contain_text("That is not the password.")
            page.fill("#password", "shed two")
            touch(page, "Sign in")
            expect(page.locator("#roll-name")).to_have_text("A1")
        touch(page, "Sign out")
        page.locator("dialog").get_by_role("button", name="Sign out").click()
        expect(page.locator("#password")).to_have_value("")
        assert "A1" not in page.content()
        assert [page.request.get(f"{loom.address}api/status").status for loom in (one, other)] == [200, 401]
