"""What teaching found, in a technician's words."""

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.evidence import sources_of
from edge_inspector.detection.manifest import FaintestDefect, Finding
from edge_inspector.detection.scoring import false_alarms_per_megapixel

_SHAPES = {"spot": "a spot", "warpwise": "a line along the warp", "weftwise": "a line along the weft"}
_FINDINGS = {
    "cover": "Something covers the cloth at {}: a hair, an overlay or a machine part. "
    "While it is there, that place is not inspected.",
    "running_defect": "The running defect at {} was not learned.",
    "woven_line": "The thin line at {} was learned as pattern, so a line like it will pass anywhere.",
}


def _faintest_line(defect: FaintestDefect, mm_per_px: float | None) -> str:
    size = f"{defect.size_px * mm_per_px:.3g} mm" if mm_per_px else f"{defect.size_px} px"
    seen = f"{defect.contrast:.0%} darker than the cloth" if defect.contrast else "not found, however dark"
    return f"  {_SHAPES[defect.shape]}, {size} wide: {seen}"


def _finding_lines(findings: tuple[Finding, ...]) -> list[str]:
    specks = sum(finding.kind == "dust" for finding in findings)
    return [
        _FINDINGS[finding.kind].format("x = {}, y = {} ({} x {} px)".format(*finding.box))
        for finding in findings
        if finding.kind != "dust"
    ] + [f"Specks of dust that stay put in the view, and are allowed for: {specks}."] * (specks > 0)


def summary(bundle: Bundle) -> list[str]:
    teaching, calibrations, unfit = bundle.manifest.teaching, bundle.manifest.calibrations, bundle.manifest.unfit
    rate = false_alarms_per_megapixel(1, [calibrations[name] for name in sources_of(bundle.detectors[0], bundle)])
    rate, area = (rate * 100 / bundle.mm_per_px**2, "100 m2") if bundle.mm_per_px else (rate * 100, "100 megapixels")
    return [
        f"Style {bundle.style}, in {'colour' if bundle.channels == 3 else 'grey'}: "
        f"learned from {teaching.frames_learned} frames.",
        *(f"Left out {name}: {why}." for name, why in teaching.left_out.items()),
        *(["If one of those is good cloth, teach again with --vouch and its path."] if teaching.left_out else []),
        *_finding_lines(teaching.same_place),
        "Ordinary defects found, when drawn: " + ", ".join(f"{t.kind} {t.found} of {t.tried}" for t in teaching.trial),
        "The faintest drawn defects that it finds 9 times in 10:",
        *(_faintest_line(defect, bundle.mm_per_px) for defect in teaching.faintest),
        f"Good cloth like this should be recorded as defective about {rate:,.{0 if rate > 10 else 1}f} times in "
        f"{area}. The line marks at a higher score.",
        *(f"Warning: {warning}" for warning in teaching.warnings),
        *([f"UNFIT: {unfit.message}. No roll of this style will be reported as a pass."] if unfit else []),
    ]
