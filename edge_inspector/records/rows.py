"""The rows of the records. Lengths are mm from a roll's head and its left selvedge, and times are Unix seconds."""

from typing import NamedTuple

from edge_inspector.roll.defects import Mark
from edge_inspector.roll.kinds import Action, reaches
from edge_inspector.roll.patches import Patch


class RollRow(NamedTuple):
    id: int
    name: str
    started_at: float
    ended_at: float | None
    length_mm: float
    width_mm: float
    origin_mm: float = 0.0
    margin_mm: float = 0.0
    clock_was_set: bool = True
    order_number: str = ""
    customer: str = ""
    rules: str | None = None  # the grading rules as JSON, once it has ended


class DefectRow(NamedTuple):
    id: int
    roll_id: int
    start_mm: float
    end_mm: float
    left_mm: float
    right_mm: float
    score: float
    shape: str
    style: str
    camera: str
    found_at: float
    kind: str = "other"
    action: Action = "mark"
    mark: Mark = "none"
    mark_mm: float | None = None
    revision: int = 0
    note: str = ""  # the figures of cloth that is out of tolerance
    called_false: bool = False
    confirmed: bool = False
    mended: bool = False  # in the cloth
    signed_off: bool = False  # its cause is mended, on the loom
    kind_by_hand: str | None = None
    points_by_hand: int | None = None
    added_by_hand: bool = False

    @property
    def patch(self) -> Patch:
        return patch_of(self)

    @property
    def known_kind(self) -> str:
        return self.kind_by_hand or self.kind

    @property
    def standing(self) -> str:
        """Only a defect that `counts` is graded."""
        if self.called_false:
            return "false"
        if self.mended:
            return "mended"
        if self.confirmed or self.points_by_hand is not None or reaches(self.action, "record"):
            return "counts"
        return "doubtful" if self.action == "doubt" else "ignored"


class SnapshotRow(NamedTuple):
    """A lossless crop, as the camera gave it, and the defect's box inside it. Its id is the defect's."""

    id: int
    x_px: int
    y_px: int
    width_px: int
    height_px: int
    png: bytes

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.x_px, self.y_px, self.width_px, self.height_px


class FeaturesRow(NamedTuple):
    id: int  # the defect's
    numbers: str  # JSON


class MemoryRow(NamedTuple):
    id: int  # of the defect that was called false
    bundle_sha256: str
    entries: bytes


class ReadingRow(NamedTuple):
    id: int
    roll_id: int
    quantity: str
    camera: str  # empty for the width
    along_mm: float
    value: float
    low: float
    high: float


class CandidateRow(NamedTuple):
    id: int
    roll_id: int
    start_mm: float
    end_mm: float
    left_mm: float
    right_mm: float
    score: float
    shape: str


class CoverageRow(NamedTuple):
    id: int
    roll_id: int
    start_mm: float
    end_mm: float
    left_mm: float
    right_mm: float


def patch_of(row: DefectRow | CandidateRow | CoverageRow) -> Patch:
    return Patch(row.start_mm, row.end_mm, row.left_mm, row.right_mm)


class UnknownLengthRow(NamedTuple):
    id: int
    roll_id: int
    start_mm: float
    end_mm: float


class Inspected(NamedTuple):
    """How cloth was inspected."""

    style: str
    bundle_sha256: str
    detector: str
    candidate_floor: float
    record_level: float
    mark_level: float
    trial: bool


class StyleRow(NamedTuple):
    id: int
    roll_id: int
    start_mm: float
    end_mm: float
    style: str
    bundle_sha256: str
    detector: str
    candidate_floor: float
    record_level: float
    mark_level: float
    trial: bool


class FaultRow(NamedTuple):
    id: int
    roll_id: int
    kind: str
    message: str
    start_mm: float
    end_mm: float
    started_at: float
    ended_at: float | None = None


class StopRow(NamedTuple):
    id: int
    roll_id: int
    position_mm: float
    style: str
    cause: str
    kind: str  # of the defect or the fault
    message: str
    defect_id: int | None
    trial: bool
    started_at: float
    ended_at: float | None = None


class WovenRow(NamedTuple):
    id: int
    roll_id: int
    style: str
    at: float
    length_mm: float


class EditRow(NamedTuple):
    id: int
    roll_id: int
    defect_id: int | None
    field: str
    before: str  # JSON
    after: str
    at: float


class StateRow(NamedTuple):
    id: str
    value: str  # JSON


class EventRow(NamedTuple):
    id: int
    kind: str
    roll_id: int
    defect_id: int | None
    stop_id: int | None
    at: float


Row = (
    RollRow
    | DefectRow
    | SnapshotRow
    | FeaturesRow
    | MemoryRow
    | ReadingRow
    | CandidateRow
    | CoverageRow
    | UnknownLengthRow
    | StyleRow
    | FaultRow
    | StopRow
    | WovenRow
    | EditRow
    | StateRow
    | EventRow
)

# In the order of writing: rolls come last, so that a roll's end is announced after its defects.
TABLES: dict[type, str] = {
    DefectRow: "defects",
    SnapshotRow: "snapshots",
    FeaturesRow: "features",
    MemoryRow: "memories",
    ReadingRow: "readings",
    CandidateRow: "candidates",
    CoverageRow: "coverage",
    UnknownLengthRow: "unknown_lengths",
    StyleRow: "styles",
    FaultRow: "faults",
    StopRow: "stops",
    WovenRow: "woven",
    EditRow: "edits",
    StateRow: "state",
    RollRow: "rolls",
    EventRow: "events",
}

# People own these columns. Writing a row again leaves them as they are: only an edit changes them.
BY_HAND = frozenset(
    {"called_false", "confirmed", "mended", "signed_off", "kind_by_hand", "points_by_hand"}
    | {"name", "order_number", "customer"}
)
