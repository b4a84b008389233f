"""The sockets of the console and of Modbus. The line opens them, so that a busy port is refused at the start."""

import socket
import sys

from edge_inspector.errors import InputError
from edge_inspector.settings.console import ConsoleSettings
from edge_inspector.settings.modbus import ModbusSettings

IP_FREEBIND = 15  # from <linux/in.h>


def listen(where: ConsoleSettings | ModbusSettings, section: str = "console") -> socket.socket:
    family = socket.AF_INET6 if where.host.version == 6 else socket.AF_INET
    listener = socket.socket(family)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if family == socket.AF_INET6:
            listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, not where.host.is_unspecified)
        if sys.platform == "linux":  # the network may bring the address up later, and inspection must not wait
            listener.setsockopt(socket.IPPROTO_IP, IP_FREEBIND, 1)
        listener.bind((str(where.host), where.port))
        listener.listen()
        return listener
    except OSError as error:
        listener.close()
        cause = f"cannot listen on {where.host} port {where.port}: {error.strerror}"
        raise InputError(f"{section}: {cause}; change {section}.host or {section}.port") from None


def address_of(console: ConsoleSettings, listener: socket.socket) -> str:
    host = f"[{console.host}]" if console.host.version == 6 else str(console.host)
    return f"http://{socket.gethostname() if console.host.is_unspecified else host}:{listener.getsockname()[1]}/"
