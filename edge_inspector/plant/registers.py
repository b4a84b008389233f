"""What a PLC reads and writes. docs/plant.md has the map; numbers here are for good, so only add at the ends."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from edge_inspector.errors import InputError
from edge_inspector.line.api import LineStatus
from edge_inspector.line.client import LineClient
from edge_inspector.records.reader import reading
from edge_inspector.records.rows import DefectRow
from edge_inspector.reports.graded_roll import GradedRoll
from edge_inspector.roll.grading import Grade
from edge_inspector.settings.modbus import Command
from edge_inspector.settings.schema import Settings

STATES = ("starting", "running", "standing", "trial", "alarm", "fault")
VERDICTS = ("pass", "fail", "incomplete", "not inspected")
KINDS = ("other", "hole", "stain", "end", "pick", "knot", "seam", "picks", "ends", "skew", "bow", "width", "shade")
FAULTS = (
    *("camera", "travel", "light", "focus", "no_cloth", "wrong_style", "no_style", "behind", "dirt", "marker"),
    *("storage", "unfit_style"),
)
COMMANDS: dict[int, Command] = {100: "acknowledge", 101: "end_roll", 102: "choose_style"}
UNKNOWN = 0xFFFF
_OTHER_FAULT_BIT = 15


class Recorded(NamedTuple):
    roll_id: int
    grade: Grade
    defects: int
    last_defect: DefectRow | None
    verdict_before: str | None  # of the roll before


class Registers:
    def __init__(self, settings: Settings, line: LineClient, find_style: Callable[[str], Path | None]) -> None:
        assert settings.modbus is not None
        self._settings, self._styles = settings, settings.modbus.styles
        self._line, self._find_style = line, find_style
        self._recorded: Recorded | None = None
        self._heartbeat = 0

    def refresh(self) -> None:
        """Grades the roll, which takes too long to do for each request."""
        try:
            if status := self._line.status_if_answering():
                self._recorded = self._read_records(status.roll_id)
        except Exception:
            self._recorded = None
            raise

    def read(self) -> list[int]:
        status = self._line.status_if_answering()
        if status is None:
            return [self._heartbeat, 0, 0, 0, 1 << _OTHER_FAULT_BIT, *[0] * 7, *_grade_registers(None)]
        self._heartbeat = int(status.updated_s * 10) % 2**16  # the loop's own time, which stands still if it hangs
        recorded = self._recorded if self._recorded and self._recorded.roll_id == status.roll_id else None
        bits = {FAULTS.index(one.kind) if one.kind in FAULTS else _OTHER_FAULT_BIT for one in status.faults}
        return [
            self._heartbeat,
            _code(status.state, STATES),
            int(bool(status.alarms)),
            int(status.stop is not None and not status.trial),  # a trial must not stop the loom through its PLC
            sum(1 << bit for bit in bits),
            int(status.trial),
            *_long(status.position_mm),
            max(min(round(status.speed_m_per_min * 100), 2**15 - 1), -(2**15)) % 2**16,
            _short_id(status.roll_id),
            _short_id(status.alarms[-1].id) if status.alarms else 0,
            _code(status.style and status.style.name, self._styles),
            *_grade_registers(recorded),
        ]

    def command(self, command: Command, number: int) -> None:
        """Each names what it acts on, so a PLC that writes the same value every cycle acts only once."""
        if not number:
            return
        status, commands = self._line.fresh_status(), self._line.commands
        if command == "acknowledge":
            for alarm in status.alarms:
                if _short_id(alarm.id) == number:
                    commands.acknowledge(alarm.id)
        elif command == "end_roll":
            if _short_id(status.roll_id) == number:
                commands.new_roll(None, status.roll_id)
        else:
            self._choose_style(number, status)

    def _choose_style(self, number: int, status: LineStatus) -> None:
        if number > len(self._styles):
            raise InputError(f"modbus.styles has no number {number}")
        name = self._styles[number - 1]
        if status.style is None or status.style.name != name:
            if (path := self._find_style(name)) is None:
                raise InputError(f"no style called {name} has been added at the console")
            self._line.commands.switch_style(path)

    def _read_records(self, roll_id: int) -> Recorded:
        with reading(self._settings.records.folder) as reader:
            graded = GradedRoll(reader, roll_id, self._settings.grading)
            before = [GradedRoll(reader, one.id, self._settings.grading) for one in reader.rolls("", roll_id, 1)]
        last = max(graded.counted, key=lambda defect: defect.id, default=None)
        return Recorded(roll_id, graded.grade, len(graded.counted), last, before[0].grade.verdict if before else None)


def _grade_registers(recorded: Recorded | None) -> list[int]:
    if recorded is None:
        return [0, 0, *[UNKNOWN] * 4, *[0] * 7]
    grade, defect = recorded.grade, recorded.last_defect
    registers = [
        _code(grade.verdict, VERDICTS),
        _code(recorded.verdict_before, VERDICTS),
        _word(grade.points),
        UNKNOWN if grade.points_per_100 is None else _word(10 * grade.points_per_100),
        UNKNOWN if grade.coverage_percent is None else _word(10 * grade.coverage_percent),
        _word(recorded.defects),
    ]
    if defect is None:
        return registers + [0] * 7
    place = defect.end_mm - defect.start_mm, defect.left_mm, defect.right_mm - defect.left_mm
    kind = _code(defect.known_kind, KINDS) or _code("other", KINDS)
    return [*registers, _short_id(defect.id), kind, *_long(defect.start_mm), *map(_word, place)]


def _code(name: object, names: tuple[str, ...]) -> int:
    return names.index(name) + 1 if name in names else 0


def _short_id(number: int) -> int:
    """Never 0, which means none."""
    return (number - 1) % 0xFFFF + 1


def _word(value: float) -> int:
    return min(max(round(value), 0), UNKNOWN - 1)


def _long(value: float) -> tuple[int, int]:
    return divmod(min(max(round(value), 0), 2**31 - 1), 2**16)
