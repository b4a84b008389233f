"""What the line makes of given scores. A detector that reports exactly what the test lays out replaces the real one."""

import pytest

from edge_inspector.detection.results import Box, Inspection, Region
from edge_inspector.line.style import Style
from edge_inspector.roll.patches import Patch, area_mm2, common, moved
from tests.hil.harness import simulated_line

HEAD_MM = -24  # of the roll: half a view before the first camera's centre


@pytest.fixture
def weave(tmp_path, bundle_path, monkeypatch):
    def weave(*laid_out, **changes):
        def inspect(style, shot):
            regions = []
            for patch, score, shape in sorted(laid_out, key=lambda one: -one[1]):
                if area_mm2(seen := common(moved(patch, HEAD_MM), shot.view)):
                    start, end, left, right = (round(mm * 8) for mm in moved(seen, -shot.view.start_mm))
                    regions.append(Region(Box(left, start, right - left, end - start), score, shape))
            return Inspection("good", 0.0, shot.image.shape, Box(0, 0, 320, 384), tuple(regions))

        monkeypatch.setattr(Style, "inspect", inspect)
        with simulated_line(tmp_path, bundle_path, detection={"mark_level": 1.5}, **changes) as hil:
            hil.run_to(600)
        return hil

    return weave


def spans(rows):
    return [pytest.approx((row["start_mm"], row["end_mm"]), abs=1) for row in rows]


def test_a_faint_streak_neither_moves_a_mark_nor_joins_two_defects(weave):
    hil = weave(
        (Patch(60, 260, 18, 20), 0.8, "warpwise"),
        (Patch(150, 152, 21, 23), 3.0, "spot"),
        (Patch(220, 222, 21, 23), 3.0, "spot"),
    )
    assert hil.rig.marks_mm == pytest.approx([151, 221], abs=2)
    assert spans(hil.rows("defects")) == [(150, 152), (220, 222)]


def test_the_mark_goes_on_the_strong_part_of_a_defect(weave):
    hil = weave((Patch(120, 135, 19, 20), 1.1, "warpwise"), (Patch(150, 210, 18, 19), 8.0, "warpwise"))
    assert hil.rig.marks_mm == [pytest.approx(160, abs=2)]


def test_a_running_fault_that_fades_for_a_while_is_not_counted_anew(weave):
    hil = weave(
        *((Patch(100 * n, 100 * n + 100, 18, 19), score, "warpwise") for n, score in ((1, 2), (2, 0.8), (3, 2)))
    )
    assert spans(hil.rows("defects")) == [(100, 400)]
    assert len(hil.rig.marks_mm) == 1


def test_a_defect_under_the_mark_level_is_recorded_and_nothing_else(weave):
    hil = weave((Patch(150, 152, 21, 23), 1.4, "spot"), stop={"defects": 1})
    assert [row["mark"] for row in hil.rows("defects")] == ["none"]
    assert {name for _, name, _ in hil.rig.switchings} == {"healthy"}


def test_a_frame_full_of_defects_is_one_area(weave):
    hil = weave(*((Patch(100 + n / 99, 101 + n / 99, 8 * (n % 5), 8 * (n % 5) + 1), 2.0, "spot") for n in range(40)))
    assert [(row["left_mm"], row["right_mm"]) for row in hil.rows("defects", "shape = 'area'")] == [(0, 33)]
