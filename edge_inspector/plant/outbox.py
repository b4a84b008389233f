"""The events that the broker has yet to take. They stay in the records; only the place reached is kept here."""

import hashlib
import json
import logging
from pathlib import Path

from edge_inspector.files import write_atomically
from edge_inspector.records.reader import Reader, reading
from edge_inspector.records.rows import EventRow
from edge_inspector.reports.documents import Document, defect_document, stop_document, summary_document, timestamp
from edge_inspector.reports.graded_roll import GradedRoll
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
            return reader.query("SELECT count(*) FROM events WHERE id > ?", self.sent_id)[0][0]

    def next_batch(self) -> tuple[list[tuple[str, Document]], int]:
        """Subtopics with their payloads, and what `sent_id` becomes once the broker has them."""
        with reading(self._folder) as reader:
            events = reader.events_after(self.sent_id, BATCH)
            rolls = {key: GradedRoll(reader, key, self._grading) for key in {event.roll_id for event in events}}
            messages = [
                one for event in events for one in _messages(reader, event, rolls[event.roll_id], self.source_id)
            ]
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


def _messages(reader: Reader, event: EventRow, graded: GradedRoll, source_id: str) -> list[tuple[str, Document]]:
    head: Document = {"event_id": f"{source_id}-{event.id}", "event": event.kind, "at": timestamp(event.at)}
    on_roll = head | {"roll": {"id": graded.roll.id, "name": graded.roll.name}}
    if event.stop_id is not None:
        return [("stop", on_roll | {"stop": stop_document(reader.stop(event.stop_id))})]
    if event.defect_id is None:
        return [("roll", head | {"roll": summary_document(graded)})]
    messages = [("defect", on_roll | {"defect": defect_document(reader.defect(event.defect_id), graded)})]
    if reader.ended_before(event):
        change = {"event_id": f"{head['event_id']}-roll", "event": "roll_changed", "roll": summary_document(graded)}
        messages.append(("roll", head | change))
    return messages
