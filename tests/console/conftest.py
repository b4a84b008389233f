import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.console.browser import TABLET, Box, chromium

PATIENCE_MS = 30_000


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """Fails the test on any script error, and on any request that leaves the box."""
    trouble = []
    with browser.new_context(viewport=TABLET, locale="en-GB", timezone_id="UTC") as context:
        opened = context.new_page()
        opened.set_default_timeout(PATIENCE_MS)
        opened.on("pageerror", trouble.append)
        opened.on("console", lambda entry: "Content Security Policy" in entry.text and trouble.append(entry.text))
        opened.on(
            "request", lambda sent: re.match(r"(blob:)?http://127\.0\.0\.1:", sent.url) or trouble.append(sent.url)
        )
        yield opened
    assert not trouble


@pytest.fixture
def box(tmp_path):
    with closing(Box(tmp_path)) as opened:
        yield opened
