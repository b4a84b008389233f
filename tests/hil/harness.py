"""The real loop and drivers on the simulated loom, for tests and benchmarks."""

import json
import threading
from contextlib import ExitStack, closing, contextmanager

import yaml

from edge_inspector.hardware.clock import Clock
from edge_inspector.hardware.devices import open_devices
from edge_inspector.line.line import Line
from edge_inspector.records.database import open_for_reading
from edge_inspector.records.reader import reading
from edge_inspector.reports.graded_roll import GradedRoll
from edge_inspector.settings.schema import Settings
from edge_inspector.settings.wiring import wired
from edge_inspector.simulation.clock import VirtualClock
from edge_inspector.simulation.cloth import Cloth
from edge_inspector.simulation.rig import Rig
from edge_inspector.simulation.scoring import score_marks
from edge_inspector.simulation.setup import weave_cloth

CAMERA = {
    "driver": "picamera2",
    "width_px": 320,
    "height_px": 384,
    "frames_per_s": 15,
    "exposure_us": 250,
    "mm_per_px": 0.125,
}
# A 40 x 48 mm view keeps the scenarios quick.
CONFIG = {
    "cloth": {"width_mm": 40, "top_speed_m_per_min": 12},
    "cameras": [CAMERA],
    "travel": {"source": "encoder", "pin_a": 5, "pin_b": 6, "mm_per_count": 0.5},
    "detection": {"threads": 1},
    "gpio": {"driver": "mock"},
    "outputs": {
        "lamp": {"pin": 17},
        "buzzer": {"pin": 27, "longest_on_s": 5},
        "marker": {"pin": 22, "distance_mm": 250, "delay_s": 0.03},
        "stop": {"pin": 23},
        "healthy": {"pin": 24},
    },
    "inputs": {"acknowledge": {"pin": 16}, "new_roll": {"pin": 20}},
    "console": {"port": 0},
    "simulation": {"enabled": True, "fault_every_mm": 0},
}


def merged(base, changes):
    """Nested dicts are merged; anything else is replaced."""
    if isinstance(base, dict) and isinstance(changes, dict):
        return base | {key: merged(base.get(key), value) for key, value in changes.items()}
    return changes


def make_settings(folder, bundle_path=None, camera=None, **changes):
    """`camera` changes the one camera; the rest change whole sections."""
    config = merged(CONFIG, {"records": {"folder": folder / "records"}, "detection": {"bundle": bundle_path}})
    return Settings.model_validate(merged(config | {"cameras": [CAMERA | (camera or {})]}, changes))


def write_config(folder, bundle_path=None, camera=None, **changes):
    """The same settings as a file, for the commands."""
    settings = make_settings(folder, bundle_path, camera, **changes)
    path = folder / "line.yaml"
    path.write_text(yaml.safe_dump(json.loads(settings.model_dump_json(exclude_unset=True, exclude_none=True))))
    return path


class Hil:
    def __init__(self, settings, rig):
        self.settings, self.rig, self.clock = settings, rig, rig.clock
        self._running = ExitStack()

    def start(self):
        outputs = () if self.settings.trial else tuple(wired(self.settings.outputs))
        devices = self._running.enter_context(open_devices(self.settings, self.rig, outputs))
        self.line = self._running.enter_context(Line(self.settings, devices))
        self.line.run(lambda: self.line.is_ready, for_s=30)

    def stop(self):
        self._running.close()

    @property
    def status(self):
        return self.line.status()

    @property
    def faults(self):
        return {fault.kind for fault in self.status.faults}

    def run_for(self, duration_s):
        self.line.run(for_s=duration_s)

    def run_until(self, condition, within_s=30):
        """Returns the time that it took."""
        start_s = self.clock.now()
        self.line.run(condition, within_s)
        assert condition(), f"still waiting after {within_s} s: {self.status}"
        return self.clock.now() - start_s

    def run_to(self, position_mm, speed_mm_per_s=200):
        """Drive, forward or back, until this place on the cloth is under the camera. The loom is left running."""
        loom = self.rig.loom
        way = 1 if position_mm >= loom.position_mm else -1
        loom.drive(way * speed_mm_per_s)
        within_s = 5 + abs(position_mm - loom.position_mm) / speed_mm_per_s
        self.run_until(lambda: way * (loom.position_mm - position_mm) >= 0, within_s)

    def run_mm(self, length_mm, speed_mm_per_s=200):
        self.run_to(self.rig.loom.position_mm + length_mm, speed_mm_per_s)

    def halt(self, for_s=1.0):
        self.rig.loom.drive(0)
        self.run_for(for_s)

    def press(self, button):
        self.rig.closed_contacts.add(button)
        self.run_for(0.2)
        self.rig.closed_contacts.remove(button)
        self.run_for(0.2)

    @contextmanager
    def running(self):
        """On the real clock only: the loop turns in a thread of its own."""
        done = threading.Event()
        thread = threading.Thread(target=self.line.run, args=(done.is_set,))
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def rows(self, table, where="1"):
        """What is on storage now."""
        with closing(open_for_reading(self.settings.records.folder)) as records:
            return [dict(row) for row in records.execute(f"SELECT * FROM {table} WHERE {where} ORDER BY id")]

    def graded(self, roll_id=1):
        """The roll as its report gives it, from all that is on storage now."""
        with reading(self.settings.records.folder) as reader:
            return GradedRoll(reader, roll_id, self.settings.grading)

    def verdict(self, roll_id=1):
        return self.graded(roll_id).grade.verdict

    def gaps(self, roll_id=1):
        return self.graded(roll_id).gaps

    def marks(self, roll_id=1):
        """What became of the mark of each defect that is graded."""
        return [defect.mark for defect in self.graded(roll_id).counted]

    def score(self):
        return score_marks(self.rig.cloth.defects, self.rig.marks_mm)


@contextmanager
def simulated_line(folder, bundle_path, defects=(), real_clock=False, truth=None, source=None, start=True, **changes):
    """The line has seen its first frame, and the loom stands. `truth` holds the ways in which the rig differs from
    the config, and `source` replaces the weave."""
    settings = make_settings(folder, bundle_path, **changes)
    built = make_settings(folder, bundle_path, **merged(changes, truth or {}))
    cloth = Cloth(source) if source else weave_cloth(built)
    cloth.defects += defects
    with Rig(built, cloth, Clock() if real_clock else VirtualClock()) as rig:
        hil = Hil(settings, rig)
        try:
            if start:
                hil.start()
            yield hil
        finally:
            hil.stop()
