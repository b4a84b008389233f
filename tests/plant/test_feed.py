import subprocess
import threading
from contextlib import contextmanager

import pytest

from edge_inspector.plant import feed as feed_module
from edge_inspector.plant.feed import Feed, topic_level
from edge_inspector.plant.outbox import Outbox
from edge_inspector.settings.grading import GradingSettings
from edge_inspector.settings.plant import MqttSettings
from tests.console.stand_in import RUNNING, StandInLine
from tests.plant.broker import Listener, wait_until
from tests.reports.made_records import making


@pytest.fixture(autouse=True)
def _one_roll_and_quick_polls(tmp_path, monkeypatch):
    monkeypatch.setattr(feed_module, "POLL_S", 0.02)
    monkeypatch.setattr(feed_module, "LONGEST_RETRY_S", 0.1)
    with making(tmp_path) as made:
        made.roll("卷 1")


@contextmanager
def feeding(folder, broker, read_status=lambda: RUNNING, password=None, **settings):
    mqtt = MqttSettings(**{"host": "127.0.0.1", "port": broker.port, "tls": False} | settings)
    feed = Feed(mqtt, password, "Loom 7", Outbox(folder, "Loom 7", GradingSettings()), read_status)
    stopping = threading.Event()
    thread = threading.Thread(target=feed.run, args=(stopping,))
    thread.start()
    try:
        yield feed
    finally:
        stopping.set()
        thread.join()


def add_defects(folder, count):
    with making(folder) as made:
        return {made.defect(1, 1000 * index) for index in range(count)}


def heard(plant):
    return {message["defect"]["id"] for message in plant.on("defect")}


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_status_is_retained_and_the_will_replaces_it(tmp_path, broker, protocol):
    broker.start()
    line = StandInLine()
    with feeding(tmp_path, broker, lambda: None if line.is_hung else line.status(), protocol=protocol) as feed:
        wait_until(lambda: feed.is_connected)
        with Listener(broker.port) as plant:
            topic, status, retained = wait_until(lambda: plant.messages)[0]
            assert (topic, status["state"], retained) == ("fabric-inspector/Loom 7/status", "running", True)
            line.change(state="alarm")
            wait_until(lambda: plant.state() == "alarm")
            line.is_hung = True
            wait_until(lambda: plant.state() == "unresponsive")
    with Listener(broker.port, "late") as plant:
        wait_until(lambda: plant.state() == "offline")


def test_a_roll_is_summarised_when_it_ends_and_again_when_its_grade_changes(tmp_path, broker):
    broker.start()
    with Listener(broker.port) as plant, feeding(tmp_path, broker):
        first, second, _ = sorted(add_defects(tmp_path, 3))
        with making(tmp_path) as made:
            made.call_false(first)
            made.end(1)
        wait_until(lambda: plant.on("roll"))
        with making(tmp_path) as made:
            made.call_false(second)
        wait_until(lambda: len(plant.on("roll")) == 2)
    rolls = [(each["event"], each["roll"]["name"], each["roll"]["grade"]["points"]) for each in plant.on("roll")]
    assert rolls == [("roll_ended", "卷 1", 2), ("roll_changed", "卷 1", 1)]
    assert [each["event"] for each in plant.on("defect")] == ["defect"] * 3 + ["defect_changed"] * 2
    assert len({each["event_id"] for each in plant.on("defect") + plant.on("roll")}) == 7


def test_events_wait_through_restarts_of_both_ends(tmp_path, broker):
    broker.start()
    with Listener(broker.port) as plant:
        with feeding(tmp_path, broker) as feed:
            found = add_defects(tmp_path, 5)
            wait_until(lambda: heard(plant) == found)
            broker.stop()
            found |= add_defects(tmp_path, 50)
            wait_until(lambda: not feed.is_connected)
        with feeding(tmp_path, broker) as feed:
            assert feed.outbox.waiting() >= 50
            broker.start()
            wait_until(lambda: heard(plant) == found and not feed.outbox.waiting())
    assert len({each["event_id"] for each in plant.on("defect")}) == len(found)  # a repeat keeps its id
    assert Outbox(tmp_path, "Loom 7", GradingSettings()).waiting() == 0


def test_what_a_crashing_broker_took_but_did_not_pass_on_is_sent_again(tmp_path, broker):
    broker.start()
    with Listener(broker.port):
        pass
    broker.stop()  # saves the listener's session
    broker.start()
    found = add_defects(tmp_path, 5)
    with feeding(tmp_path, broker) as feed:
        wait_until(lambda: not feed.outbox.waiting())
        broker.stop(crash=True)
        broker.start()
        with Listener(broker.port) as plant:
            wait_until(lambda: heard(plant) == found)


def test_events_that_the_broker_has_long_had_are_not_sent_again(tmp_path, broker, monkeypatch):
    monkeypatch.setattr(feed_module, "REPEAT_S", 0.05)
    broker.start()
    add_defects(tmp_path, 5)
    with feeding(tmp_path, broker, status_every_s=0.05):
        wait_until(lambda: not Outbox(tmp_path, "Loom 7", GradingSettings()).waiting())


def test_a_refused_event_is_kept(tmp_path, broker, caplog):
    rights = broker.folder / "rights"
    rights.write_text("topic read #\ntopic write fabric-inspector/+/status\n")
    broker.start("allow_anonymous true", f"acl_file {rights}")
    found = add_defects(tmp_path, 2)
    with Listener(broker.port) as plant, feeding(tmp_path, broker) as feed:
        wait_until(lambda: "refused fabric-inspector/Loom 7/defect: Not authorized" in caplog.text)
        assert feed.outbox.waiting() == 2
        broker.stop()
        broker.start()
        wait_until(lambda: heard(plant) == found)


def test_tls_and_credentials(tmp_path, broker, caplog):
    certificate, key, passwords = (broker.folder / name for name in ("certificate.pem", "key.pem", "passwords"))
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=broker"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(["openssl", *request.split(), *names, "-keyout", key, "-out", certificate], check=True)
    subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, "loom", "pässword"], check=True)
    files = {"certfile": certificate, "keyfile": key, "cafile": certificate, "password_file": passwords}
    broker.start("require_certificate true", *(f"{option} {path}" for option, path in files.items()))
    right = {"tls": True, "ca_file": certificate, "certificate_file": certificate, "key_file": key}
    right |= {"username": "loom", "password": "pässword"}
    add_defects(tmp_path, 1)
    for wrong, complaint in [
        ({"ca_file": None}, "certificate verify failed"),
        ({"host": "localhost"}, "Hostname mismatch"),
        ({"password": "other"}, "refused the connection: Not authorized"),
    ]:
        with feeding(tmp_path, broker, **right | wrong) as feed:
            wait_until(lambda: complaint in caplog.text)  # noqa: B023
            assert feed.outbox.waiting() == 1
    with feeding(tmp_path, broker, **right) as feed:
        wait_until(lambda: not feed.outbox.waiting())
    assert "pässword" not in caplog.text


@pytest.mark.parametrize("content", [b"", b"[]", b'{"other records": 1}'])
def test_a_damaged_or_foreign_bookmark_loses_nothing(tmp_path, content):
    add_defects(tmp_path, 3)
    (tmp_path / "mqtt-sent.json").write_bytes(content)
    assert Outbox(tmp_path, "Loom 7", GradingSettings()).waiting() == 3


def test_any_name_is_one_topic_level():
    assert topic_level("Shed 2/#7+%织") == "Shed 2%2F%237%2B%25织"
