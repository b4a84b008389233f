"""The catalogues, and every page in every language and size."""

import re
import time

import pytest
from playwright.sync_api import expect

from edge_inspector.console.extract_words import english_words
from edge_inspector.console.words import catalogues
from edge_inspector.line.api import ADVICE, Fault
from tests.console.browser import PHONE, PHONE_ON_ITS_SIDE, TABLET, touch

# Whatever runs off the screen or out of its button, and any word that is broken over two lines.
MISFITS = r"""() => {
    const main = document.querySelector("main");
    const found = main.scrollWidth > main.clientWidth || document.body.scrollWidth > innerWidth ? ["the page"] : [];
    for (const node of document.querySelectorAll("button, .button, nav, dd, #banner, .defect > *")) {
        const spills = node.scrollWidth > node.clientWidth + 1 || node.scrollHeight > node.clientHeight + 4;
        if (spills) found.push(node.textContent);
    }
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        for (const word of texts.currentNode.data.matchAll(/[\p{Script=Latin}\d]+([.,]\d+)?/gu)) {
            const range = new Range();
            range.setStart(texts.currentNode, word.index);
            range.setEnd(texts.currentNode, word.index + word[0].length);
            if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) found.push(word[0]);
        }
    }
    return found;
}"""


def as_forms(words):
    return [words] if isinstance(words, str) else list(words)


@pytest.mark.parametrize("language", ["es", "tr", "zh"])
def test_every_word_is_translated_with_its_figures(language):
    """After a change of words: python -m edge_inspector.console.extract_words, then fill in the .po files."""
    translations = catalogues()[language].words
    wanted = [as_forms(entry.id)[0] for entry in english_words() if entry.id]
    assert sorted(translations) == sorted(wanted)
    for english, translation in translations.items():
        for form in as_forms(translation):
            assert set(re.findall(r"{\w+}", form)) == set(re.findall(r"{\w+}", english)), form


def test_the_tablet_chooses_and_remembers_its_language(browser, box):
    with box.making() as made:
        box.line.sound(made.defect(1, 2400, kind="hole"), stops=True)
    box.line.change(faults=(Fault("dirt", "a speck", ADVICE["dirt"]),), held_by=("dirt",))
    with browser.new_context(locale="es-MX") as tablet:
        page = tablet.new_page()
        page.goto(box.address)
        expect(page.locator("#state")).to_have_text("Telar parado")
        expect(page.locator("#faults")).to_have_text(re.compile("^Suciedad en la lenteLimpie la lente"))
        expect(page.locator("#last-defect-title")).to_have_text("Agujero, n.º 1, 2,40 m")
        expect(page.locator(".translation")).to_have_text("Español: traducción automática")
        touch(page, "Rollo", "link")
        expect(page.locator("#roll-defects")).to_have_text("1 (2 puntos)")
        touch(page, "Rearrancar el telar")
        expect(page.locator("#message")).to_have_text("El telar sigue parado hasta que se resuelva la avería.")
        offered = ["English", "Español (traducción automática)", "Türkçe (makine çevirisi)", "中文 (机器翻译)"]
        expect(page.locator(".language option")).to_have_text(offered)
        page.select_option(".language", "zh")
        expect(page.locator("#state")).to_have_text("已停机")
        page.reload()
        expect(page.locator("#roll-grade")).to_have_text("✓ 合格")


@pytest.mark.parametrize("language", ["en", "es", "tr"])
def test_no_page_spills_over_or_breaks_a_word(page, box, language):
    with box.making() as made:
        made.execute("UPDATE coverage SET end_mm = 90000")
        made.insert("woven", roll_id=1, style="twill", at=time.time(), length_mm=100_000)
        made.defect(1, 1000, kind="knot", action="doubt")
        box.line.sound(made.defect(1, 2400, kind="end"), "running", stops=True, length_mm=300)
        made.execute("UPDATE defects SET found_at = ?", (time.time(),))
        made.execute("UPDATE rolls SET started_at = ?", (time.time() - 60,))
    box.line.sound(2)
    page.add_init_script(f"localStorage.setItem('inspector-language', '{language}')")
    loaded = {"now": ".verdict", "roll": ".defect", "rolls": "#rolls a", "style": "#what-if td", "setup": "#zones"}
    loaded["history"] = "#ranking"
    for name, part in loaded.items():
        page.goto(f"{box.address}#{name}")
        page.wait_for_selector(f"#page-{name} {part}", state="attached")
        for size in (TABLET, PHONE, PHONE_ON_ITS_SIDE):
            page.set_viewport_size(size)
            assert page.evaluate(MISFITS) == [], (name, size)
        assert page.locator("main").bounding_box()["height"] > 0.7 * PHONE_ON_ITS_SIDE["height"]
