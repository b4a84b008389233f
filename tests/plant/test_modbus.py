"""A running line as a PLC sees it, through mbpoll on loopback."""

import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace
from typing import get_args

import pytest

from edge_inspector.cli.line_setup import read_settings
from edge_inspector.cli.services import serve
from edge_inspector.console.style_library import StyleLibrary
from edge_inspector.errors import InputError
from edge_inspector.line.api import State
from edge_inspector.plant import registers
from edge_inspector.roll.grading import Verdict
from edge_inspector.roll.kinds import USUAL_CAUSES
from edge_inspector.settings.inspection import FaultKind
from edge_inspector.simulation.defects import plant
from tests.hil.harness import make_settings, simulated_line, write_config
from tests.plant.broker import wait_until

needs_mbpoll = pytest.mark.skipif(not shutil.which("mbpoll"), reason="needs mbpoll: make programs")
ALL = ["acknowledge", "end_roll", "choose_style"]


class Plc:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def mbpoll(self, options, *values):
        command = ["mbpoll", "-1", "-0", "-o", "10", "-p", str(self.port), *options.split(), "127.0.0.1"]
        result = subprocess.run([*command, *map(str, values)], capture_output=True, text=True)
        return result.stdout + result.stderr

    def read(self, options="-t 3 -r 0 -c 25"):
        return [int(value) for value in re.findall(r"^\[\d+\]:\s+(\d+)", self.mbpoll(options), re.MULTILINE)]

    def write(self, address, *values):
        return self.mbpoll(f"-t 4 -r {address}", *values)

    def send(self, request, source="127.0.0.1"):
        with socket.create_connection(("127.0.0.1", self.port), 10, (source, 0)) as connection:
            connection.sendall(bytes.fromhex(request))
            return connection.recv(300).hex()


@contextmanager
def line_with_plc(folder, bundle_path, defects=(), **modbus):
    plc = Plc()
    changes = {"modbus": {"port": plc.port} | modbus, "console": {"enabled": False}, "stop": {"defects": 1}}
    with (
        simulated_line(folder, bundle_path, defects, real_clock=True, **changes) as hil,
        hil.running(),
        serve(hil.settings, hil.line),
    ):
        wait_until(lambda: plc.read()[1:2] == [3])
        yield hil, plc


@needs_mbpoll
def test_a_plc_follows_a_defect_and_gives_each_command_once(tmp_path, bundle_path):
    modbus = {"allow": ALL, "allow_from": ["127.0.0.1"], "styles": ["absent", "twill"]}
    with line_with_plc(tmp_path, bundle_path, [plant("hole", 90, 20)], **modbus) as (hil, plc):
        first = plc.read()
        assert first[2:6] == [0, 0, 0, 0] and first[9:12] == [1, 0, 2]
        wait_until(lambda: plc.read()[0] != first[0])
        hil.rig.loom.drive(40)
        wait_until(lambda: 200 <= plc.read()[8] <= 280)
        wait_until(lambda: (now := plc.read())[3] and now[18] and not now[8])
        now, (defect,) = plc.read(), hil.graded().counted
        assert (
            now[2:4] == [1, 1] and now[14] > 0 and now[17:20] == [1, defect.id, registers.KINDS.index(defect.kind) + 1]
        )
        assert plc.read("-t 3:int -B -r 20") == [round(defect.start_mm)] and now[23] == round(defect.left_mm)
        assert plc.read("-t 4:int -B -r 6") == [pytest.approx(hil.status.position_mm, abs=1)]

        hil.rig.loom.drive(0)
        plc.write(100, now[10] + 7)
        assert hil.status.stop
        for _ in range(2):
            assert "Written 2" in plc.write(100, now[10], now[9])
        assert (hil.status.alarms, hil.status.roll_id) == ((), 2)
        wait_until(lambda: plc.read()[13] == registers.VERDICTS.index(hil.verdict(1)) + 1)

        assert "Illegal data value" in plc.write(102, 1) and "Illegal data value" in plc.write(102, 3)
        assert plc.send("0001 0000 0006 01 06 0065 0002", source="127.0.0.2") == "000100000003018601"
        assert hil.status.roll_id == 2


@needs_mbpoll
def test_a_plc_chooses_a_style_and_may_do_nothing_else(tmp_path, bundle_path):
    stored, _ = StyleLibrary(make_settings(tmp_path)).add(bundle_path.read_bytes())
    plc = Plc()
    modbus = {"port": plc.port, "allow": ["choose_style"], "allow_from": ["127.0.0.0/8"], "styles": [stored.name]}
    with (
        simulated_line(tmp_path, None, real_clock=True, modbus=modbus, console={"enabled": False}) as hil,
        hil.running(),
        serve(hil.settings, hil.line),
    ):
        wait_until(lambda: plc.read()[4:5] == [1 << 6])
        assert "Illegal function" in plc.write(101, 1)
        assert "Written 1" in plc.write(102, 1)
        assert hil.status.style.bundle_path == stored.path and hil.status.roll_id == 1


@needs_mbpoll
def test_by_default_nothing_can_be_written_and_bad_requests_harm_nothing(tmp_path, bundle_path):
    with line_with_plc(tmp_path, bundle_path) as (hil, plc):
        assert "Illegal function" in plc.write(101, 1) and "Illegal function" in plc.mbpoll("-t 0 -r 0", 1)
        assert "Illegal data address" in plc.write(0, 1) and "Illegal data address" in plc.mbpoll("-t 3 -r 24 -c 2")
        assert plc.send("0001 0000 0003 01 04 00") == plc.send("0001 0000 0006 01 04 0000 0000") == "000100000003018403"
        assert plc.send(b"GET / H".hex()) == ""
        idle = [socket.create_connection(("127.0.0.1", plc.port)) for _ in range(40)]
        assert len(plc.read()) == 25 and hil.status.roll_id == 1
        for connection in idle:
            connection.close()
        with pytest.raises(InputError, match="modbus: cannot listen"), serve(hil.settings, hil.line):
            pass


def test_a_line_that_does_not_answer_stops_the_heartbeat_and_shows_a_fault(tmp_path):
    line = SimpleNamespace(status_if_answering=lambda: None)
    bank = registers.Registers(make_settings(tmp_path, modbus={"port": 502}), line, lambda name: None)
    assert bank.read() == bank.read() == [0, 0, 0, 0, 0x8000, *[0] * 9, *[0xFFFF] * 4, *[0] * 7]


def test_every_state_verdict_kind_and_fault_has_a_number():
    assert set(registers.STATES) == set(get_args(State)) and set(registers.VERDICTS) == set(get_args(Verdict))
    assert set(registers.KINDS) >= set(USUAL_CAUSES) and set(registers.FAULTS) == set(get_args(FaultKind))


def test_a_real_plc_never_hears_of_simulated_cloth(tmp_path):
    config = write_config(tmp_path, modbus={"port": 502, "host": "0.0.0.0"}, simulation={"enabled": False})
    assert read_settings(config, simulate=True).modbus.host.is_loopback
