"""How fast the cloth may run on this rig."""

from collections.abc import Sequence

from edge_inspector.settings.schema import Settings

_BUSY_SHARE = 0.7  # of the detector's time; second looks and a hot board need the rest
_MOST_BLUR_PX = 2.0


def speed_limits_mm_per_s(settings: Settings, inspect_s: Sequence[float]) -> dict[str, float]:
    """The limit that each part sets, given the detector's time for one frame of each camera."""
    cameras, stride = settings.cameras, 1 - settings.detection.overlap
    # A frame is chosen before the cloth has gone a whole stride: on average half a frame's travel before.
    limit = _BUSY_SHARE / sum(
        time_s / (one.view_length_mm * stride) for one, time_s in zip(cameras, inspect_s, strict=True)
    )
    early_share = max(  # a line scan cuts its frames 4% early
        0.04 if one.line_scan else limit / (2 * one.frames_per_s * one.view_length_mm * stride) for one in cameras
    )
    limits = {
        "the detector": limit / (1 + early_share),
        "the frame rate": min(settings.fastest_mm_per_s(one) for one in cameras),
        "motion blur": min(_MOST_BLUR_PX * one.mm_per_px * 1e6 / one.exposure_us for one in cameras),
    }
    if marker := settings.outputs.marker:
        wait_s = 2 * sum(inspect_s) + settings.frames_delay_s() + abs(marker.lead_s)
        limits["the marker's distance"] = (marker.distance_mm - settings.decided_within_mm()) / wait_s
    return limits
