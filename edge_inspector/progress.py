"""Progress on standard error."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

_Item = TypeVar("_Item")
_LAYOUT = "{desc:<24}{percentage:3.0f}%|{bar:24}| {elapsed}<{remaining}"


def progress(items: Iterable[_Item], label: str, total: int | None = None, delay_s: float = 0) -> Iterator[_Item]:
    """A bar that appears after `delay_s`, and is redrawn rarely when it goes to a log file."""
    interval_s = 0.2 if sys.stderr.isatty() else 15
    return iter(tqdm(items, label, total, mininterval=interval_s, maxinterval=60, delay=delay_s, bar_format=_LAYOUT))
