"""Inspected frames, joined into as few rectangles as will hold them."""

from collections import deque
from collections.abc import Callable

from edge_inspector.roll.inspected_area import Patch
from edge_inspector.roll.patches import around, common, grown, touches

_WANDER_MM = 2.0  # how far a lane's edges may move from frame to frame and still be one rectangle
_ROUNDING_MM = 0.01


class Coverage:
    """A rectangle never claims more than was seen: it keeps the narrowest of its frames' widths."""

    def __init__(self, new_id: Callable[[], int], most_lanes: int = 64) -> None:
        self._new_id = new_id
        # Each holds an id, the first frame's area and the rectangle so far.
        self._lanes: deque[tuple[int, Patch, Patch]] = deque(maxlen=most_lanes)

    def add(self, area: Patch) -> tuple[int, Patch]:
        """The id and the new extent of the rectangle that took the area."""
        for lane in self._lanes:
            lane_id, first, whole = lane
            in_lane = max(abs(area.left_mm - first.left_mm), abs(area.right_mm - first.right_mm)) <= _WANDER_MM
            if in_lane and touches(grown(whole, _ROUNDING_MM, 0), area):
                self._lanes.remove(lane)
                whole = Patch(*around(whole, area)[:2], *common(whole, area)[2:])
                break
        else:
            lane_id, first, whole = self._new_id(), area, area
        self._lanes.appendleft((lane_id, first, whole))
        return lane_id, whole

    def beyond(self, position_mm: float) -> list[Patch]:
        """What has been inspected past a place, which goes to the next roll when the cloth is cut there."""
        ahead = [whole for _, _, whole in self._lanes if whole.end_mm > position_mm]
        return [whole._replace(start_mm=max(whole.start_mm, position_mm)) for whole in ahead]
