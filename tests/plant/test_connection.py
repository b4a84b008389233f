"""Brokers that behave in ways Mosquitto does not, played by a script on a loopback socket."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from edge_inspector.plant.broker import Connection, Message
from edge_inspector.settings.plant import MqttSettings

ACCEPT_TWO_AT_A_TIME = bytes.fromhex("20 06 00 00 03 21 0002")
MESSAGE = Message("t", "{}")
PUBLISH_BYTES = 10  # MESSAGE on the wire; its id is in bytes 5 and 6


@contextmanager
def connected_to(script):
    def play():
        with listener.accept()[0] as peer:
            peer.settimeout(30)
            peer.recv(4096)
            script(peer)

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        played = pool.submit(play)
        settings = MqttSettings(host="127.0.0.1", port=listener.getsockname()[1], tls=False)
        with Connection(settings, None, "loom", MESSAGE) as connection:
            yield connection
        played.result()


def test_a_backlog_keeps_within_the_brokers_receive_maximum():
    def take_two_at_a_time(peer):
        peer.sendall(ACCEPT_TWO_AT_A_TIME)
        for _ in range(3):
            taken = [peer.recv(PUBLISH_BYTES) for _ in range(2)]
            peer.settimeout(0.1)
            with pytest.raises(TimeoutError):
                peer.recv(1)
            peer.settimeout(30)
            peer.sendall(b"".join(b"\x40\x02" + packet[5:7] for packet in taken))
        peer.recv(1)

    with connected_to(take_two_at_a_time) as connection:
        connection.send([MESSAGE] * 6)


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        (ACCEPT_TWO_AT_A_TIME + bytes.fromhex("e0 05 8e 03 1f 0000"), "closed the connection: Session taken over"),
        (bytes.fromhex("20 03 00 77 00"), "not MQTT|protocol"),
        (b"HTTP/1.1 400 Bad Request\r\n" * 9, "not MQTT|protocol"),
    ],
    ids=["disconnect", "unknown reason", "web server"],
)
def test_an_odd_answer_ends_only_the_connection_and_names_its_cause(answer, complaint):
    def say_it(peer):
        peer.sendall(answer)
        while peer.recv(4096):
            pass

    with pytest.raises(ConnectionError, match=complaint), connected_to(say_it) as connection:
        connection.send([MESSAGE])
