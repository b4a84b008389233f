"""How fast the cloth may run on this rig."""

from bisect import bisect_right
from collections.abc import Sequence

from edge_inspector.settings.limits import BUSY_SHARE
from edge_inspector.settings.schema import Settings

_MOST_BLUR_PX = 2.0
_SPEEDS_MM_PER_S = [0.01 * 1.01**step for step in range(1500)]


def speed_limits_mm_per_s(settings: Settings, inspect_s: Sequence[float]) -> dict[str, float]:
    """The limit that each part sets, given what one frame of each camera takes of the detector's time."""
    cameras = settings.cameras

    def busy_share(speed: float) -> float:
        return sum(
            each_s * settings.inspections_per_s(one, speed) for one, each_s in zip(cameras, inspect_s, strict=True)
        )

    limits = {
        "the detector": _SPEEDS_MM_PER_S[bisect_right(_SPEEDS_MM_PER_S, BUSY_SHARE, lo=1, key=busy_share) - 1],
        "the frame rate": min(settings.fastest_mm_per_s(one) for one in cameras),
        "motion blur": min(_MOST_BLUR_PX * one.mm_per_px * 1e6 / one.exposure_us for one in cameras),
    }
    if marker := settings.outputs.marker:
        wait_s = 2 * sum(inspect_s) + settings.frames_delay_s() + abs(marker.lead_s)
        limits["the marker's distance"] = (marker.distance_mm - settings.decided_within_mm()) / wait_s
    return limits
