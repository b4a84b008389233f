"""Keeps the console's files from crowding out the roll records."""

import shutil
from pathlib import Path

from edge_inspector.errors import InputError

MB = 1 << 20
KEPT_FREE_BYTES = 200 * MB


def require_room(folder: Path, wanted_bytes: int, budget_bytes: int, remedy: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    used_bytes = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    room_bytes = max(min(budget_bytes - used_bytes, shutil.disk_usage(folder).free - KEPT_FREE_BYTES), 0)
    if wanted_bytes > room_bytes:
        raise InputError(
            f"That needs up to {wanted_bytes / MB:.0f} MB, and there is room for {room_bytes // MB}. {remedy}"
        )
