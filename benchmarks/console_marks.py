"""Whether the console's clients delay marks: the simulated loom on the real clock, at 30 m/min, under four loads.

    python -m benchmarks.console_marks BUNDLE

BUNDLE is taught on the simulator's cloth. The clients run at the lowest priority, since real ones bring their own
processors. At this speed, a mark that is 2 ms late lands 1 mm off.
"""

import multiprocessing
import os
import socket
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from benchmarks.console_pages import make_records
from benchmarks.line_rig import SIMULATOR, bundle_argument, describe_marks
from edge_inspector.cli.services import serve
from edge_inspector.detection.bundle import load_bundle, save_bundle
from edge_inspector.line.line import shorten_pauses
from edge_inspector.simulation.defects import plant
from tests.console.client import Console
from tests.hil.harness import simulated_line

SPEED_MM_PER_S = 500
SPACING_MM = 250
Client = Callable[[Console], object]


def tablet(console: Console) -> None:
    """Asks for what the Now page does, in two seconds."""
    for _ in range(4):
        status = console.ok("GET", "status")
        console.request("GET", "/api/cameras/0/picture.jpg")
        time.sleep(0.5)
    console.ok("GET", f"rolls/{status['roll']['id']}")


def stall(console: Console) -> None:
    with socket.create_connection(("127.0.0.1", console.port)) as connection:
        for byte in b"GET / HTTP/1.1\r\n":
            connection.send(bytes([byte]))
            time.sleep(1)


def switch_style(console: Console) -> None:
    idle = next(style for style in console.ok("GET", "styles")["styles"] if not style["in_use"])
    console.ok("PUT", "style", {"id": idle["id"]})
    time.sleep(2)


def repeating(method: str, path: str, body: object = None) -> Client:
    return lambda console: console.request(method, path, body)


LOADS: dict[str, list[Client]] = {
    "no client": [],
    "ten tablets": [tablet] * 10,
    "a style switch every 2 s": [switch_style],
    "ten tablets and unruly clients": [tablet] * 10
    + [stall] * 50
    + [repeating("GET", "/api/rolls/1/report.html"), repeating("GET", "/api/cameras/0/picture.jpg")] * 4
    + [repeating("POST", "/api/acknowledge"), repeating("POST", "/api/styles", bytes(8 << 20))],
}


def run_clients(address: str, load: str, ready: Any, rounds: Any) -> None:
    os.nice(19)

    def repeat(client: Client) -> None:
        while True:
            with suppress(OSError):
                client(Console(address))
                with rounds.get_lock():
                    rounds.value += 1

    for client in LOADS[load]:
        threading.Thread(target=repeat, args=(client,)).start()
    ready.set()


def measure(folder: Path, bundle: Path, load: str, marks: int) -> str:
    make_records(folder / "records", rolls=1, defects=10_000)
    defects = [plant("hole", 1000 + SPACING_MM * index, 20 + index * 7 % 56) for index in range(marks)]
    spawn = multiprocessing.get_context("spawn")
    ready, rounds = spawn.Event(), spawn.Value("i")
    with simulated_line(folder, bundle, defects, real_clock=True, **SIMULATOR) as hil:
        shorten_pauses()
        roll_id = hil.line.new_roll()
        with serve(hil.settings, hil.line) as address:
            other = folder / "other.bundle"
            save_bundle(load_bundle(bundle).extended(style="other"), other)
            with hil.running():
                Console(address).ok("POST", "styles", other.read_bytes())
            clients = spawn.Process(target=run_clients, args=(address, load, ready, rounds))
            clients.start()
            try:
                hil.run_until(ready.is_set, 60)
                hil.run_to(defects[-1].along_mm + 500, SPEED_MM_PER_S)
                hil.halt()
            finally:
                clients.kill()
                clients.join()
        hil.line.new_roll()
        faults = sorted({row["kind"] for row in hil.rows("faults", f"roll_id = {roll_id}")})
        return f"{load}: {describe_marks(hil)}; gaps {len(hil.gaps(roll_id))}, faults {faults}; rounds {rounds.value}"


@click.command()
@bundle_argument
@click.option("--marks", default=60)
def main(bundle: Path, marks: int) -> None:
    for load in LOADS:
        with tempfile.TemporaryDirectory() as folder:
            print(measure(Path(folder), bundle, load, marks), flush=True)


if __name__ == "__main__":
    main()
