"""The system's Chromium, driven by Playwright, and a console for it with a stand-in for the line."""

import logging
import shutil
import threading
from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright
from werkzeug.serving import make_server

from edge_inspector.console.access import Access
from edge_inspector.console.app import create_app
from edge_inspector.console.backend import Backend
from edge_inspector.line.client import LineClient
from tests.console.stand_in import TWILL, StandInLine, calls_to, settings_for
from tests.reports.made_records import making

TABLET, PHONE, PHONE_ON_ITS_SIDE = ({"width": x, "height": y} for x, y in ((1024, 768), (360, 740), (740, 360)))


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert program, "these tests need the chromium package"
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])
        with closing(launched) as browser:
            yield browser


class Box:
    """The real application in this process, which starts in no time. Its records begin with one clean roll."""

    def __init__(self, folder, password=None, **sections):
        self.folder, self.line = folder, StandInLine(folder)
        self.line.change(style=TWILL)
        with self.making() as made:
            made.roll()
        settings = settings_for(folder, console={"password_file": password and "unused"}, **sections)
        backend = Backend(settings, LineClient(calls_to(self.line), calls_to(self.line)))
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        app = create_app(backend, Access(password, folder), None, 32 << 20)
        self._server = make_server("127.0.0.1", 0, app, threaded=True)
        self.address = f"http://127.0.0.1:{self._server.port}/"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def making(self):
        return making(self.folder)

    def called_false(self):
        with self.making() as made:
            return [row[0] for row in made.execute("SELECT id FROM defects WHERE called_false")]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def touch(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def middle_of(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
