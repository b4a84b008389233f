"""The console behind the real nginx, as systemd/console-tls.sh sets it up, on loopback."""

import base64
import json
import os
import shutil
import socket
import ssl
import subprocess
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from edge_inspector.cli.services import serve
from edge_inspector.console.access import GUESSES_A_MINUTE
from tests.console.stand_in import StandInLine, settings_for
from tests.plant.broker import wait_until
from tests.reports.made_records import making

SCRIPT = Path(__file__).parents[2] / "systemd/console-tls.sh"
SIGNED = {"Authorization": "Basic " + base64.b64encode(b"any:shed two").decode()}
STUBS = {
    "id": "echo 0",
    "apt-get": "",
    "systemctl": "",
    "hostname": '[ "$1" = -I ] && cat "$DESTDIR/addresses" || echo Loom7',
}
NGINX = """daemon off; master_process off; pid {0}/pid; error_log {0}/log; events {{}}
http {{ client_body_temp_path {0}/t; proxy_temp_path {0}/t; fastcgi_temp_path {0}/t; uwsgi_temp_path {0}/t;
scgi_temp_path {0}/t; access_log off; include {0}/etc/nginx/conf.d/*.conf; }}"""


def run_script(root, *arguments):
    (root / "stubs").mkdir(exist_ok=True)
    for name, body in STUBS.items():
        (root / "stubs" / name).write_text(f"#!/bin/sh\n{body}\n")
        (root / "stubs" / name).chmod(0o755)
    environment = {"DESTDIR": str(root), "PATH": f"{root / 'stubs'}:{os.defpath}"}
    return subprocess.run([SCRIPT, *map(str, arguments)], text=True, capture_output=True, env=environment)


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    root = tmp_path_factory.mktemp("box")
    with making(root) as made:
        made.roll()
    (root / "password").write_text("shed two\n")
    console = {"port": 0, "proxy": True, "password_file": root / "password"}
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        port, plain_port = one.getsockname()[1], other.getsockname()[1]
    with serve(settings_for(root, console=console), StandInLine()) as address, ExitStack() as stack:
        ports = "--console-port", urlsplit(address).port, "--port", port, "--plain-port", plain_port
        result = run_script(root, "install", "--listen", "127.0.0.1", *ports)
        assert result.returncode == 0, result.stderr
        (root / "nginx.conf").write_text(NGINX.format(root))
        program = shutil.which("nginx", path=f"{os.defpath}:/usr/sbin")
        assert program, "these tests need the nginx-light package"
        nginx = stack.enter_context(subprocess.Popen([program, "-c", root / "nginx.conf"]))
        stack.callback(nginx.terminate)
        wait_until((root / "pid").exists)
        with closing(HTTPConnection("127.0.0.1", plain_port, timeout=60)) as plain:
            plain.request("GET", "/trust.crt")
            trusting = ssl.create_default_context(cadata=plain.getresponse().read().decode())
        trusting.verify_flags |= ssl.VERIFY_X509_STRICT
        yield SimpleNamespace(port=port, plain_port=plain_port, trusting=trusting, printed=result.stdout)


def ask(box, method, path, body=None, tablet="127.0.0.1", **headers):
    connection = HTTPSConnection("127.0.0.1", box.port, context=box.trusting, source_address=(tablet, 0), timeout=60)
    with closing(connection):
        connection.request(method, path, body, {"Content-Type": "application/json"} | headers)
        response = connection.getresponse()
        return response.status, response.read(), response.headers


def sign_in(box, password, tablet, **headers):
    return ask(box, "POST", "/api/session", json.dumps({"password": password}), tablet, **headers)


def test_a_tablet_that_trusts_the_box_signs_in_and_works_over_tls(box):
    assert f"https://127.0.0.1:{box.port}/" in box.printed and f":{box.plain_port}/trust.crt" in box.printed
    assert ask(box, "GET", "/api/status")[0] == 401
    origin = {"Origin": f"https://127.0.0.1:{box.port}"}
    cookie = sign_in(box, "shed two", "127.0.0.1", **origin)[2]["Set-Cookie"]
    assert "Secure" in cookie
    assert ask(box, "POST", "/api/acknowledge", Cookie=cookie.partition(";")[0], **origin)[0] == 200
    assert ask(box, "GET", "/api/status", Host="other.example", **SIGNED)[0] == 421


def test_plain_http_only_points_to_tls(box):
    with closing(HTTPConnection("127.0.0.1", box.plain_port, timeout=60)) as plain:
        plain.request("GET", "/api/status")
        assert plain.getresponse().headers["Location"] == f"https://127.0.0.1:{box.port}/api/status"


def test_one_tablets_wrong_passwords_lock_out_that_tablet_alone(box):
    claiming_to_be_another = {"X-Forwarded-For": "127.0.0.3"}
    for _ in range(2 * GUESSES_A_MINUTE + 1):  # the minute may turn meanwhile
        if (status := sign_in(box, "a guess", "127.0.0.2", **claiming_to_be_another)[0]) != 401:
            break
    assert (status, sign_in(box, "shed two", "127.0.0.3")[0]) == (429, 200)


def test_a_large_upload_gets_through_the_proxy_only_with_the_password(box):
    kind = {"Content-Type": "application/octet-stream"}
    status, body, _ = ask(box, "POST", "/api/styles", bytes(3 << 20), **kind, **SIGNED)
    assert status == 400 and b"bundle" in body
    assert ask(box, "POST", "/api/styles", bytes(20_000), **kind)[0] == 413


def test_a_new_address_gets_a_certificate_that_tablets_already_trust(tmp_path):
    tls = tmp_path / "etc/edge-inspector/tls"

    def is_valid_for(*name):
        check = ["openssl", "verify", "-CAfile", tls / "authority.crt", *name, tls / "console.crt"]
        return subprocess.run(check, capture_output=True).returncode == 0

    (tmp_path / "addresses").write_text("192.0.2.7 2001:db8::7 \n")
    assert run_script(tmp_path, "install", "--name", "Loom7.Mill.Example").returncode == 0
    before = [(tls / name).read_bytes() for name in ("authority.crt", "console.crt")]
    assert [run_script(tmp_path, command).returncode for command in ("renew", "install")] == [0, 0]
    assert [(tls / name).read_bytes() for name in ("authority.crt", "console.crt")] == before

    (tmp_path / "addresses").write_text("192.0.2.8 \n")
    assert run_script(tmp_path, "renew").returncode == 0
    assert (tls / "authority.crt").read_bytes() == before[0]
    assert (is_valid_for("-verify_ip", "192.0.2.8"), is_valid_for("-verify_ip", "192.0.2.7")) == (True, False)
    assert all(is_valid_for("-verify_hostname", name) for name in ("loom7", "loom7.local", "loom7.mill.example"))
    assert {path.stat().st_mode & 0o777 for path in tls.glob("*.key")} == {0o600}


@pytest.mark.parametrize("options", [("--name", "a b"), ("--port", "70000"), ("--port",), ("--colour", "red")])
def test_a_bad_option_changes_nothing(tmp_path, options):
    assert run_script(tmp_path, "install", *options).returncode == 1
    assert not (tmp_path / "etc").exists()
