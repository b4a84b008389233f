"""Keeps the console's files from crowding out the roll records."""

import math
import shutil
from pathlib import Path

from edge_inspector.console.refusal import Refusal

MB = 1 << 20
KEPT_FREE_BYTES = 200 * MB


def require_room(folder: Path, wanted_bytes: int, budget_bytes: int, no_room: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    used_bytes = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    room_bytes = max(min(budget_bytes - used_bytes, shutil.disk_usage(folder).free - KEPT_FREE_BYTES), 0)
    if wanted_bytes > room_bytes:
        raise Refusal(no_room, wanted=math.ceil(wanted_bytes / MB), room=room_bytes // MB)
