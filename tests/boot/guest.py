"""What the boot test does inside its Debian, over three boots. It runs as root, on the system's Python."""

import json
import os
import re
import signal
import socket
import sqlite3
import subprocess
import time
import traceback
import urllib.request
from contextlib import closing, suppress
from pathlib import Path

UNIT = "edge-inspector"
CONFIG = Path("/etc/edge-inspector/config.yaml")
RECORDS = Path("/var/lib/edge-inspector")
BOOTS = Path("/root/boots")
PINS = Path("/sys/devices/platform/gpio-sim.1/gpiochip1")
QUADRATURE = ((1, 1), (0, 1), (0, 0), (1, 0))
FAKE_CAMERA = """
import gi, time
gi.require_version("Aravis", "0.8")
from gi.repository import Aravis
camera = Aravis.GvFakeCamera.new("127.0.0.1", "1")
time.sleep(3600)
"""


def say(text):
    print(f"boot-test: {text}", flush=True)


def sh(command, check=True):
    result = subprocess.run(command, shell=True, text=True, stdin=subprocess.DEVNULL, capture_output=True)
    assert not (check and result.returncode), f"{command}\n{result.stdout}{result.stderr}"
    return (result.stdout + result.stderr).strip()


def wait_until(condition, within_s=120):
    end_s = time.monotonic() + within_s
    while time.monotonic() < end_s:
        with suppress(OSError):
            if result := condition():
                return result
        time.sleep(0.5)
    raise TimeoutError(f"still waiting after {within_s} s")


def get(path, body=None):
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(f"http://127.0.0.1:8080{path}", data, {"Content-Type": "application/json"})
    with urllib.request.urlopen(request, timeout=30) as answer:
        return answer.read().decode()


def api(path, body=None):
    return json.loads(get(f"/api/{path}", body))


def faults():
    return {fault["kind"]: fault["message"] for fault in api("status")["faults"]}


def frames():
    return float(re.search(r"^\w*frames_captured\S* (\S+)", get("/metrics"), re.MULTILINE)[1])


def unit(name):
    return sh(f"systemctl show --value -p {name} {UNIT}")


def wait_for_frames():
    wait_until(lambda: unit("ActiveState") == "active" and frames() >= 4)
    assert "camera" not in faults(), faults()


def pull(pin, high):
    (PINS / f"sim_gpio{pin}/pull").write_text("pull-up" if high else "pull-down")
    time.sleep(0.01)


def edit(old, new):
    assert old in CONFIG.read_text()
    CONFIG.write_text(CONFIG.read_text().replace(old, new))


def first_roll():
    keys = ("id", "start_mm", "end_mm", "left_mm", "right_mm", "score", "found_at")
    return [[defect[key] for key in keys] for defect in api("rolls/1/defects")["defects"]]


def step(work):
    try:
        work()
        say(f"ok      {work.__name__.replace('_', ' ')}")
    except Exception:
        say(f"FAILED  {work.__name__.replace('_', ' ')}")
        print(traceback.format_exc(), sh(f"journalctl -b -n 40 --no-pager -u {UNIT}", check=False), flush=True)


def an_upgrade_from_the_release_keeps_the_config_and_the_records():
    before, config = wait_until(first_roll, 240), CONFIG.read_text()
    Path("/root/first-roll").write_text(json.dumps(before))
    assert "running again" in sh("/root/checkout/systemd/install.sh")
    assert wait_until(first_roll) == before and CONFIG.read_text() == config


