"""One connection to an MQTT broker, driven from one thread."""

import ssl
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from paho.mqtt.client import Client, error_string
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from edge_inspector.errors import InputError
from edge_inspector.settings.plant import MqttSettings

KEEPALIVE_S = 20
ANSWER_WITHIN_S = 30


class Message(NamedTuple):
    topic: str
    payload: str
    retain: bool = False


def tls_context(settings: MqttSettings) -> ssl.SSLContext | None:
    """Checks the broker's certificate and name. Raises InputError for a file that cannot be used."""
    if not settings.tls:
        return None
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        raise InputError(f"plant.mqtt.ca_file: {settings.ca_file}: {error.strerror}") from None
    if settings.ca_file:
        # Python 3.13 demands extensions that an authority made as Mosquitto's manual says does not have.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if settings.certificate_file:
        try:  # the empty password makes a locked key an error, where OpenSSL would ask at the terminal
            context.load_cert_chain(settings.certificate_file, settings.key_file, password="")
        except OSError as error:
            raise InputError(f"plant.mqtt.certificate_file or key_file cannot be used: {error.strerror}") from None
    return context


class Connection:
    """Any failure raises OSError and ends the connection.

    Each connection has a new paho client. A client that reconnects sends its own queue again, and the records
    are the only queue there should be.
    """

    def __init__(self, settings: MqttSettings, password: str | None, client_id: str, will: Message) -> None:
        protocol = MQTTProtocolVersion.MQTTv5 if settings.protocol == "5" else MQTTProtocolVersion.MQTTv311
        self._client = Client(CallbackAPIVersion.VERSION2, client_id, protocol=protocol, reconnect_on_failure=False)
        self._client.will_set(will.topic, will.payload, qos=1, retain=will.retain)
        self._client.username_pw_set(settings.username, password)
        if context := tls_context(settings):
            self._client.tls_set_context(context)
        self._client.on_connect, self._client.on_publish = self._on_connect, self._on_publish
        self._client.on_disconnect = self._on_disconnect
        self._address = settings.host, settings.port or (8883 if settings.tls else 1883)
        self._unanswered: dict[int, str] = {}  # topics by message id
        self._most_unanswered = 20
        self._refusal: str | None = None
        self.answered_s = 0.0  # when the broker last took a message

    def __enter__(self) -> "Connection":
        try:
            self._client.connect(*self._address, keepalive=KEEPALIVE_S)
            self._run_until(self._client.is_connected)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        """Drops the line without a goodbye, so the broker publishes the will on every way out."""
        if connection := self._client.socket():
            connection.close()
        # paho frees its other sockets only when it is collected.
        self._client.on_connect = self._client.on_publish = self._client.on_disconnect = None

    def send(self, messages: Iterable[Message]) -> None:
        """Returns once the broker has taken every message."""
        for message in messages:
            self._run_until(lambda: len(self._unanswered) < self._most_unanswered)
            sent = self._client.publish(message.topic, message.payload, qos=1, retain=message.retain)
            if sent.rc:
                raise ConnectionError(error_string(sent.rc))
            self._unanswered[sent.mid] = message.topic
        self._run_until(lambda: not self._unanswered)

    def run(self, timeout_s: float = 0.0) -> None:
        """Read, write and keep alive."""
        try:
            failure = self._client.loop(timeout_s)
        except Exception as error:  # paho lets out whatever its parser raises
            raise ConnectionError(f"the answer is not MQTT ({error!r}); check port and tls") from None
        if self._refusal or failure:
            raise ConnectionError(self._refusal or error_string(failure))

    def _run_until(self, is_done: Callable[[], bool]) -> None:
        deadline_s = time.monotonic() + ANSWER_WITHIN_S
        while not is_done():
            if time.monotonic() > deadline_s:
                raise TimeoutError("the broker does not answer")
            self.run(0.5)

    def _on_connect(self, _client: Client, _data: Any, _flags: Any, reason: ReasonCode, properties: Any) -> None:
        # paho ignores this limit, and a broker may drop a client that passes it.
        self._most_unanswered = getattr(properties, "ReceiveMaximum", self._most_unanswered)
        if reason.is_failure:
            self._refusal = f"the broker refused the connection: {reason}"

    def _on_disconnect(self, _client: Client, _data: Any, flags: Any, reason: ReasonCode, _properties: Any) -> None:
        if flags.is_disconnect_packet_from_server:  # paho reports this as a success
            self._refusal = f"the broker closed the connection: {reason}"

    def _on_publish(self, _client: Client, _data: Any, mid: int, reason: ReasonCode, _properties: Any) -> None:
        topic, self.answered_s = self._unanswered.pop(mid), time.monotonic()
        if reason.is_failure:  # paho counts such a message as published
            self._refusal = f"the broker refused {topic}: {reason}"
