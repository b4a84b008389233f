"""Random shifts, each judged against the simulator's truth. `shifts.py` runs as many as you like."""

import random

import pytest

from edge_inspector.hardware.devices import Board
from edge_inspector.imaging.images import write_image
from edge_inspector.simulation.clock import VirtualClock
from edge_inspector.simulation.defects import plant
from edge_inspector.simulation.stills import still_frame
from tests.hil.harness import Hil, make_settings
from tests.hil.shifts import SOURCES, work_a_shift


@pytest.mark.parametrize("seed", [*range(32), 51, 635, 1097, 1371])  # the last four each showed a bug
def test_a_pass_is_true_every_hole_is_accounted_for_and_the_outputs_are_safe(
    tmp_path, bundle_path, other_bundle_path, seed
):
    work_a_shift(seed, list(SOURCES)[seed % len(SOURCES)], tmp_path, [bundle_path, other_bundle_path])


@pytest.mark.parametrize("seed", range(6))
def test_replayed_stills_pass_only_where_each_was_read_and_sound(tmp_path, bundle_path, seed):
    chance = random.Random(seed)
    stills = chance.choices(["good", "holed", "damaged"], (5, 1, 1), k=10)
    for number, still in enumerate(stills):
        frame = still_frame(size=(320, 384), seed=number, defects=[plant("hole", 24, 20)] * (still == "holed"))[0]
        write_image(tmp_path / f"{number}.png", frame)
        if still == "damaged":
            (tmp_path / f"{number}.png").write_bytes(b"broken")
    replay = {"camera": {"driver": "replay", "path": tmp_path}, "travel": {"source": "frames"}}
    hil = Hil(make_settings(tmp_path, bundle_path, simulation={"enabled": False}, **replay), Board(VirtualClock()))
    hil.start()
    for _ in range(2):
        hil.run_for(chance.uniform(0.3, 0.9))
        hil.line.new_roll()
    hil.run_until(lambda: hil.line.finished)
    hil.stop()
    head_mm = 0.0
    for graded in map(hil.graded, (1, 2, 3)):
        end_mm = head_mm + graded.roll.length_mm
        here = {n: still for n, still in enumerate(stills) if head_mm + 1 < 48 * (n + 1) and 48 * n < end_mm - 1}
        holes = [
            48 * n + 24 - head_mm for n, still in here.items() if still == "holed" and head_mm <= 48 * n + 24 < end_mm
        ]
        assert [(one.start_mm + one.end_mm) / 2 for one in graded.counted] == pytest.approx(holes, abs=3)
        assert (graded.grade.verdict == "pass") == (bool(here) and not holes and "damaged" not in here.values())
        head_mm = end_mm
    assert head_mm == pytest.approx(480, abs=1)
