"""A mill's own certificate authority, made as Mosquitto's manual says, under Python 3.13's strict defaults."""

import ssl
import subprocess

from edge_inspector.plant.broker import Connection, Message
from edge_inspector.settings.plant import MqttSettings

NEW_KEY = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
RECIPE = (
    f"req -new -x509 {NEW_KEY} -subj /CN=mill -extensions v3_ca -keyout ca.key -out ca.crt",
    f"req -new {NEW_KEY} -subj /CN=localhost -keyout server.key -out server.csr",
    "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out server.crt",
)


def test_an_authority_with_no_key_usage_is_trusted(broker, monkeypatch):
    def as_on_3_13(create=ssl.create_default_context, **options):
        context = create(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_on_3_13)
    for command in RECIPE:
        subprocess.run(["openssl", *command.split()], cwd=broker.folder, check=True, capture_output=True)
    broker.start("allow_anonymous true", f"certfile {broker.folder}/server.crt", f"keyfile {broker.folder}/server.key")
    settings = MqttSettings(host="localhost", port=broker.port, ca_file=broker.folder / "ca.crt")
    with Connection(settings, None, "loom", Message("will", "{}")) as connection:
        connection.send([Message("topic", "{}")])
        assert connection.answered_s
