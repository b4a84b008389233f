"""What systemd needs from the process: word that it is ready and getting on, and the outputs' safe levels."""

import os
import socket
from pathlib import Path

from edge_inspector.files import write_atomically
from edge_inspector.hardware.pins.chips import find_chip
from edge_inspector.settings.schema import Settings
from edge_inspector.settings.wiring import wired


def notify(message: str) -> None:
    """sd_notify(3). Outside systemd it does nothing."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.settimeout(0.1)
            channel.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)


def write_safe_levels(path: Path, settings: Settings) -> None:
    """For systemd/safe-outputs.sh, which must work even when this program and its config do not."""
    gpio = settings.gpio
    wires = () if settings.trial or gpio.driver == "mock" else wired(settings.outputs).values()
    with write_atomically(path) as file:
        file.writelines(f"gpiochip{find_chip(gpio.chip)} {wire.pin} {wire.safe_level:d}\n".encode() for wire in wires)
