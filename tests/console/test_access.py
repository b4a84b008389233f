"""The guards, on the application alone."""

import pytest
from pydantic import ValidationError

from edge_inspector.console.access import GUESSES_A_MINUTE, Access
from edge_inspector.console.app import create_app
from edge_inspector.console.backend import Backend
from edge_inspector.detection.bundle import MAX_BUNDLE_BYTES
from edge_inspector.line.client import LineClient
from edge_inspector.settings.console import ConsoleSettings
from tests.console.stand_in import StandInLine, calls_to, settings_for
from tests.reports.made_records import making

PASSWORD = "shed twö"


@pytest.fixture
def line():
    return StandInLine()


@pytest.fixture
def make_client(tmp_path, line):
    with making(tmp_path) as made:
        made.roll()

    def make(access=None, **console):
        backend = Backend(settings_for(tmp_path, console=console), LineClient(calls_to(line), calls_to(line)))
        return create_app(backend, access or Access(None, tmp_path), None, MAX_BUNDLE_BYTES).test_client()

    return make


@pytest.mark.parametrize(
    "section", [{"host": "0.0.0.0"}, {"host": "192.0.2.7"}, {"host_names": ["loom.example"]}, {"proxy": True}]
)
def test_only_loopback_goes_without_a_password(section):
    assert ConsoleSettings().host.is_loopback
    with pytest.raises(ValidationError, match="password_file"):
        ConsoleSettings(**section)


def test_every_route_but_the_empty_page_demands_the_password(make_client, tmp_path):
    client = make_client(Access(PASSWORD, tmp_path))
    values = {"index": 0, "roll_id": 1, "defect_id": 1, "style_id": "a", "form": "csv", "filename": "main.js"}
    values["code"] = "es"
    answering = set()
    for rule in client.application.url_map.iter_rules():
        _, path = rule.build(values, append_unknown=False)
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            with client.open(path, method=method, json={}) as response:
                answering |= set() if response.status_code == 401 else {path}
    assert answering == {"/", "/static/main.js", "/api/session", "/healthz", "/words", "/words/es"}


def test_signing_in_lasts_until_the_password_changes(make_client, tmp_path):
    client = make_client(Access(PASSWORD, tmp_path))
    assert client.post("/api/session", json={"password": "other"}).status_code == 401
    cookie = client.post("/api/session", json={"password": "shed two\u0308"}).headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Strict" in cookie
    assert client.get("/api/status").status_code == 200
    after_restarts = [Access(each, tmp_path).admits("", "", cookie, None) for each in (PASSWORD, "another", PASSWORD)]
    assert after_restarts == [True, False, False]


def test_signing_out_ends_that_cookie_and_no_other(make_client, tmp_path):
    access = Access(PASSWORD, tmp_path)
    tablets = make_client(access), make_client(access)
    cookies = [each.post("/api/session", json={"password": PASSWORD}).headers["Set-Cookie"] for each in tablets]
    tablets[0].delete("/api/session")
    for checking in (access, Access(PASSWORD, tmp_path)):
        assert [checking.admits("", "", cookie, None) for cookie in cookies] == [False, True]


def test_programs_use_basic_and_guessing_is_slowed(make_client, tmp_path):
    now_s = [0.0]
    client = make_client(Access(PASSWORD, tmp_path, lambda: now_s[0]))

    def try_password(password, address="127.0.0.1"):
        return client.get("/metrics", auth=("any", password), environ_base={"REMOTE_ADDR": address}).status_code

    assert {try_password("guess") for _ in range(GUESSES_A_MINUTE)} == {401}
    assert (try_password(PASSWORD), try_password(PASSWORD, "127.0.0.2")) == (429, 200)
    now_s[0] += 60
    assert try_password(PASSWORD) == 200


@pytest.mark.parametrize(
    ("host", "on_loopback", "on_the_network"),
    [
        ("localhost:8080", 200, 200),
        ("[::1]:8080", 200, 200),
        ("192.0.2.7:8080", 421, 200),
        ("Loom.Example", 421, 200),
        ("other.example", 421, 421),
        ("127.0.0.1.other.example", 421, 421),
    ],
)
def test_foreign_host_headers_are_refused(make_client, host, on_loopback, on_the_network):
    networked = make_client(host="0.0.0.0", password_file="unused", host_names=["loom.example"])
    assert make_client().get("/api/status", headers={"Host": host}).status_code == on_loopback
    assert networked.get("/api/status", headers={"Host": host}).status_code == on_the_network


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({}, 200),
        ({"Origin": "http://localhost"}, 200),
        ({"Origin": "http://localhost:9000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"Content-Type": "application/x-www-form-urlencoded"}, 415),
    ],
)
def test_another_site_cannot_change_anything(make_client, line, headers, code):
    response = make_client().post("/api/acknowledge", headers={"Content-Type": "application/json"} | headers)
    assert (response.status_code, line.acknowledged) == (code, code == 200)
