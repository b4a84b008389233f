"""The simulated loom goes on from where it was, as a real one does."""

import pytest

from edge_inspector.cli.line_setup import open_board
from tests.hil.harness import make_settings


def test_a_killed_simulator_does_not_show_the_same_cloth_again(tmp_path):
    settings = make_settings(tmp_path, simulation={"fault_every_mm": 200})
    settings.records.folder.mkdir()
    with open_board(settings, fast=True) as first:
        first.loom.drive(200)
        first.clock.sleep(5)
        with open_board(settings, fast=True) as second:  # the first has had no chance to tidy up
            assert second.loom.position_mm == pytest.approx(first.loom.position_mm, abs=45)
            assert 0 < second.cloth.defects[0].start_mm - (second.loom.position_mm - 250) < 250
