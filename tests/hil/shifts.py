"""A random shift on the simulated loom, judged against what really happened.

    python -m tests.hil.shifts BUNDLE FIRST_SEED LAST_SEED

The loop, the drivers, the travel and the records are real. The detector is replaced by one that sees exactly the
holes in view, which makes a shift quick, and gives each hole a score of its own, by which its record is known.
"""

import logging
import random
import sys
import tempfile
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from unittest import mock

import cv2
import numpy as np

from edge_inspector.detection.bundle import load_bundle, save_bundle
from edge_inspector.detection.results import Box, Inspection, Region
from edge_inspector.errors import InputError
from edge_inspector.line import style
from edge_inspector.line.loop import Loop
from edge_inspector.roll.inspected_area import SLIVER_MM
from edge_inspector.simulation.weave import STRIP_ROWS
from tests.hil.harness import CAMERA, simulated_line

SOURCES = {
    "encoder": {"mm_per_count": 1.0},
    "kernel_encoder": {"source": "kernel_encoder", "device": "/dev/input/event0", "mm_per_count": 0.25},
    "image": {"source": "image"},
}
VIEW_MM, SLACK_MM = 32, 8
ROUNDING_MM = SLIVER_MM + 1  # what grading takes for rounding, and one count of the encoder
FAULTS = "dead", "frozen", "dark", "stuck", "wrong style", "blurred", "crashing", "slow", "full disk"


class Noise:
    """Cloth that is cheap to draw and never repeats."""

    width_px, mm_per_px = 256, 0.125

    def strip(self, index):
        return _noise(index).copy()


