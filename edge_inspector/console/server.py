"""The web server: waitress, with limits on what one client can take."""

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
from werkzeug.exceptions import TooManyRequests

from edge_inspector.console.access import Gate

SMALL_BODY_BYTES = 16 * 1024
CONNECTIONS = 400
CONNECTIONS_AN_ADDRESS = 100  # a proxy brings all its tablets from one address


def make_server(app: Flask, gate: Gate, listener: socket.socket) -> Any:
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
    )
    server.channel_class = partial(_open_channel, gate)
    return server


def _open_channel(gate: Gate, server: Any, connection: socket.socket, peer: Any, adj: Adjustments, map: Any) -> None:
    if sum(channel.addr[0] == peer[0] for channel in server.active_channels.values()) >= CONNECTIONS_AN_ADDRESS:
        connection.close()
        return
    channel: Any = HTTPChannel(server, connection, peer, adj, map)
    channel.parser_class = partial(_Parser, gate, peer[0])


class _Parser(HTTPRequestParser):
    """Waitress spools a whole body to disk before the app sees it, so strangers are refused at the header."""

    path: str

    def __init__(self, gate: Gate, address: str, adj: Adjustments) -> None:
        super().__init__(adj)
        self._gate, self._address = gate, address

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if (self.chunked or self.content_length >= SMALL_BODY_BYTES) and not self._may_upload():
            self.adj = copy.copy(self.adj)
            self.adj.max_request_body_size = SMALL_BODY_BYTES

    def _may_upload(self) -> bool:
        if self.path != "/api/styles" or self.headers.get("CONTENT_TYPE") != "application/octet-stream":
            return False
        try:
            return self._gate.admits(self._address, self.headers.get("COOKIE"), self.headers.get("AUTHORIZATION"))
        except TooManyRequests:
            return False
