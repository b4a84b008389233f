"""The events that the broker has yet to take. They stay in the records; only the place reached is kept here."""

import hashlib
import json
import logging
from pathlib import Path

from edge_inspector.files import write_atomically
from edge_inspector.records.reports.documents import Document, defect_document, summary_document, timestamp
from edge_inspector.records.reports.graded_roll import GradedRoll, points_of, rules_from, scored_cloth
from edge_inspector.records.reports.reader import Event, Reader, reading
from edge_inspector.settings.grading import GradingSettings

log = logging.getLogger(__name__)
BATCH = 20


class Outbox:
    def __init__(self, folder: Path, loom: str, grading: GradingSettings) -> None:
        self._folder, self._grading = folder, grading
        self._path = folder / "mqtt-sent.json"
        with reading(folder) as reader:
            self._database_id, last_id = reader.database_id(), reader.last_event_id()
        # With the loom's name in it, boxes cloned from one SD card still differ.
        self.source_id = hashlib.sha256(f"{self._database_id} {loom}".encode()).hexdigest()[:16]
        self.sent_id = self._saved_id = self._load(last_id)

    def waiting(self) -> int:
        with reading(self._folder) as reader:
            return reader.last_event_id() - self.sent_id

    def next_batch(self) -> tuple[list[tuple[str, Document]], int]:
        """Subtopics with their payloads, and what `sent_id` becomes once the broker has them."""
        with reading(self._folder) as reader:
            events = reader.events_after(self.sent_id, BATCH)
            messages = [message for event in events for message in self._messages(reader, event)]
        return messages, events[-1].id if events else self.sent_id

    def save(self, sent_id: int) -> None:
        """Set where the next start begins. If that cannot be saved, it only repeats more."""
        if sent_id == self._saved_id:
            return
        self._saved_id = sent_id
        try:
            with write_atomically(self._path) as file:
                file.write(json.dumps({self._database_id: sent_id}).encode())
        except OSError as error:
            log.warning("Cannot note which events were sent: %s", error)

    def _load(self, last_id: int) -> int:
        try:
            sent_id = int(json.loads(self._path.read_bytes())[self._database_id])
        except (OSError, ValueError, KeyError, TypeError):  # new, damaged, or of other records: send everything
            return 0
        return sent_id if 0 <= sent_id <= last_id else 0

    def _messages(self, reader: Reader, event: Event) -> list[tuple[str, Document]]:
        head = {"event_id": f"{self.source_id}-{event.id}", "event": event.kind, "at": timestamp(event.at)}
        roll = reader.roll(event.roll_id)
        messages = []
        if event.defect_id is not None:
            defect = reader.defect(event.defect_id)
            points = points_of(defect, scored_cloth(roll, self._grading), rules_from(self._grading).unit)
            document = defect_document(defect, points)
            messages.append(("defect", head | {"roll": {"id": roll.id, "name": roll.name}, "defect": document}))
            if event.kind != "defect_changed" or not reader.ended_before(event):
                return messages
            head = head | {"event_id": f"{head['event_id']}-roll", "event": "roll_changed"}
        return [*messages, ("roll", head | {"roll": summary_document(GradedRoll(reader, roll.id, self._grading))})]
