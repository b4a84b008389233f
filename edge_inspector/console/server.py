"""The web server: waitress, with limits on what one client can take.

Waitress has no setting for either limit, so this reaches into its channel and its parser. pyproject.toml holds it to
the versions that the tests have run on.
"""

import copy
import logging
import socket
from functools import partial
from typing import Any

from flask import Flask
from waitress.adjustments import Adjustments
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server

from edge_inspector.console.access import Access
from edge_inspector.console.refusal import Refusal

SMALL_BODY_BYTES = 16 * 1024
CONNECTIONS = 400
CONNECTIONS_AN_ADDRESS = 100
PROXY = {"trusted_proxy": "*", "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto"}  # only on loopback


def make_server(app: Flask, access: Access, listener: socket.socket, behind_proxy: bool) -> Any:
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns of every request that waits for a thread
    server: Any = create_server(
        app,
        sockets=[listener],
        threads=8,
        connection_limit=CONNECTIONS,
        channel_timeout=30,
        cleanup_interval=5,
        max_request_header_size=32 * 1024,
        max_request_body_size=app.config["MAX_CONTENT_LENGTH"] + 1,
        asyncore_use_poll=True,
        log_socket_errors=False,
        ident="fabric-inspector",
        **(PROXY if behind_proxy else {}),  # type: ignore[arg-type]
    )
    server.channel_class = partial(_open_channel, access, behind_proxy)
    return server


def _open_channel(
    access: Access, behind_proxy: bool, server: Any, connection: socket.socket, peer: Any, adj: Adjustments, map: Any
) -> None:
    """A proxy brings all its tablets from one address, and counts each one's connections itself."""
    held = sum(channel.addr[0] == peer[0] for channel in server.active_channels.values())
    if held >= CONNECTIONS_AN_ADDRESS and not behind_proxy:
        connection.close()
        return
    channel: Any = HTTPChannel(server, connection, peer, adj, map)
    channel.parser_class = partial(_Parser, access, peer[0], behind_proxy)


class _Parser(HTTPRequestParser):
    """Waitress spools a whole body to disk before the app sees it, so strangers are refused at the header."""

    path: str

    def __init__(self, access: Access, address: str, behind_proxy: bool, adj: Adjustments) -> None:
        super().__init__(adj)
        self._access, self._address, self._behind_proxy = access, address, behind_proxy

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if (self.chunked or self.content_length >= SMALL_BODY_BYTES) and not self._may_upload():
            self.adj = copy.copy(self.adj)
            self.adj.max_request_body_size = SMALL_BODY_BYTES

    def _may_upload(self) -> bool:
        header = self.headers.get
        if self.path != "/api/styles" or header("CONTENT_TYPE") != "application/octet-stream":
            return False
        forwarded = header("X_FORWARDED_FOR", "").rpartition(",")[2].strip() if self._behind_proxy else ""
        try:
            credentials = header("HOST", ""), header("COOKIE"), header("AUTHORIZATION")
            return self._access.admits(forwarded or self._address, *credentials)
        except Refusal:
            return False
