"""The counters by style and kind, and the queries of docs/plant.md on a real Prometheus."""

import json
import os
import random
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

import pytest

from edge_inspector.cli.services import serve
from edge_inspector.plant import costs
from edge_inspector.plant.costs import CostCollector
from edge_inspector.records.reader import reading
from edge_inspector.reports.days import FIRST_DAY
from edge_inspector.reports.history import history_document
from edge_inspector.reports.tally import Tallying
from edge_inspector.roll.kinds import Response
from edge_inspector.settings.grading import GradingRules
from edge_inspector.settings.saving import with_values
from edge_inspector.simulation.defects import plant
from tests.console.client import Console
from tests.console.stand_in import RUNNING, StandInLine, settings_for
from tests.hil.harness import simulated_line
from tests.plant.broker import wait_until
from tests.reports.made_records import STARTED_AT, making

DOCS = Path(__file__).parents[2] / "docs/plant.md"


def scrape(collector):
    return {
        (sample.name.removeprefix("fabric_inspector_"), *sample.labels.values()): sample.value
        for metric in collector.collect()
        for sample in metric.samples
    }


def net(samples, name, kind):
    totals = {f"{name}_total": 1, f"{name}_withdrawn_total": -1}
    return sum(totals.get(key[0], 0) * value for key, value in samples.items() if key[-1] == kind)


def test_no_counter_falls_and_their_differences_follow_the_records(tmp_path):
    chance, settings, kinds = random.Random(0), settings_for(tmp_path), ("hole", "stain", "end")
    collector, before = CostCollector(settings, lambda: RUNNING), {}
    with making(tmp_path) as made:
        roll = made.roll()
    for _ in range(80):
        with making(tmp_path) as made:
            some = f"id % 5 = {chance.randrange(5)}"
            match chance.randrange(8):
                case 0 | 1:
                    made.defect(roll, chance.uniform(0, 3000), chance.choice([5, 1500]), kind=chance.choice(kinds))
                case 2:
                    made.execute(f"UPDATE defects SET called_false = NOT called_false WHERE {some}")
                case 3:
                    made.execute(f"UPDATE defects SET kind_by_hand = ? WHERE {some}", (chance.choice(kinds),))
                case 4:
                    made.end(roll)
                    made.execute("UPDATE rolls SET rules = ? WHERE id = ?", (GradingRules().model_dump_json(), roll))
                    roll = made.roll()
                case 5:
                    made.stop(roll, STARTED_AT, 30)
                    made.execute("UPDATE rolls SET length_mm = length_mm - 10 WHERE id = ?", (roll,))
                case 6:
                    Tallying(settings.shifts).take_turn(made.execute.__self__)
                case 7:
                    collector = CostCollector(settings, lambda: RUNNING)  # a restart
        now = scrape(collector)
        assert all(now[key] >= value for key, value in before.items())
        with reading(tmp_path) as reader:
            ranking = history_document(reader, settings, FIRST_DAY)["kinds"]
        names = {"points": "points", "defects": "graded_defects", "stops": "loom_stops", "stopped_s": "stopped_seconds"}
        for figure, name in names.items():
            expected = dict.fromkeys(kinds, 0) | {row["kind"]: row[figure] for row in ranking}
            assert {kind: net(now, name, kind) for kind in kinds} == expected
        before = now
    assert sum(value for key, value in now.items() if key[0] == "points_withdrawn_total") > 0


def test_a_lost_ledger_starts_new_series_and_one_that_cannot_be_stored_is_not_exported(tmp_path, monkeypatch):
    with making(tmp_path) as made:
        made.defect(made.roll(), 10)
    collector = CostCollector(settings_for(tmp_path), lambda: RUNNING)
    first = scrape(collector)
    (tmp_path / costs.LEDGER_NAME).write_text("{")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: (_ for _ in ()).throw(OSError(28, "No space left on device")))
        assert scrape(collector) == {}
    second = scrape(collector)
    assert net(second, "points", "other") == 1 and first.keys().isdisjoint(second)


