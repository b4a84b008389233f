"""The process that holds the console, the plant feed and Modbus. The line imports this, so heavy imports come late."""

import logging
import os
import signal
import socket
import sys
import threading
from dataclasses import dataclass, field
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

from edge_inspector.settings.schema import Settings

NICENESS = 5


@dataclass(frozen=True)
class Launch:
    settings: Settings
    listener: socket.socket | None
    password: str | None = field(repr=False)
    mqtt_password: str | None = field(repr=False)
    modbus_listener: socket.socket | None


def run_services(launch: Launch, asking: Connection, telling: Connection, lifeline: Connection) -> None:
    """Runs until the line closes the lifeline or dies. Ends early if a service fails, to be started afresh."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the line too, which then ends this in good order
    os.nice(NICENESS)
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")

    import cv2

    from edge_inspector.console.access import Access
    from edge_inspector.console.app import create_app
    from edge_inspector.console.backend import Backend
    from edge_inspector.console.server import make_server
    from edge_inspector.detection.bundle import MAX_BUNDLE_BYTES
    from edge_inspector.line.client import Caller, LineClient
    from edge_inspector.plant.feed import Feed
    from edge_inspector.plant.outbox import Outbox

    cv2.setNumThreads(1)
    sys.setswitchinterval(0.001)  # so that a status gets through while reports are being made
    settings, folder = launch.settings, launch.settings.records.folder
    line = LineClient(Caller(asking, timeout_s=2), Caller(telling, timeout_s=50))
    stopping = threading.Event()
    feed, threads = None, {}
    if settings.plant.mqtt:
        outbox = Outbox(folder, settings.name, settings.grading)
        feed = Feed(settings.plant.mqtt, launch.mqtt_password, settings.name, outbox, line.status_if_answering)
        threads["feed"] = threading.Thread(target=feed.run, args=(stopping,), daemon=True)
    if launch.listener:
        access = Access(launch.password, folder)
        app = create_app(Backend(settings, line), access, feed, MAX_BUNDLE_BYTES)
        server = make_server(app, access, launch.listener, settings.console.proxy)
        threads["server"] = threading.Thread(target=server.run, daemon=True)
    if settings.modbus and launch.modbus_listener:
        from edge_inspector.plant.modbus import ModbusServer
        from edge_inspector.plant.registers import Registers

        registers = Registers(settings, line, partial(_newest_style, settings))
        modbus = ModbusServer(settings.modbus, registers, launch.modbus_listener)
        threads["modbus"] = threading.Thread(target=modbus.run, daemon=True)
    for thread in threads.values():
        thread.start()
    while all(thread.is_alive() for thread in threads.values()) and not lifeline.poll(1):
        line.status_if_answering()  # keeps watch for a hung loop while nobody else is asking
    stopping.set()
    if feed:
        threads["feed"].join(2)
    os._exit(0 if lifeline.poll() else 1)  # a normal exit aborts if one of the server's threads is inside OpenCV


def _newest_style(settings: Settings, name: str) -> Path | None:
    from edge_inspector.console.style_library import StyleLibrary

    styles = [style for style in StyleLibrary(settings).styles().values() if style.name == name]
    return max(styles, key=lambda style: style.added_at).path if styles else None