def the_service_reads_vivid_through_v4l2_as_its_own_user_in_its_sandbox():
    wait_until(lambda: "will not lock exposure_us" in faults().get("camera", ""))  # vivid has no such control
    edit("    width_px:", "    fixed_exposure: true\n    width_px:")
    edit("records:", "modbus: {port: 502}\nrecords:")
    edit("  chip: 1\n", "")  # the header is found by its label from here on
    sh(f"systemctl restart {UNIT}")
    wait_for_frames()
    status = Path(f"/proc/{unit('MainPID')}/status").read_text()
    assert (
        f"Uid:\t{sh(f'id -u {UNIT}')}" in status and "Seccomp:\t2" in status and "CapEff:\t0000000000000400" in status
    )
    with socket.create_connection(("127.0.0.1", 502), timeout=30) as plc:
        plc.sendall(bytes.fromhex("0001 0000 0006 01 04 0001 0001"))
        assert plc.recv(99) == bytes.fromhex("0001 0000 0005 01 04 02 0006")  # the state is fault
    assert "Read-only" in sh(f"nsenter -m -t {unit('MainPID')} touch /etc/written", check=False)


def the_kernels_pins_drive_the_lamp_and_end_a_roll():
    assert (PINS / "sim_gpio23/value").read_text() == "1\n"  # the stop relay rests high
    for level in "010":  # colour bars are no cloth, and the lamp blinks for that fault
        wait_until(lambda level=level: time.sleep(0.13) or (PINS / "sim_gpio17/value").read_text()[0] == level, 20)
    roll = api("status")["roll"]["id"]
    for quarter in range(1, 81):
        turn_to(quarter)
    pull(20, False)
    wait_until(lambda: api("status")["roll"]["id"] > roll, 20)
    pull(20, True)


def turn_to(quarter):
    for pin, level in zip((5, 6), QUADRATURE[quarter % 4], strict=True):
        pull(pin, level)


def both_encoder_drivers_count_and_do_not_creep_when_shaken():
    script = """
import sys
sys.path.insert(0, "/root/checkout/tests/boot")
from guest import turn_to
from edge_inspector.hardware.kernel_encoder import KernelEncoder, import_input_device
from edge_inspector.hardware.pins.gpiod_pins import GpiodPins
from pathlib import Path
def travel(read_counts):
    for quarter in [*range(1, 41), *[41, 42, 41, 40] * 5]:
        turn_to(quarter)
    print(abs(read_counts()))
turn_to(0)
encoder = KernelEncoder("/dev/input/by-path/platform-rotary-encoder-event", import_input_device())
travel(encoder.read_counts)
encoder.close()
driver = Path("/sys/bus/platform/drivers/rotary-encoder")
(driver / "unbind").write_text("rotary-encoder")
pins = GpiodPins(1)
travel(pins.encoder(5, 6))
pins.close()
(driver / "bind").write_text("rotary-encoder")
"""
    Path("/root/encoders.py").write_text(script)
    sh(f"systemctl stop {UNIT}")
    assert (counts := sh("/opt/edge-inspector/venv/bin/python /root/encoders.py")) == "10.0\n10.0", counts


def check_under_sudo_sees_what_the_service_would():
    os.chmod("/dev/video0", 0o600)
    refused = sh("edge-inspector check", check=False)
    os.chmod("/dev/video0", 0o660)
    assert re.search("FAIL +camera: /dev/video0 cannot be opened", refused), refused
    kept = CONFIG.read_text()
    CONFIG.write_text(
        kept + "  - {name: gige, driver: genicam, address: 127.0.0.1, width_px: 128, height_px: 128, gain: 0, "
        "frames_per_s: 2, mm_per_px: 0.125}\n"
    )
    with subprocess.Popen(["python3", "-c", FAKE_CAMERA]) as camera:
        found = sh("edge-inspector check", check=False)
        camera.kill()
    CONFIG.write_text(kept)
    print(found)
    assert re.search("ok +camera: 320 x 180", found) and re.search("ok +gige: 128 x 128", found), found


def on_a_jetson_it_sees_a_camera_socket_that_comes_late():
    sh(f"install -D /root/checkout/systemd/jetson.conf /run/systemd/system/{UNIT}.service.d/jetson.conf")
    sh(f"systemctl daemon-reload && systemctl restart {UNIT}")
    with socket.socket(socket.AF_UNIX) as daemon:
        daemon.bind("/tmp/argus_socket")
        sh(f"nsenter -m -t {unit('MainPID')} test -S /tmp/argus_socket")
    sh(f"rm -r /run/systemd/system/{UNIT}.service.d && systemctl daemon-reload")


