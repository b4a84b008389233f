"""What `edge-inspector run` prints at its end. On the simulated loom, that includes where the ink landed."""

from edge_inspector.line.api import LineStatus
from edge_inspector.simulation.rig import Rig
from edge_inspector.simulation.scoring import score_marks


def summarise(status: LineStatus, rig: Rig | None) -> list[str]:
    counters = status.counters
    lines = [
        f"{status.roll_name}: {status.position_mm / 1000:.2f} m. "
        f"This run: {counters.frames_inspected} frames inspected, {counters.defects} defects, "
        f"{counters.alarms} alarms, {counters.marks} marks, {counters.faults} faults."
    ]
    if rig and (marker := rig.truth.outputs.marker) and not rig.truth.trial:
        passed_mm = rig.loom.position_mm - marker.distance_mm
        due = [defect for defect in rig.cloth.defects if defect.start_mm < passed_mm + 30]
        score = score_marks(due, rig.marks_mm)
        for defect in due:
            name = f"{defect.kind.replace('_', ' ')} at {defect.along_mm / 1000:.3f} m"
            if defect in score.errors_mm:
                lines.append(f"  {name}: marked, {score.errors_mm[defect]:.1f} mm off")
            elif defect.end_mm < passed_mm - 100:
                lines.append(f"  {name}: NOT marked")
        lines.append(f"  marks away from any planted defect: {len(score.stray_mm)}")
    if status.style and counters.doubtful:
        level = status.style.mark_level
        lines.append(f"Doubtful, and neither marked nor graded, as they score under {level:.2f}: {counters.doubtful}")
    return lines
