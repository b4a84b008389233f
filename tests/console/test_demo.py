"""The loom that the README starts with."""

import subprocess
import sys
from pathlib import Path

CONFIG = Path(__file__).parents[2] / "examples/demo.yaml"


def test_the_demo_opens_on_a_roll_that_passes(tmp_path, bundle_path):
    def edge_inspector(command, *options):
        arguments = sys.executable, "-m", "edge_inspector", command, "--config", CONFIG, "--records", tmp_path, *options
        return subprocess.run(arguments, check=True, capture_output=True, text=True).stdout

    summary = edge_inspector("run", "--bundle", bundle_path, "--metres", "1", "--fast")
    assert "0 defects, 0 alarms, 0 marks, 0 faults" in summary
    assert edge_inspector("report", "--list").endswith("100% inspected: pass\n")
