"""A real Mosquitto on loopback, and a plant system that listens to it."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import time

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion


def wait_until(condition, timeout_s=60):
    deadline_s = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline_s, "timed out"
        time.sleep(0.02)
    return result


class Mosquitto:
    def __init__(self, folder):
        self.folder, self._process = folder, None
        self._program = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
        assert self._program, "these tests need the mosquitto package"
        folder.mkdir()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def start(self, *lines):
        config = self.folder / "mosquitto.conf"
        common = [f"user {getpass.getuser()}", "persistence true", f"persistence_location {self.folder}/"]
        listener = ["max_queued_messages 0", f"listener {self.port} 127.0.0.1"]
        config.write_text("\n".join([*common, *listener, *(lines or ["allow_anonymous true"])]) + "\n")
        self._process = subprocess.Popen([self._program, "-c", config], stderr=subprocess.DEVNULL)
        wait_until(self._is_listening)

    def stop(self, crash=False):
        if self._process:
            self._process.kill() if crash else self._process.terminate()
            self._process.wait()

    def _is_listening(self):
        assert self._process.poll() is None, "mosquitto did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Listener:
    """Subscribes with a lasting session, as docs/plant.md asks of a plant system."""

    def __init__(self, port, name="plant", prepare=lambda client: None):
        self.messages, self._subscribed = [], False
        self._client = client = Client(CallbackAPIVersion.VERSION2, name, clean_session=False)
        client.on_connect = lambda *_: client.subscribe("fabric-inspector/#", qos=1)
        client.on_subscribe = lambda *_: setattr(self, "_subscribed", True)
        client.on_message = self._note
        client.reconnect_delay_set(0.1, 0.1)
        prepare(client)
        client.connect("127.0.0.1", port)
        client.loop_start()
        wait_until(lambda: self._subscribed)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._client.disconnect()
        self._client.loop_stop()

    def on(self, subtopic):
        return [payload for topic, payload, _ in self.messages if topic.endswith(f"/{subtopic}")]

    def state(self):
        return self.on("status")[-1]["state"] if self.on("status") else None

    def _note(self, _client, _data, message):
        self.messages.append((message.topic, json.loads(message.payload), message.retain))
