"""Local time: the day and shift that a moment falls in, and days as people type them."""

import calendar
import re
from datetime import date, datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from edge_inspector.errors import InputError
from edge_inspector.names import folded
from edge_inspector.settings.shifts import ShiftSettings

FIRST_DAY, LAST_DAY = date(1970, 1, 1), date(2999, 12, 31)
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_EXAMPLES = "write it as 2027-03-25, 25 March, March, monday, yesterday, last week or 30d"


class Period(NamedTuple):
    """The part of a shift that lies in one day."""

    day: date
    shift: str
    starts_at: float
    ends_at: float


class Timetable:
    """It follows the clock on the wall, so a night is an hour longer or shorter when the clocks change."""

    def __init__(self, shifts: ShiftSettings) -> None:
        self._shifts = shifts
        self._last = Period(FIRST_DAY, "", 0.0, 0.0)
        self._periods: dict[date, list[Period]] = {}

    def start_of(self, day: date) -> float:
        return datetime.combine(day, self._shifts.day_starts).timestamp()

    def period_at(self, unix_s: float) -> Period:
        """Quickest for moments that come in order."""
        if not self._last.starts_at <= unix_s < self._last.ends_at:
            self._last = next(one for one in self._periods_around(date.fromtimestamp(unix_s)) if unix_s < one.ends_at)
        return self._last

    def _periods_around(self, middle: date) -> list[Period]:
        """In order, and they cover all of that date."""
        if middle not in self._periods:
            near, starts = [middle + timedelta(offset) for offset in (-1, 0, 1)], self._shifts.starts.items()
            days = {self.start_of(day): day for day in near}
            shifts = dict(sorted((datetime.combine(day, at).timestamp(), name) for day in near for name, at in starts))
            day, shift, periods = near[0], "", []
            for starts_at, ends_at in pairwise(sorted({*days, *shifts})):
                day, shift = days.get(starts_at, day), shifts.get(starts_at, shift)
                periods.append(Period(day, shift, starts_at, ends_at))
            self._periods[middle] = periods
        return self._periods[middle]


def days_meant(typed: str, today: date) -> tuple[date, date]:
    """The first and last day of what was typed. Without a year, it is the latest that has begun."""
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b|\bof\b", "", folded(typed))
    try:
        span = _relative(text, today) or _written(re.findall(r"\d+|[^\d\s,./-]+", text), typed, today)
    except (ValueError, OverflowError):
        raise InputError(f"{typed!r}: there is no such day") from None
    if span is None:
        raise InputError(f"{typed!r} is not a day: {_EXAMPLES}")
    if span[0] < FIRST_DAY or span[1] > LAST_DAY:
        raise InputError(f"{typed!r}: the year must lie between {FIRST_DAY.year} and {LAST_DAY.year}")
    return span


def _relative(text: str, today: date) -> tuple[date, date] | None:
    if text in ("today", "yesterday"):
        return (today - timedelta(text == "yesterday"),) * 2
    if weekday := _number_of(text.removeprefix("last "), _WEEKDAYS):
        back = (today.isoweekday() - weekday) % 7 or 7 * text.startswith("last ")
        return (today - timedelta(back),) * 2
    if found := re.fullmatch(r"(this|last)[ -](week|month|year)", text):
        is_last = found[1] == "last"
        if found[2] == "week":
            monday = today - timedelta(today.weekday() + 7 * is_last)
            return monday, monday + timedelta(6)
        if found[2] == "month":
            return _month(*_months_back(today, is_last).timetuple()[:2])
        return _year(today.year - is_last)
    if found := re.fullmatch(r"(?:last )?(\d+|a) ?(d|w|y|days?|weeks?|months?|years?)(?: ago)?", text):
        count, unit = 1 if found[1] == "a" else int(found[1]), found[2][0]
        if unit in "dw":
            return (today - timedelta(count * (7 if unit == "w" else 1)),) * 2
        return (_months_back(today, count * (12 if unit == "y" else 1)),) * 2
    return None


def _written(parts: list[str], typed: str, today: date) -> tuple[date, date] | None:
    if len(parts) == 1 and len(parts[0]) == 8 and parts[0].isdecimal():
        parts = [parts[0][:4], parts[0][4:6], parts[0][6:]]
    years = [int(part) for part in parts if part.isdecimal() and len(part) == 4]
    small = [int(part) for part in parts if part.isdecimal() and len(part) <= 2]
    named = [month for part in parts if (month := _number_of(part, _MONTHS))]
    if not parts or len(years) + len(small) + len(named) < len(parts) or max(len(years), len(named)) > 1:
        return None
    numbers = named + small  # the month, then the day
    if len(numbers) == 3 and not years:
        raise InputError(f"{typed!r} is ambiguous: write the year in full, as in 2027-03-25")
    if not numbers:
        return _year(years[0])
    if len(numbers) > 2 or (len(small) == 1 and not named and not years):
        return None
    if len(small) == 2 and not (years and len(parts[0]) == 4):  # nothing says which is the month
        numbers = sorted(small)
        if numbers[0] != numbers[1] and 0 < numbers[0] < numbers[1] <= 12:
            year = years[0] if years else today.year
            first, second = (f"{year}-{month:02}-{day:02}" for month, day in (small[::-1], small))
            raise InputError(f"{typed!r} is ambiguous: write {first} or {second}")
    year = years[0] if years else today.year - (numbers > [today.month, today.day])
    return _month(year, numbers[0]) if len(numbers) == 1 else (date(year, *numbers),) * 2


def _number_of(word: str, names: str) -> int | None:
    """From 1. Three letters are enough."""
    return next((number for number, name in enumerate(names.split(), 1) if word[2:] and name.startswith(word)), None)


def _month(year: int, month: int) -> tuple[date, date]:
    return date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1])


def _year(year: int) -> tuple[date, date]:
    return date(year, 1, 1), date(year, 12, 31)


def _months_back(today: date, months: int) -> date:
    year, month = divmod(today.year * 12 + today.month - 1 - months, 12)
    last = _month(year, month + 1)[1]
    return last.replace(day=min(today.day, last.day))
