"""Many looms on one Mosquitto, which is restarted while they weave. Counts what the plant's system receives.

    python -m benchmarks.plant_looms

Each loom has its own records and runs the real feed. Its defects are written into the records, without a camera.
"""

import logging
import multiprocessing
import random
import statistics
import tempfile
import threading
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from edge_inspector.plant.feed import Feed
from edge_inspector.plant.outbox import Outbox
from edge_inspector.settings.grading import GradingSettings
from edge_inspector.settings.plant import MqttSettings
from tests.console.stand_in import RUNNING
from tests.plant.broker import Listener, Mosquitto, wait_until
from tests.reports.made_records import making

LOOMS_A_PROCESS = 50  # paho uses select(), which fails past 1,024 open files


def weave(folder: Path, names: list[str], port: int, defects: int, every_s: float, start: Any, finish: Any) -> None:
    logging.disable(logging.WARNING)
    mqtt, stopping = MqttSettings(host="127.0.0.1", port=port, tls=False), threading.Event()
    for name in names:
        with making(folder / name) as made:
            made.roll()
        now = replace(RUNNING, name=name)
        feed = Feed(mqtt, None, name, Outbox(folder / name, name, GradingSettings()), lambda now=now: now)
        threading.Thread(target=feed.run, args=(stopping,), daemon=True).start()
    start.wait()
    began_s = time.monotonic()
    for index, name in enumerate(random.Random(0).sample(names, len(names)) * defects):
        time.sleep(max(began_s + index * every_s / len(names) - time.monotonic(), 0))
        with making(folder / name) as made:
            made.defect(1, index, score=time.time())  # the score carries the time, to the millisecond
            if index >= len(names) * (defects - 1):
                made.end(1)
    finish.wait()


class Plant(Listener):
    def __init__(self, port: int) -> None:
        self.delays_s: dict[str, float | None] = {}  # by event id; None for a roll
        self.states: dict[str, str] = {}
        self.repeats = 0
        super().__init__(port)

    def _note(self, *arguments: Any) -> None:
        super()._note(*arguments)
        _, payload, _ = self.messages.pop()
        if "state" in payload:
            self.states[payload["loom"]] = payload["state"]
        elif payload["event_id"] in self.delays_s:
            self.repeats += 1
        else:
            delay_s = time.time() - payload["defect"]["score"] if "defect" in payload else None
            self.delays_s[payload["event_id"]] = delay_s

    def running(self) -> int:
        return list(self.states.values()).count("running")


@click.command()
@click.option("--looms", default=300)
@click.option("--defects", default=10, help="For each loom.")
@click.option("--every-s", default=4.0, help="Between a loom's defects.")
@click.option("--crash", is_flag=True, help="Kill the broker, so that it saves nothing.")
def main(looms: int, defects: int, every_s: float, crash: bool) -> None:
    spawn, quarter_s = multiprocessing.get_context("spawn"), defects * every_s / 4
    start, finish = spawn.Event(), spawn.Event()
    names = [f"loom-{number}" for number in range(looms)]
    with tempfile.TemporaryDirectory() as folder:
        broker = Mosquitto(Path(folder, "broker"))
        broker.start()
        with Listener(broker.port):  # a plant's session is old, and long since saved
            pass
        broker.stop()
        broker.start()
        shares = [names[first : first + LOOMS_A_PROCESS] for first in range(0, looms, LOOMS_A_PROCESS)]
        rest = broker.port, defects, every_s, start, finish
        sheds = [spawn.Process(target=weave, args=(Path(folder), share, *rest)) for share in shares]
        try:
            with Plant(broker.port) as plant:
                for shed in sheds:
                    shed.start()
                wait_until(lambda: plant.running() == looms)
                start.set()
                time.sleep(quarter_s)
                delays_s = [delay_s for delay_s in list(plant.delays_s.values()) if delay_s is not None]
                broker.stop(crash)
                time.sleep(quarter_s)
                plant.states.clear()
                broker.start()
                written = looms * (defects + 1)
                wait_until(lambda: len(plant.delays_s) == written and plant.running() == looms, 120)
        finally:
            start.set()
            finish.set()
            for shed in sheds:
                shed.join()
            broker.stop()
    print(f"{looms} looms; broker {'killed' if crash else 'stopped'} for {quarter_s:g} s")
    print(f"events written {written}, received {len(plant.delays_s)}, repeats {plant.repeats}")
    print(f"record to plant, before: median {statistics.median(delays_s):.2f} s, longest {max(delays_s):.2f} s")
    print(f"longest wait of any event: {max(filter(None, plant.delays_s.values())):.1f} s")


if __name__ == "__main__":
    main()
