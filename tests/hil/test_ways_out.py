"""Real processes, ended by real signals."""

import os
import random
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path
from subprocess import PIPE

import pytest

from edge_inspector.imaging.images import write_image
from edge_inspector.records.database import open_for_reading
from edge_inspector.simulation.defects import plant
from edge_inspector.simulation.stills import still_frame
from tests.hil.harness import write_config

ROOT = Path(__file__).parents[2]
SAFE = {"17": "1", "27": "0", "22": "0", "23": "1", "24": "0"}  # the lamp is active low, and the stop is safe on


def test_fifty_kills_lose_no_defect_that_was_announced(tmp_path, bundle_path):
    chance, announced = random.Random(0), {}
    command = [sys.executable, "-m", "tests.hil.power_cuts", tmp_path, bundle_path]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True, cwd=ROOT) as lines:
        for kill in range(50):
            print(kill, file=lines.stdin, flush=True)
            process_id, log = int(lines.stdout.readline()), []
            # Every fifth kill falls in the start-up. The others wait for a defect, however slow the machine.
            while kill % 5 != 4 and not (log and log[-1].startswith(("defect", "ended"))):
                log.append(lines.stdout.readline())
            time.sleep(chance.uniform(0, 0.08))
            os.kill(process_id, signal.SIGKILL)
            while not (log and log[-1].startswith("ended")):
                log.append(lines.stdout.readline())
            assert log[-1] == f"ended {signal.SIGKILL:d}\n"
            for number, metres in re.findall(r"^defect (\d+) at ([\d.]+) m", "".join(log), re.MULTILINE):
                assert int(number) not in announced
                announced[int(number)] = 1000 * float(metres)
            with closing(open_for_reading(tmp_path / "records")) as records:
                assert records.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
                assert not records.execute("PRAGMA foreign_key_check").fetchall()
                stored = {row["id"]: row for row in records.execute("SELECT * FROM defects JOIN snapshots USING (id)")}
                assert all(stored[n]["start_mm"] - 10 < mm < stored[n]["end_mm"] for n, mm in announced.items())
                assert records.execute("SELECT count(*) FROM rolls").fetchone()[0] == 1
    assert len(announced) >= 40


def levels(folder):
    return dict(line.split() for line in (folder / "pins").read_text().splitlines())


@contextmanager
def service(folder, bundle_path):
    """`run` as the unit starts it, on gpiozero's lgpio factory, once it is healthy and has raised an alarm."""
    (folder / "frames").mkdir()
    write_image(folder / "frames/0.png", still_frame(size=(320, 384), defects=[plant("hole", 24, 20)])[0])
    outputs = {"lamp": {"active_high": False}, "stop": {"safe_on": True}, "marker": {"distance_mm": 1e6}}
    config = write_config(
        folder,
        bundle_path,
        camera={"driver": "replay", "path": folder / "frames"},
        travel={"source": "frames"},
        gpio={"driver": "gpiozero"},
        outputs=outputs,
        console={"enabled": False},
        simulation={"enabled": False},
    )
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd, tempfile.TemporaryDirectory() as short:
        systemd.bind(f"{short}/notify")
        systemd.settimeout(60)
        environment = os.environ | {
            "NOTIFY_SOCKET": f"{short}/notify",
            "LGPIO_LOG": str(folder / "pins"),
            "PYTHONPATH": f"{ROOT / 'tests/hardware/stand_ins'}:{ROOT}",
        }
        command = [sys.executable, "-m", "edge_inspector", "run", "--config", config, "--safe-levels", folder / "safe"]
        with subprocess.Popen(command, env=environment) as process:
            try:
                assert systemd.recv(100) == b"READY=1"
                for _ in range(60):
                    assert systemd.recv(100).startswith(b"WATCHDOG=1")
                    if levels(folder) == {"17": "0", "27": "1", "22": "0", "23": "0", "24": "1"}:
                        break
                else:
                    pytest.fail(f"no alarm: {levels(folder)}")
                yield process
            finally:
                process.kill()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_leaves_the_outputs_safe(tmp_path, bundle_path, number):
    with service(tmp_path, bundle_path) as process:
        process.send_signal(number)
        assert process.wait(60) == 0
    assert levels(tmp_path) == SAFE


def test_after_sigkill_the_units_script_makes_the_outputs_safe(tmp_path, bundle_path):
    with service(tmp_path, bundle_path) as process:
        process.kill()
    assert levels(tmp_path) != SAFE  # as on a Pi, the pins keep their last levels
    pinctrl = tmp_path / "pinctrl"
    pinctrl.write_text('#!/bin/sh\ncase "$1 $3 $4" in "set op dh") echo $2 1;; "set op dl") echo $2 0;; esac >>pins\n')
    pinctrl.chmod(0o755)
    script = [ROOT / "systemd/safe-outputs.sh", tmp_path / "safe"]
    subprocess.run(script, env={"PATH": str(tmp_path)}, cwd=tmp_path, check=True)
    assert levels(tmp_path) == SAFE
