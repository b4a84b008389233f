"""Times the console's pages in Chromium, its downloads, and `edge-inspector report`, on records of several sizes.

python -m benchmarks.console_pages
"""

import random
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path

import click
from playwright.sync_api import Browser

from benchmarks.speed_tools import CONFIG, timed, typical_run
from edge_inspector.cli.services import serve
from edge_inspector.line.api import Picture
from edge_inspector.settings.grading import GradingRules
from edge_inspector.simulation.stills import still_frame
from tests.console.browser import chromium
from tests.console.client import Console
from tests.console.stand_in import TWILL, StandInLine, settings_for
from tests.reports.made_records import making, tally_all

ROLL_S = 8 * 3600
# What shows that each page has its data. The roll's includes the map, the plots and every snapshot.
LOADED = {
    "#now": "document.querySelector('#now-grade .verdict') && document.querySelector('#pictures img')?.naturalWidth",
    "#roll": "[...document.querySelectorAll('#page-roll img')].filter((image) => image.naturalWidth).length == 13"
    " && document.querySelector('.plot')",
    "#rolls": "document.querySelector('#rolls a')",
    "#style": "document.querySelector('#what-if td') && document.querySelector('#styles div')",
    "#history": "document.querySelector('#breakdown')",
    "#setup": "document.querySelector('#zones span') && document.querySelector('#detail img')?.naturalWidth",
}


def make_records(folder: Path, rolls: int, defects: int) -> None:
    """Stored rolls of 100 defects, then one of `defects` in clusters, with as many candidates and a gap each 100 m."""
    draw = random.Random(0)
    with making(folder) as made:
        for index in range(rolls):
            is_last = index == rolls - 1
            count, length_mm = (defects, 200 * defects) if is_last else (100, 200_000)
            inspected = [(start, start + 99_000, 0, 1000) for start in range(0, length_mm, 100_000)]
            roll = made.roll(f"roll {index}", length_mm, inspected=inspected)
            clusters_mm = [draw.uniform(0, length_mm) for _ in range(count // 100)]
            for _ in range(count):
                at_mm = min(abs(draw.gauss(draw.choice(clusters_mm), 1500)), length_mm)
                size_mm = draw.choices([5, 100, 1500], [90, 9, 1])[0]
                made.defect(roll, at_mm, size_mm, draw.uniform(0, 990), draw.uniform(1, 4), pictured=is_last)
                made.candidate(roll, draw.uniform(0, length_mm), draw.uniform(0.7, 1))
            ended_at = time.time() - (rolls - 1 - index) * ROLL_S
            made.insert("woven", roll_id=roll, style="twill", at=ended_at, length_mm=length_mm)
            made.execute("UPDATE defects SET found_at = ? WHERE roll_id = ?", (ended_at, roll))
            times = ended_at - ROLL_S, None if is_last else ended_at
            made.execute("UPDATE rolls SET started_at = ?, ended_at = ? WHERE id = ?", (*times, roll))
        made.execute("UPDATE rolls SET rules = ? WHERE ended_at NOT NULL", (GradingRules().model_dump_json(),))
        for along_mm, quantity in product(range(0, length_mm, 250), ("picks", "ends", "skew", "bow", "shade")):
            figures = {"value": draw.gauss(0, 0.2), "low": -1, "high": 1}
            made.insert("readings", roll_id=roll, quantity=quantity, camera="camera", along_mm=along_mm, **figures)
    tally_all(folder)


def time_console(browser: Browser, folder: Path, rolls: int, repeats: int) -> None:
    line = StandInLine()
    line.shown = Picture(1, still_frame(size=(1456, 1088))[0], 0, None, ())
    line.change(roll_id=rolls, style=TWILL)
    with serve(settings_for(folder, console={"port": 0}), line) as address, browser.new_page() as page:
        console = Console(address)
        console.ok("GET", "status")

        def load(path: str, loaded: str = "true") -> None:
            page.goto("about:blank")
            page.goto(f"{address}{path}")
            while not page.evaluate(f"Boolean({loaded})"):
                page.wait_for_timeout(10)

        def write() -> None:
            """As a running line does, so that no try gains from the one before."""
            with making(folder) as made:
                made.candidate(rolls, 0, 0.7)

        load("")
        works = {f"page {path}": partial(load, path, loaded) for path, loaded in LOADED.items()}
        works["report, opened in the browser"] = partial(load, f"api/rolls/{rolls}/report.html?inline=true")
        for path in ("report.html", "report.csv", "report.json", "cut-plan"):
            works[path] = partial(console.ok, "GET", f"rolls/{rolls}/{path}")
        for name, work in works.items():
            print(f"  {name}: {timed(work, repeats, before=write)}", flush=True)


@click.command()
@click.option("--size", "sizes", type=(int, int), multiple=True, help="Rolls stored, and defects on the last.")
@click.option("--repeats", default=5)
def main(sizes: tuple[tuple[int, int], ...], repeats: int) -> None:
    with chromium() as browser:
        for rolls, defects in sizes or ((10, 100), (1000, 10_000)):
            with tempfile.TemporaryDirectory() as name:
                make_records(Path(name), rolls, defects)
                print(f"{rolls} rolls, {defects} defects on the last")
                time_console(browser, Path(name), rolls, repeats)
                command = "report", "--config", CONFIG, "--records", name, f"--out={name}/a.html"
                print(f"  edge-inspector report: {typical_run('edge_inspector', *command, repeats=repeats)}")


if __name__ == "__main__":
    main()
