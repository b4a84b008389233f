"""The `shifts` section: how History divides the day, by the box's local time."""

import re
from datetime import time
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from edge_inspector.settings.section import Section

_TIME = re.compile(r"(\d\d??)(?:[:.h]?(\d\d)(?::00)?|h)? ?(?:([ap])\.?m\.?)?", re.IGNORECASE)


def _time_of_day(typed: Any) -> Any:
    """6, 06:00, 6.30, 0630, 6h30, 2 pm or 24:00."""
    if isinstance(typed, time):
        return typed
    if found := _TIME.fullmatch(str(typed).strip()):
        hour, minute, half = int(found[1]), int(found[2] or 0), (found[3] or "").lower()
        if minute < 60 and (1 <= hour <= 12 if half else (hour, minute) <= (24, 0)):
            return time(hour % 12 + 12 * (half == "p") if half else hour % 24, minute)
    raise ValueError("expected a time of day, such as 06:00")


TimeOfDay = Annotated[time, BeforeValidator(_time_of_day)]


class ShiftSettings(Section):
    starts: dict[str, TimeOfDay] = Field(  # by name; each lasts until the next
        default={"morning": time(6), "afternoon": time(14), "night": time(22)}, min_length=1, max_length=24
    )
    day_starts: TimeOfDay = time(0)

    @field_validator("starts")
    @classmethod
    def _refuse_one_start_twice(cls, starts: dict[str, time]) -> dict[str, time]:
        if len(set(starts.values())) < len(starts):
            raise ValueError("two shifts start at the same time")
        return starts
