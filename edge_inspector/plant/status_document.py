"""The line's status as a JSON-ready object, for MQTT and the API."""

from dataclasses import asdict

from edge_inspector.line.api import LineStatus
from edge_inspector.reports.documents import Document


def status_document(status: LineStatus) -> Document:
    style = status.style
    return {
        "loom": status.name,
        "state": status.state,
        "trial": status.trial,
        "alarm": status.alarm,
        "stop": status.stop,
        "alarms": [asdict(alarm) for alarm in status.alarms],
        "held_by": list(status.held_by),
        "faults": [asdict(fault) for fault in status.faults],
        "speed_m_per_min": round(status.speed_m_per_min, 3),
        "position_mm": round(status.position_mm, 1),
        "roll": {"id": status.roll_id, "name": status.roll_name},
        "style": style
        and {
            "id": style.bundle_sha256,
            "name": style.name,
            "detector": style.detector,
            "candidate_floor": style.candidate_floor,
            "record_level": style.record_level,
            "mark_level": style.mark_level,
        },
    }
