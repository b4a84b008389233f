"""Publishes the line's status and events to MQTT, for as long as the line runs."""

import json
import logging
import random
import re
import threading
import time
from collections import deque
from collections.abc import Callable

from edge_inspector.errors import InputError
from edge_inspector.line.api import LineStatus
from edge_inspector.plant.broker import Connection, Message
from edge_inspector.plant.outbox import Outbox
from edge_inspector.plant.status_document import status_document
from edge_inspector.reports.documents import Document, timestamp
from edge_inspector.settings.plant import MqttSettings

log = logging.getLogger(__name__)
POLL_S = 0.5
LONGEST_RETRY_S = 10.0
REPEAT_S = 30.0  # a broker can take a message and die before it passes it on, so the last ones are sent again


class Feed:
    """`read_status` gives None while the line does not answer."""

    def __init__(
        self,
        settings: MqttSettings,
        password: str | None,
        loom: str,
        outbox: Outbox,
        read_status: Callable[[], LineStatus | None],
    ) -> None:
        self._settings, self._password, self._loom = settings, password, loom
        self.outbox, self._read_status = outbox, read_status
        self._topic = f"{settings.topic_prefix}/{topic_level(loom)}"
        self.is_connected = False
        self._announced: Document | None = None
        self._announced_s = 0.0
        self._settled_id = outbox.sent_id  # events up to here will not be sent again
        self._unsettled: deque[tuple[float, int]] = deque()  # when each later batch was taken, and its last id

    def run(self, stopping: threading.Event) -> None:
        will = self._message("status", {"state": "offline"}, retain=True)
        client_id = f"fabric{self.outbox.source_id}"  # within the 23 characters that every broker accepts
        retry_s, last_complaint = POLL_S, None
        while not stopping.is_set():
            try:
                with Connection(self._settings, self._password, client_id, will) as broker:
                    while not stopping.is_set():
                        had_events = self._publish(broker)
                        if not self.is_connected:
                            log.info("MQTT: publishing under %s", self._topic)
                        self.is_connected, retry_s, last_complaint = True, POLL_S, None
                        stopping.wait(0 if had_events else POLL_S)
                    self._publish(broker)
                    self.outbox.save(self.outbox.sent_id)
            except (OSError, InputError, UnicodeError) as error:  # the last is how a malformed host name fails
                if str(error) != last_complaint:
                    log.warning("MQTT: %s: %s. Events wait in the records.", self._settings.host, error)
                last_complaint = str(error)
            self.is_connected, self._announced = False, None
            self.outbox.sent_id = self._settled_id
            self._unsettled.clear()
            stopping.wait(retry_s * random.uniform(0.5, 1))  # so that a shed of looms does not knock all at once
            retry_s = min(2 * retry_s, LONGEST_RETRY_S)

    def _publish(self, broker: Connection) -> bool:
        """Send what is due. Returns whether there were events, in which case more may be waiting."""
        broker.run()
        self._announce(broker)
        messages, last_id = self.outbox.next_batch()
        if messages:
            broker.send(self._message(*message) for message in messages)
            self.outbox.sent_id = last_id
            self._unsettled.append((time.monotonic(), last_id))
        # Only an answer shows that the broker outlived a batch, so batches settle as of its last answer.
        while self._unsettled and broker.answered_s - self._unsettled[0][0] > REPEAT_S:
            self._settled_id = self._unsettled.popleft()[1]
        self.outbox.save(self._settled_id)
        return bool(messages)

    def _announce(self, broker: Connection) -> None:
        """Send the status at once when it changes, and at intervals when only the speed and position do."""
        status = self._read_status()
        document = status_document(status) if status else {"state": "unresponsive"}
        gist = document | {"speed_m_per_min": None, "position_mm": None}
        if gist != self._announced or time.monotonic() - self._announced_s >= self._settings.status_every_s:
            broker.send([self._message("status", document | {"at": timestamp(time.time())}, retain=True)])
            self._announced, self._announced_s = gist, time.monotonic()

    def _message(self, subtopic: str, document: Document, retain: bool = False) -> Message:
        payload = json.dumps({"loom": self._loom} | document, ensure_ascii=False)
        return Message(f"{self._topic}/{subtopic}", payload, retain)


def topic_level(name: str) -> str:
    """The name as one level of a topic. What MQTT reserves is percent-encoded, so two names never share a topic."""
    return re.sub(r"[%/+#\x00-\x1f\x7f-\x9f]", lambda match: f"%{ord(match[0]):02X}", name)
