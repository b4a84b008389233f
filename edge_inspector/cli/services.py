"""Runs the console, the plant feed and Modbus beside the line.

They live in a process of their own. In the line's process, every page and report would hold the interpreter's lock
while a mark falls due.
"""

import logging
import multiprocessing
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from edge_inspector.cli.service_process import Launch, run_services
from edge_inspector.console.listener import address_of, listen
from edge_inspector.errors import InputError
from edge_inspector.line.client import answer_calls
from edge_inspector.settings.schema import Settings

log = logging.getLogger(__name__)
SHORTEST_PASSWORD = 8
RESTART_AFTER_S = 2.0
STOP_WITHIN_S = 3.0


@contextmanager
def serve(settings: Settings, line: object) -> Iterator[str | None]:
    """Yields the console's address, or None if it is off. Raises InputError for a busy port or an unusable file."""
    console, mqtt = settings.console, settings.plant.mqtt
    if not console.enabled and not mqtt and not settings.modbus:
        yield None
        return
    password = _read_password(console.password_file, "console", SHORTEST_PASSWORD) if console.enabled else None
    mqtt_password = mqtt and _read_password(mqtt.password_file, "plant.mqtt", 1)
    if mqtt:
        from edge_inspector.plant.broker import tls_context

        tls_context(mqtt)
    with ExitStack() as stack:
        listener = stack.enter_context(listen(console)) if console.enabled else None
        modbus = stack.enter_context(listen(settings.modbus, "modbus")) if settings.modbus else None
        supervisor = _Supervisor(Launch(settings, listener, password, mqtt_password or None, modbus), line)
        supervisor.start()
        stack.callback(supervisor.stop)
        address = address_of(console, listener) if listener else None
        if address:
            log.info("Console: %s", address)
        yield address


class _Supervisor(threading.Thread):
    """Starts the process, answers its calls to the line, and starts it again if it dies."""

    def __init__(self, launch: Launch, line: object) -> None:
        super().__init__(name="services", daemon=True)
        self._launch, self._line = launch, line
        self._stopping = threading.Event()

    def stop(self) -> None:
        self._stopping.set()
        self.join()

    def run(self) -> None:
        while not self._stopping.is_set():
            try:
                exit_code = self._run_once()
            except OSError as error:
                log.error("Cannot start the console's process: %s", error)
            else:
                if not self._stopping.is_set():
                    log.error("The console's process ended with status %s, and will be started again", exit_code)
            self._stopping.wait(RESTART_AFTER_S)

    def _run_once(self) -> int | None:
        spawn = multiprocessing.get_context("spawn")  # a fork would inherit the line's threads, pins and cameras
        (questions, asking), (commands, telling), (lifeline, held) = (spawn.Pipe() for _ in range(3))
        process = spawn.Process(target=run_services, args=(self._launch, asking, telling, held), daemon=True)
        with lifeline:  # closing it, or this process dying, ends the other
            with asking, telling, held:
                process.start()
            for pipe, rest_s in ((questions, 0.002), (commands, 0.05)):
                threading.Thread(target=answer_calls, args=(self._line, pipe, rest_s), daemon=True).start()
            while process.is_alive() and not self._stopping.wait(0.5):
                pass
        process.join(STOP_WITHIN_S)
        process.kill()
        process.join()
        return process.exitcode


def _read_password(path: Path | None, section: str, shortest: int) -> str | None:
    if path is None:
        return None
    try:
        with path.open("rb") as file:
            content = file.read(4096)
        password = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise InputError(f"{section}.password_file: {path}: {cause}") from None
    if len(password) < shortest or len(password.splitlines()) > 1:
        raise InputError(f"{section}.password_file: {path} must hold one line of {shortest} or more characters")
    return password
