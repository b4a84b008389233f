"""Running a command as the service runs: as its user, in its sandbox. As root it would miss every permission fault."""

import os
import subprocess
import sys
from pathlib import Path

SERVICE_CONFIG = Path("/etc/edge-inspector/config.yaml")
_UNIT = "edge-inspector.service"
_INSIDE = "EDGE_INSPECTOR_SANDBOX"
_NOT_FOR_A_COMMAND = ("Type", "Exec", "Restart=", "RestartSec", "Timeout", "Watchdog", "KillMode", "Standard")


def applies_to(config_path: Path) -> bool:
    """Whether root is trying the installed service's own config."""
    if _INSIDE in os.environ or config_path.resolve() != SERVICE_CONFIG.resolve():
        return False
    return os.geteuid() == 0 and Path("/run/systemd/system").exists() and Path("/etc/systemd/system", _UNIT).exists()


def run_as_the_service(arguments: list[str]) -> int:
    """The exit status of `edge-inspector` with these arguments, under the unit's settings and any drop-ins."""
    unit = subprocess.run(["systemctl", "cat", _UNIT], check=True, capture_output=True, text=True).stdout
    properties, section = [], ""
    for line in map(str.strip, unit.replace("\\\n", " ").splitlines()):
        if line.startswith("["):
            section = line
        elif section == "[Service]" and line and not line.startswith(("#", ";", *_NOT_FOR_A_COMMAND)):
            properties.append(f"--property={line}")
    options = ["--quiet", "--wait", "--collect", "--pty", "--pipe", f"--setenv={_INSIDE}=1", *properties]
    return subprocess.run(["systemd-run", *options, sys.executable, "-m", "edge_inspector", *arguments]).returncode
