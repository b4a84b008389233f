"""What another sensitivity would have made of a roll."""

from bisect import bisect_right
from collections.abc import Iterable

from edge_inspector.records.rows import CandidateRow, DefectRow, patch_of
from edge_inspector.reports.documents import Document, grade_document
from edge_inspector.reports.graded_roll import GradedRoll, charge_of
from edge_inspector.roll.grading import Charge


def as_recorded(graded: GradedRoll) -> Document:
    return _outcome(graded, [charge_of(one) for one in graded.counted], len(graded.doubtful), len(graded.called_false))


def at_level(
    graded: GradedRoll, candidates: Iterable[CandidateRow], bundle_sha256: str, level: float, least_mark_level: float
) -> Document:
    """A score means something only for one bundle, so cloth that another inspected stays as it was recorded."""
    runs = sorted(graded.style_runs, key=lambda run: run.start_mm)
    starts_mm = [run.start_mm for run in runs]

    def is_affected(found: DefectRow | CandidateRow) -> bool:
        return bool(runs) and runs[max(bisect_right(starts_mm, found.start_mm) - 1, 0)].bundle_sha256 == bundle_sha256

    def stays(defect: DefectRow) -> bool:
        return defect.score > level or defect.added_by_hand or not is_affected(defect)

    new = [candidate for candidate in candidates if is_affected(candidate)]
    sure = [Charge(patch_of(candidate)) for candidate in new if candidate.score >= least_mark_level]
    counted = [charge_of(defect) for defect in graded.counted if stays(defect)] + sure
    doubtful = sum(map(stays, graded.doubtful)) + len(new) - len(sure)
    return _outcome(graded, counted, doubtful, sum(map(stays, graded.called_false)))


def _outcome(graded: GradedRoll, counted: list[Charge], doubtful: int, called_false: int) -> Document:
    grade = grade_document(graded.score(counted).grade())
    return {"defect_count": len(counted), "doubtful_count": doubtful, "false_count": called_false, "grade": grade}
