"""The console's socket. The line opens it, so that a busy port is refused at the start."""

import socket

from edge_inspector.errors import InputError
from edge_inspector.settings.console import ConsoleSettings


def listen(console: ConsoleSettings) -> socket.socket:
    family = socket.AF_INET6 if console.host.version == 6 else socket.AF_INET
    everywhere = family == socket.AF_INET6 and console.host.is_unspecified
    try:
        return socket.create_server((str(console.host), console.port), family=family, dualstack_ipv6=everywhere)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        where = f"{console.host} port {console.port}"
        raise InputError(f"console: cannot listen on {where}: {cause}; change console.host or console.port") from None


def address_of(console: ConsoleSettings, listener: socket.socket) -> str:
    host = f"[{console.host}]" if console.host.version == 6 else str(console.host)
    return f"http://{socket.gethostname() if console.host.is_unspecified else host}:{listener.getsockname()[1]}/"
