"""What teaching found, in a technician's words."""

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.evidence import sources_of
from edge_inspector.detection.manifest import FaintestFault
from edge_inspector.detection.scoring import false_alarms_per_megapixel

_KINDS = {"spot": "a spot", "warpwise": "a line along the warp", "weftwise": "a line along the weft"}


def _fault_line(fault: FaintestFault, mm_per_px: float | None) -> str:
    size = f"{fault.size_px * mm_per_px:.3g} mm" if mm_per_px else f"{fault.size_px} px"
    seen = f"{fault.contrast:.0%} darker than the cloth" if fault.contrast else "not found, however dark"
    return f"  {_KINDS[fault.shape]}, {size} wide: {seen}"


def summary(bundle: Bundle) -> list[str]:
    teaching, calibrations = bundle.manifest.teaching, bundle.manifest.calibrations
    rate = false_alarms_per_megapixel(1, [calibrations[name] for name in sources_of(bundle.detectors[0], bundle)])
    rate, area = (rate * 100 / bundle.mm_per_px**2, "100 m2") if bundle.mm_per_px else (rate * 100, "100 megapixels")
    return [
        f"Style {bundle.style}, in {'colour' if bundle.channels == 3 else 'grey'}: "
        f"learned from {teaching.frames_learned} frames, thresholds from {teaching.frames_kept_out} more.",
        *(f"Left out {name}: {why}." for name, why in teaching.left_out.items()),
        *(["If one of those is good cloth, teach again with --vouch and its path."] if teaching.left_out else []),
        "The faintest drawn faults that it finds 9 times in 10:",
        *(_fault_line(fault, bundle.mm_per_px) for fault in teaching.faintest),
        f"Good cloth like this should be recorded as faulty about {rate:,.{0 if rate > 10 else 1}f} times in {area}. "
        "The line marks at a higher score.",
        *(f"Warning: {warning}" for warning in teaching.warnings),
    ]