@contextmanager
def prometheus(folder, ports):
    """Yields a function that answers a query with its values by their labels, or with nothing while it starts."""
    program = shutil.which("prometheus", path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    assert program, "this test needs Debian's prometheus, which `make test` unpacks"
    targets = [{"targets": [f"127.0.0.1:{port}" for port in ports]}]
    job = {"job_name": "looms", "scrape_interval": "1s", "static_configs": targets}
    (folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    options = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/tsdb"]

    def ask(query):
        time.sleep(0.05)
        with suppress(ConnectionError):
            status, answer = Console(f"http://{address}").request("GET", f"/api/v1/query?{urlencode({'query': query})}")
            if status != 503:
                assert status == 200, answer
                rows = answer["data"]["result"]
                names = "loom", "style", "kind"
                return {tuple(filter(None, map(row["metric"].get, names))): float(row["value"][1]) for row in rows}
        return {}

    with subprocess.Popen([program, *options, f"--web.listen-address={address}"], stderr=subprocess.DEVNULL) as server:
        try:
            yield ask
        finally:
            server.kill()


def test_prometheus_finds_the_loom_style_and_kind_that_cost_the_most(tmp_path, bundle_path, other_bundle_path):
    """The looms weave one after another on the virtual clock, while each one's console serves its records."""
    queries = dict(re.findall(r"^# (.+)\n([^#`]+)", re.search(r"```promql\n(.*?```)", DOCS.read_text(), re.S)[1], re.M))
    bundles = {"A": bundle_path, "B": other_bundle_path, "C": bundle_path}
    # What the weaver makes of each loom's three defects, after Prometheus has counted them.
    calls = {
        "A": [{"kind_by_hand": "stain"}, {"called_false": True}, {"called_false": True}],
        "B": [{"kind_by_hand": "seam"}, {"called_false": True}, {"called_false": True}],
        "C": [{"kind_by_hand": "hole"}, {"mended": True}, {"called_false": True}],
    }
    holes = [plant("hole", along_mm, 20) for along_mm in (100, 200, 300)]
    with ExitStack() as stack:
        consoles, settings, lines = {name: stack.enter_context(ExitStack()) for name in bundles}, {}, {}
        for name, bundle in bundles.items():
            with simulated_line(tmp_path / name, bundle, name=name) as hil:
                lines[name] = StandInLine()
                lines[name].now = hil.status
            port = Console(consoles[name].enter_context(serve(hil.settings, lines[name]))).port
            settings[name] = with_values(hil.settings, {("console", "port"): port})
        ask = stack.enter_context(prometheus(tmp_path, [one.console.port for one in settings.values()]))

        def scraped_again():
            (now,) = ask("vector(time())").values()
            wait_until(lambda: len(ask(f"timestamp(fabric_inspector_woven_meters_total) > {now}")) == 3)

        wait_until(lambda: len(ask("fabric_inspector_woven_meters_total")) == 3)
        for name, bundle in bundles.items():
            with simulated_line(tmp_path / name, bundle, holes, name=name) as hil:
                hil.run_to(400)
                if name == "C":
                    hil.rig.cloth.defects.append(plant("hole", 480, 20))
                    for kind in hil.status.style.responses:
                        hil.line.set_response(kind, Response("stop"))
                    hil.rig.loom.drive(200)
                    hil.run_until(lambda: hil.status.stop)
                hil.halt(6)
                scraped_again()
                for defect, call in zip(hil.graded().counted, [*calls[name], {"mended": True}], strict=False):
                    hil.line.edit_defect(defect.id, call)
                hil.line.acknowledge()
        consoles["B"].close()
        consoles["B"].enter_context(serve(settings["B"], lines["B"]))
        scraped_again()

        truth = {}
        for name in bundles:
            with reading(settings[name].records.folder) as reader:
                truth[name] = history_document(reader, settings[name], FIRST_DAY)["total"]
        answers = {question: ask(query) for question, query in queries.items()}
        assert ask('sum(resets({__name__=~"fabric_inspector_points_total"}[7d]))') == {(): 0}
        assert ask("sum(fabric_inspector_points_withdrawn_total)")[()] > 0

    def near(values):
        return pytest.approx(values, rel=0.25)  # `increase` extrapolates by a scrape or two, of the few here

    costliest, by_loom, rates, stopped, inspected = answers.values()
    expected = {("B", "other twill", "seam"): 4, ("C", "twill", "hole"): 2, ("A", "twill", "stain"): 1}
    assert sorted(costliest, key=costliest.get, reverse=True)[:3] == list(expected)
    assert {key: value for key, value in costliest.items() if value > 0.5} == near(expected)
    assert by_loom == near({(name,): one["points"] for name, one in truth.items()})
    styles = {"A": "twill", "B": "other twill", "C": "twill"}
    assert rates == near({(name, styles[name]): one["points_per_100_m2"] for name, one in truth.items()})
    assert [key[0] for key in stopped] == ["C"] and list(stopped.values()) == near([truth["C"]["stopped_s"]])
    assert inspected == near({(name,): one["inspected_percent"] for name, one in truth.items()})
