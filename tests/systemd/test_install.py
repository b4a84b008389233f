"""The unit, and the install script in a scratch root. Whatever would change the host is a stub that logs its call."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from edge_inspector.settings.loading import load_settings

SYSTEMD = Path(__file__).parents[2] / "systemd"
LOG = 'echo "$(basename "$0") $*" >>"$DESTDIR/calls"'
STUBS = dict.fromkeys(("apt-get", "useradd", "groupadd", "usermod", "chown", "udevadm"), LOG) | {
    "id": '[ "$1" = -u ] && echo 0 || grep -q ^useradd "$DESTDIR/calls"',
    "systemctl": f'{LOG}; [ "$1" != is-active ] || [ -e "$DESTDIR/running" ]',
    "pip": f'{LOG}; [ ! -e "$DESTDIR/offline" ]',
    "python3": f'[ "$2" = venv ] || exec "{sys.executable}" "$@"; mkdir -p "$4/bin"; cp "$DESTDIR/stubs/pip" "$4/bin"',
}
BOARDS = {
    "pi": ("proc/device-tree/model", "Raspberry Pi 5 Model B\0"),
    "jetson": ("etc/nv_tegra_release", "# R36"),
    "other": ("etc/debian_version", "12"),
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def install(root, board, answers=""):
    if board:
        write(root / BOARDS[board][0], BOARDS[board][1])
    for name, body in STUBS.items():
        write(root / "stubs" / name, f"#!/bin/sh\n{body}\n")
    environment = {"DESTDIR": str(root), "PATH": f"{root / 'stubs'}:{os.defpath}"}
    return subprocess.run([SYSTEMD / "install.sh"], input=answers, text=True, capture_output=True, env=environment)


@pytest.mark.parametrize(
    ("board", "numpy"), [("pi", f"numpy=={np.__version__}"), ("jetson", "numpy>=1.24,<2"), ("other", " numpy")]
)
def test_a_second_run_keeps_the_config_the_password_and_the_records(tmp_path, board, numpy):
    result = install(tmp_path, board, "Yes\nshort\nshort\n$ecret 'word'\n$ecret 'word'\n")
    assert result.returncode == 0, result.stderr
    config = tmp_path / "etc/edge-inspector/config.yaml"
    password = load_settings(config).console.password_file
    assert (password.read_text(), password.stat().st_mode & 0o777) == ("$ecret 'word'\n", 0o640)
    assert numpy in (tmp_path / "calls").read_text()
    assert ("nvidia-l4t-gstreamer" in (tmp_path / "calls").read_text()) == (board == "jetson")
    assert (tmp_path / "etc/systemd/system/edge-inspector.service.d/jetson.conf").exists() == (board == "jetson")

    kept = {config: "name: edited", password: "changed", tmp_path / "var/lib/edge-inspector/records.sqlite": "rolls"}
    for path, text in kept.items():
        path.write_text(text)
    (tmp_path / "running").touch()
    assert install(tmp_path, board).returncode == 0
    assert {path: path.read_text() for path in kept} == kept
    calls = (tmp_path / "calls").read_text()
    assert calls.count("useradd") == 1
    assert calls.rindex("pip wheel") < calls.index("systemctl stop") < calls.index("systemctl start")


def test_an_upgrade_waits_for_the_encoders_overlay_to_count_quarter_cycles(tmp_path):
    write(tmp_path / "etc/edge-inspector/config.yaml", "travel:\n  source: kernel_encoder\n")
    write(tmp_path / "boot/firmware/config.txt", "dtoverlay=rotary-encoder,steps=1000000,rollover\n")
    assert "steps-per-period=4" in install(tmp_path, "pi").stderr and not (tmp_path / "calls").exists()
    write(tmp_path / "boot/firmware/config.txt", "dtoverlay=rotary-encoder,steps-per-period=4,rollover\n")
    assert install(tmp_path, "pi").returncode == 0


def test_a_failed_download_leaves_the_service_running(tmp_path):
    install(tmp_path, "pi")
    (tmp_path / "running").touch()
    (tmp_path / "offline").touch()
    assert install(tmp_path, "pi").returncode != 0
    assert "systemctl stop" not in (tmp_path / "calls").read_text()


@pytest.mark.parametrize(("board", "answers"), [(None, ""), ("pi", "y\n")])
def test_another_board_or_an_open_console_without_a_password_changes_nothing(tmp_path, board, answers):
    assert install(tmp_path, board, answers).returncode == 1
    assert not (tmp_path / "calls").exists()


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_the_unit_passes_systemds_own_check(tmp_path):
    install(tmp_path, "pi")
    write(tmp_path / "opt/edge-inspector/venv/bin/edge-inspector", "#!/bin/sh\n")
    unit = tmp_path / "edge-inspector.service"
    installed = (tmp_path / "etc/systemd/system" / unit.name).read_text()
    unit.write_text(installed.replace("=/opt/", f"={tmp_path}/opt/"))
    result = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert result.returncode == 0 and unit.name not in result.stderr, result.stderr


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="needs shellcheck")
def test_the_scripts_pass_shellcheck():
    subprocess.run(["shellcheck", *SYSTEMD.glob("*.sh")], check=True)


def test_on_a_jetson_one_pin_that_fails_does_not_keep_the_rest_unsafe(tmp_path):
    write(tmp_path / "gpiofind", '#!/bin/sh\n[ "$1" = PAC.06 ] && echo gpiochip0 144\n')
    write(tmp_path / "gpioset", '#!/bin/sh\necho "$@"\n')
    write(tmp_path / "levels", "gpiochip0 PZ.99 0\ngpiochip0 PAC.06 1\ngpiochip1 7 0\n")
    command = [SYSTEMD / "safe-outputs.sh", tmp_path / "levels"]
    result = subprocess.run(command, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert (result.stdout, result.returncode) == ("gpiochip0 144=1\ngpiochip1 7=0\n", 1)
    assert "PZ.99" in result.stderr


def test_libgpiod_2_sets_a_safe_level_and_lets_go(tmp_path):
    write(tmp_path / "gpioset", '#!/bin/sh\necho "$@"\n')
    write(tmp_path / "levels", "gpiochip1 7 1\n")
    command = [SYSTEMD / "safe-outputs.sh", tmp_path / "levels"]
    result = subprocess.run(command, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert result.stdout == "--toggle 0 --chip gpiochip1 7=1\n"