@cache
def _noise(index):
    small = np.random.default_rng(index + 10**6).integers(60, 200, (STRIP_ROWS // 4, 64), np.uint8)
    return cv2.resize(small, (256, STRIP_ROWS))


@cache
def _loaded(path, load=style.load_style):
    return load(path, _loaded.settings)


class Shift:
    def __init__(self, seed, source, folder, bundles):
        self.chance = chance = random.Random(seed)
        self.bundles, self.log = bundles, []
        camera = CAMERA | {"width_px": 128, "height_px": 256, "frames_per_s": 10}
        cameras = [camera, camera | {"name": "b", "number": 1, "across_mm": 16, "downstream_mm": 40}]
        cameras = cameras[: chance.choice((1, 1, 2))]
        self.width_mm = 16 * len(cameras)
        self.config = {
            "cameras": cameras,
            "cloth": {"width_mm": self.width_mm, "top_speed_m_per_min": 5},
            "travel": SOURCES[source],
            "outputs": {"marker": {"distance_mm": 120}},
            "inputs": {"loom_running": {"pin": 21}} if chance.random() < 0.5 else {},
            "stop": {
                "on_faults": chance.sample(["travel", "light", "wrong_style", "camera"], chance.choice((0, 0, 2)))
            },
            "grading": {"points_limit": 0},
            "construction": {"enabled": False},
        }
        self.folder, self.source = folder, source
        places = np.cumsum([chance.uniform(50, 500) for _ in range(12)])
        self.holes = [
            (float(along_mm), chance.uniform(3, 11) + 16 * chance.randrange(len(cameras))) for along_mm in places
        ]
        self.broken, self.seen, self.called_false = (
            set(),
            {camera.get("name", "camera"): [] for camera in cameras},
            set(),
        )
        self.cuts_mm, self.was_upset = [0.0], False

    def inspect(self, used, shot):
        if "slow" in self.broken:
            self.hil.clock.sleep(1.2)
        if "crashing" in self.broken:
            raise RuntimeError("a bug")
        reasons = {"too dark": shot.image.mean() < 20, "another style": "wrong style" in self.broken}
        if reason := next(
            (key for key, is_so in (reasons | {"out of focus": "blurred" in self.broken}).items() if is_so), None
        ):
            return Inspection("uninspectable", 10.0, shot.image.shape, Box(0, 0, 0, 0), reason=reason)
        top_mm = self.hil.rig.loom.motion(shot.time_s)[0] - shot.camera.downstream_mm - VIEW_MM / 2
        self.seen[shot.camera.name].append((top_mm, used.status.name))
        regions = []
        for number, (along_mm, across_mm) in enumerate(self.holes):
            x, y = round(8 * (across_mm - shot.camera.across_mm)), round(8 * (along_mm - 1 - top_mm))
            if 0 <= x < 128 and 0 <= y <= 240:
                regions.append(Region(Box(x, y, 16, 16), 5 + number / 100, "spot"))
        return Inspection("good", 0.0, shot.image.shape, Box(0, 0, 128, 256), tuple(regions))

    def work(self, steps=9):
        def load_style(path, settings):
            _loaded.settings = settings
            return _loaded(path)

        with ExitStack() as stack:
            stack.enter_context(mock.patch.object(style.Style, "inspect", lambda used, shot: self.inspect(used, shot)))
            for module in ("styles", "line"):
                stack.enter_context(mock.patch(f"edge_inspector.line.{module}.load_style", load_style))
            line = simulated_line(self.folder, self.bundles[0], source=Noise(), start=False, **self.config)
            self.hil = stack.enter_context(line)
            self.hil.start()
            deeds = [self.run] * 5 + [self.halt, self.reverse, self.end_roll, self.end_roll, self.restart]
            deeds += [self.fail, self.fail, self.cure, self.cure, self.call_false, self.switch_style, self.acknowledge]
            for _ in range(steps):
                self.chance.choice(deeds)()
                self.check_outputs()
            self.cure()
            self.hil.halt(2.5)
            self.end_roll()
            self.hil.stop()
            assert not any(self.hil.rig.outputs.values())
            self.check_rolls()
            self.check_ink()

    def say(self, *words):
        self.log.append(
            f"{self.hil.clock.now():.2f} s, {self.hil.rig.loom.position_mm:.0f} mm: {' '.join(map(str, words))}"
        )

    def run(self):
        self.say("run", speed := self.chance.choice((20, 80, 80)), duration_s := self.chance.uniform(0.3, 3))
        self.hil.rig.loom.drive(speed)
        self.hil.run_for(duration_s)

    def halt(self):
        self.say("halt", duration_s := self.chance.choice((0.3, 1.5, 2.5)))
        self.hil.halt(duration_s)

    def reverse(self):
        """Never past a cut."""
        room_mm = self.hil.rig.loom.position_mm - self.cuts_mm[-1] - 3 * VIEW_MM
        if room_mm > 20:
            self.say("reverse", back_mm := self.chance.uniform(10, min(room_mm, 150)))
            self.hil.rig.loom.drive(-80)
            self.hil.run_for(back_mm / 80)
            self.hil.halt(0.2)

    def end_roll(self):
        hil, is_button = self.hil, self.chance.random() < 0.3 or "full disk" in self.broken
        self.say("end roll")
        end_roll = Loop.end_roll

        def note_cut(loop, name):
            believed_mm, is_lost = loop.length.front_mm(), loop.sensors.travel.is_lost
            camera = hil.settings.cameras[0 if is_lost else -1]
            front_mm = hil.rig.loom.position_mm + VIEW_MM / 2 - camera.downstream_mm
            end_roll(loop, name)
            behind_mm = 0 if is_lost else believed_mm - loop.coverage.roll.origin_mm
            assert behind_mm < 2 * VIEW_MM + 45, "a roll ends near where it was ended"
            self.cuts_mm.append(max(front_mm - behind_mm, self.cuts_mm[-1]))

        with mock.patch.object(Loop, "end_roll", note_cut):
            if is_button or "slow" in self.broken:
                hil.press("new_roll")
            else:
                hil.line.new_roll()

    def restart(self):
        self.mend("full disk")
        self.say("restart", is_kill := self.chance.random() < 0.5, down_s := self.chance.choice((0.1, 1)))
        self.was_upset = True
        with mock.patch.object(Loop, "wind_up", (lambda loop: None) if is_kill else Loop.wind_up):
            self.hil.stop()
        self.hil.clock.sleep(down_s)
        self.hil.start()

    def fail(self):
        fault, blinding = self.chance.choice(FAULTS), {"dead", "frozen", "dark"}
        both = self.broken | {fault}
        if "stuck" in both and both & blinding and not self.config["inputs"]:
            return  # nothing could tell that from a loom that stands
        self.say("fail", fault)
        self.broken.add(fault)
        self.was_upset = True
        self.apply_faults()
        self.hil.run_for(self.chance.choice((0.1, 0.6, 2)))

    def cure(self):
        self.say("cure")
        self.mend(*FAULTS)
        self.hil.run_for(self.chance.choice((0.1, 1.5)))

    def mend(self, *faults):
        self.broken -= set(faults)
        self.apply_faults()

    def apply_faults(self):
        rig = self.hil.rig
        rig.sensors[0].failure = next((fault for fault in ("dead", "frozen") if fault in self.broken), None)
        rig.wheel.is_stuck = "stuck" in self.broken
        for optics in rig.optics:
            optics.light = 0.02 if "dark" in self.broken else 1.0
        self.hil.line._writer.store.connection.execute(f"PRAGMA query_only = {'full disk' in self.broken}")

    def call_false(self):
        if rows := self.hil.rows("defects"):
            self.say("call false", (row := self.chance.choice(rows))["id"])
            with suppress(InputError):
                self.hil.line.edit_defect(row["id"], {"called_false": True})
                self.called_false.add(self.hole_of(row["score"]))

    def switch_style(self):
        self.say("switch style")
        with suppress(InputError):
            self.hil.line.switch_style(self.chance.choice(self.bundles))

    def acknowledge(self):
        self.say("acknowledge")
        self.hil.press("acknowledge")

    def hole_of(self, score):
        return self.holes[round(100 * (score - 5))]

    def check_outputs(self):
        self.hil.run_for(0.12)
        status, outputs = self.hil.status, self.hil.rig.outputs
        assert outputs["stop"] == bool(status.stop)
        self.hil.run_for(0.12)
        assert not (outputs["healthy"] and status.faults and self.hil.status.faults)

    def check_rolls(self):
        for number, (head_mm, end_mm) in enumerate(zip(self.cuts_mm, self.cuts_mm[1:], strict=False), start=1):
            graded = self.hil.graded(number)
            about = f"roll {number}, {head_mm:.0f} to {end_mm:.0f} mm, {graded.grade}"
            inside = [hole for hole in self.holes if head_mm + SLACK_MM < hole[0] < end_mm - SLACK_MM]
            recorded = [self.hole_of(defect.score) for defect in graded.defects]
            if graded.grade.verdict == "pass":
                assert not set(inside) - self.called_false, f"{about}: a hole passed"
                for frames in self.seen.values():
                    reached_mm = head_mm + SLACK_MM
                    for top_mm, _ in sorted(frames):
                        reached_mm = (
                            max(reached_mm, top_mm + VIEW_MM) if top_mm <= reached_mm + ROUNDING_MM else reached_mm
                        )
                    assert reached_mm >= end_mm - SLACK_MM, f"{about}: nothing saw the cloth at {reached_mm:.0f} mm"
            if not self.was_upset and graded.roll.length_mm > 1:
                assert graded.grade.coverage_percent == 100, f"{about}: nothing went wrong"
            inspecting = {name for frames in self.seen.values() for top_mm, name in frames}
            assert set(graded.styles) <= inspecting, about
            if graded.unknown_lengths:
                assert graded.grade.verdict in ("incomplete", "not inspected"), about
                continue
            # After an unknown length, the cloth that is in view may be counted on both rolls.
            doubled_mm = 40 + VIEW_MM if number > 1 and self.hil.graded(number - 1).unknown_lengths else 0
            excess_mm, slack_mm = graded.roll.length_mm - (end_mm - head_mm), 2 * SLACK_MM + 0.01 * end_mm
            assert -slack_mm < excess_mm < slack_mm + doubled_mm, f"{about}: its length"
            assert len(set(recorded)) == len(recorded), f"{about}: a hole is counted twice"
            for along_mm, _ in recorded:
                assert head_mm - SLACK_MM < along_mm < end_mm + SLACK_MM, f"{about}: a hole of another roll"
            for along_mm, across_mm in set(inside) - set(recorded):
                near = [gap for gap in graded.gaps if gap.left_mm <= across_mm <= gap.right_mm]
                is_stated = any(gap.start_mm - SLACK_MM < along_mm - head_mm < gap.end_mm + SLACK_MM for gap in near)
                assert is_stated, f"{about}: the hole at {along_mm:.0f} mm is neither recorded nor in a gap"

    def check_ink(self):
        """With no encoder, cloth that stops dead is thought to run on until the next frame."""
        early_mm = 12 if self.source == "image" else 8
        for ink_mm in self.hil.rig.marks_mm:
            assert any(-early_mm < ink_mm - along_mm < 30 for along_mm, _ in self.holes), (
                f"ink on good cloth at {ink_mm:.0f} mm"
            )


def work_a_shift(seed, source, folder, bundles):
    shift = Shift(seed, source, folder, bundles)
    try:
        shift.work()
    except AssertionError as error:
        cameras, wired = len(shift.config["cameras"]), list(shift.config["inputs"])
        raise AssertionError(
            "\n".join([f"seed {seed}, {source}, {cameras} cameras {wired}: {error}", *shift.log])
        ) from error


if __name__ == "__main__":
    logging.disable(logging.CRITICAL)
    seeds, failures = range(int(sys.argv[2]), int(sys.argv[3]) + 1), 0
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(sys.argv[1]).absolute(), Path(scratch, "other.bundle")]
        save_bundle(load_bundle(paths[0]).extended(style="other"), paths[1])
        for seed in seeds:
            try:
                with tempfile.TemporaryDirectory() as folder:
                    work_a_shift(seed, list(SOURCES)[seed % len(SOURCES)], Path(folder), paths)
            except AssertionError as error:
                failures += 1
                print(error, flush=True)
    sys.exit(f"{failures} of {len(seeds)} shifts went wrong" if failures else print(f"{len(seeds)} shifts were right"))