def comes_back_after(number):
    wait_for_frames()
    pid, since = unit("MainPID"), sh("journalctl -n 0 --show-cursor").split()[-1]
    os.kill(int(pid), number)
    wait_until(lambda: unit("MainPID") not in (pid, "0"))
    wait_for_frames()
    journal = sh(f"journalctl -u {UNIT} --after-cursor '{since}'")
    assert "safe level" not in journal and "Control process exited" not in journal, journal
    assert Path("/run/edge-inspector/safe-levels").read_text() == "gpiochip1 17 0\ngpiochip1 23 1\n"
    return journal


def it_comes_back_after_sigkill():
    assert "status=9/KILL" in comes_back_after(signal.SIGKILL)


def systemds_watchdog_restarts_it_when_it_hangs():
    assert "Watchdog timeout" in comes_back_after(signal.SIGSTOP)


def a_roll_is_ended_just_before_the_power_goes():
    api(f"rolls/{api('status')['roll']['id']}/end", {"next_name": "after the cut"})


def the_records_are_whole_after_the_power_cut():
    wait_for_frames()
    assert api("status")["roll"]["name"] == "after the cut"
    assert first_roll() == json.loads(Path("/root/first-roll").read_text())
    with closing(sqlite3.connect(f"file:{RECORDS}/records.sqlite?mode=ro", uri=True)) as records:
        assert records.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def with_a_damaged_bundle_the_console_comes_up_and_says_so():
    assert "old.bundle" in wait_until(lambda: faults().get("no_style"))


def the_hardware_watchdog_has_reset_the_frozen_board():
    wait_for_frames()


def a_first_installation_starts():
    sh(f"systemctl disable --now {UNIT}; userdel {UNIT}; mv {CONFIG} /root")
    # The environment stays, since compiling its libraries again would take as long as the rest of the test.
    sh(f"rm -r /etc/edge-inspector {RECORDS} /run/{UNIT} /etc/systemd/system/{UNIT}.service")
    assert "Installed" in sh("/root/checkout/systemd/install.sh")
    sh(f"mv /root/config.yaml {CONFIG} && systemctl enable --now {UNIT}")
    wait_for_frames()
    assert "old.bundle" in faults()["no_style"]


STEPS = (
    (
        an_upgrade_from_the_release_keeps_the_config_and_the_records,
        the_service_reads_vivid_through_v4l2_as_its_own_user_in_its_sandbox,
        the_kernels_pins_drive_the_lamp_and_end_a_roll,
        both_encoder_drivers_count_and_do_not_creep_when_shaken,
        check_under_sudo_sees_what_the_service_would,
        on_a_jetson_it_sees_a_camera_socket_that_comes_late,
        it_comes_back_after_sigkill,
        systemds_watchdog_restarts_it_when_it_hangs,
        os.sync,  # the test's own files; what follows is the inspector's to keep
        a_roll_is_ended_just_before_the_power_goes,
    ),
    (the_records_are_whole_after_the_power_cut,),
    (
        the_hardware_watchdog_has_reset_the_frozen_board,
        with_a_damaged_bundle_the_console_comes_up_and_says_so,
        a_first_installation_starts,
    ),
)


def main():
    boot = len(BOOTS.read_text()) if BOOTS.exists() else 0
    BOOTS.write_text("|" * (boot + 1))
    for work in STEPS[boot]:
        work() if work is os.sync else step(work)
    say(("cut the power", "freezing", "done")[boot])
    if boot == 1:
        (RECORDS / "old.bundle").write_text("damaged")
        os.sync()
        time.sleep(1)
        for processes in ("init.scope", "system.slice"):  # a panic would do too, but it spins, and that is slow here
            Path("/sys/fs/cgroup", processes, "cgroup.freeze").write_text("1")


if __name__ == "__main__":
    main()
