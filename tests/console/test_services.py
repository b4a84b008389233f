"""The real web server, in its own process."""

import base64
import multiprocessing
import socket
import threading
from contextlib import ExitStack

import pytest

from edge_inspector.cli import services
from edge_inspector.cli.services import serve
from edge_inspector.console.server import CONNECTIONS_AN_ADDRESS
from edge_inspector.detection.bundle import MAX_BUNDLE_BYTES
from edge_inspector.errors import InputError
from edge_inspector.line.client import Caller, LineUnavailable, answer_calls
from tests.console.client import Console
from tests.console.stand_in import StandInLine, settings_for
from tests.plant.broker import Listener, Mosquitto, wait_until
from tests.reports.made_records import making

SIGNED = {"Authorization": "Basic " + base64.b64encode(b"any:shed two").decode()}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    with making(folder) as made:
        made.roll()
    (folder / "password").write_bytes(b"\xef\xbb\xbfshed two\r\n")
    with serve(settings_for(folder, console={"port": 0, "password_file": folder / "password"}), StandInLine()) as url:
        yield Console(url)


def test_the_password_is_read_as_people_save_it(guarded):
    assert guarded.request("GET", "/api/status")[0] == 401
    assert guarded.request("GET", "/api/status", **SIGNED)[1]["state"] == "running"


@pytest.mark.parametrize(("size_bytes", "credentials"), [(1 << 20, {}), (MAX_BUNDLE_BYTES + 1, SIGNED)])
def test_an_upload_from_a_stranger_or_past_the_limit_is_refused_before_its_body(guarded, size_bytes, credentials):
    assert guarded.request("POST", "/api/styles", b"", **{"Content-Length": size_bytes}, **credentials)[0] == 413


def test_one_client_cannot_hold_every_connection(guarded):
    with ExitStack() as stack:
        for _ in range(CONNECTIONS_AN_ADDRESS + 1):
            stalled = stack.enter_context(socket.create_connection(("127.0.0.1", guarded.port), 60, ("127.0.0.2", 0)))
        assert stalled.recv(1) == b""
        assert guarded.request("GET", "/healthz")[0] == 200


def test_the_console_and_the_feed_come_back_after_their_process_dies(tmp_path, monkeypatch):
    monkeypatch.setattr(services, "RESTART_AFTER_S", 0)
    with making(tmp_path) as made:
        made.roll()
    broker, others = Mosquitto(tmp_path / "broker"), set(multiprocessing.active_children())
    mqtt = {"host": "127.0.0.1", "port": broker.port, "tls": False}
    settings = settings_for(tmp_path, console={"port": 0}, plant={"mqtt": mqtt})
    with ExitStack() as stack:
        broker.start()
        stack.callback(broker.stop)
        plant = stack.enter_context(Listener(broker.port))
        with serve(settings, StandInLine()) as url:
            wait_until(lambda: plant.state() == "running")
            (process,) = set(multiprocessing.active_children()) - others
            process.kill()
            wait_until(lambda: "offline" in [status["state"] for status in plant.on("status")])
            wait_until(lambda: b"mqtt_connected 1.0" in Console(url).request("GET", "/metrics")[1])
        wait_until(lambda: plant.state() == "offline")
    assert set(multiprocessing.active_children()) == others


def test_what_cannot_work_is_refused_at_the_start(tmp_path):
    (tmp_path / "short").write_text("1234\n")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for sections, cause in [
            ({"console": {"port": taken.getsockname()[1]}}, "Address already in use; change console.host"),
            ({"console": {"password_file": tmp_path / "short"}}, "8 or more characters"),
            ({"console": {"password_file": tmp_path / "absent"}}, "No such file"),
            ({"plant": {"mqtt": {"host": "127.0.0.1", "ca_file": tmp_path / "short"}}}, "plant.mqtt.ca_file"),
        ]:
            with pytest.raises(InputError, match=cause), serve(settings_for(tmp_path, **sections), StandInLine()):
                pass


def test_a_late_answer_is_not_taken_for_the_next():
    class Slow:
        released = threading.Event()

        def echo(self, value):
            self.released.wait()
            return value

    near, far = multiprocessing.Pipe()
    threading.Thread(target=answer_calls, args=(Slow(), far, 0), daemon=True).start()
    call = Caller(near, timeout_s=0.01)
    with near:
        with pytest.raises(LineUnavailable):
            call("echo", "late")
        Slow.released.set()
        call.timeout_s = 60
        assert call("echo", "next") == "next"
