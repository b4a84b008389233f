"""Random shifts, each judged against the simulator's truth. `shifts.py` runs as many as you like."""

import pytest

from tests.hil.shifts import SOURCES, work_a_shift


@pytest.mark.parametrize("seed", range(36))
def test_a_pass_is_true_every_hole_is_accounted_for_and_the_outputs_are_safe(
    tmp_path, bundle_path, other_bundle_path, seed
):
    work_a_shift(seed, list(SOURCES)[seed % len(SOURCES)], tmp_path, [bundle_path, other_bundle_path])
