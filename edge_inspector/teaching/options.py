"""What a user may choose about teaching, and how teaching tells how far it is."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from edge_inspector.detection.manifest import Axis, Preset

# Each stage, with the share of the whole that is done when it begins and when it ends.
STAGES = {
    "reading": (0.0, 0.2),
    "same_place": (0.2, 0.35),
    "remembering": (0.35, 0.6),
    "thresholds": (0.6, 0.9),
    "trial": (0.9, 1.0),
}
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Options:
    style: str | None = None  # by default the recording's, or else `fallback_style`
    fallback_style: str = "style"
    lone_line: Literal["pattern", "defect"] | None = None  # the answer to a LoneLineError
    seed: int = 0
    mm_per_px: float | None = None
    warp_axis: Axis | None = None
    grey: bool = False
    vouched: tuple[Path, ...] = ()
    threads: int | None = None
    # For `model-tools train`:
    preset: Preset = "default"
    effort: float = 1.0  # scales the training steps
    float_networks: bool = False


@dataclass
class Progress:
    """Calls `report` with the stage and the share of the whole that is done, which never falls."""

    report: Callable[[str, float], None] | None = None
    done: float = 0.0

    def through(self, stage: str, items: Iterable[_Item], count: int) -> Iterator[_Item]:
        start, end = STAGES[stage]
        for index, item in enumerate(items, 1):
            self.done = max(self.done, start + (end - start) * index / count)
            if self.report:
                self.report(stage, self.done)
            yield item
