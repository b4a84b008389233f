"""A line to kill: `python -m tests.hil.power_cuts FOLDER BUNDLE`.

For each line on standard input it forks a line on the same records, which prints its process id and then its log.
Forking saves the time of importing everything again.
"""

import logging
import os
import sys
from pathlib import Path

from edge_inspector.simulation.defects import plant
from tests.hil.harness import simulated_line


def run_until_killed(folder, bundle_path, seed):
    print(os.getpid(), flush=True)
    logging.basicConfig(stream=sys.stdout, level=logging.INFO, format="%(message)s")
    defects = [plant("hole", 40 * number, 10 + 20 * (number % 2)) for number in range(1, 500)]
    with simulated_line(folder, bundle_path, defects, simulation={"seed": seed}) as hil:
        hil.run_to(20_000)


if __name__ == "__main__":
    for seed in sys.stdin:
        if os.fork() == 0:
            run_until_killed(Path(sys.argv[1]), Path(sys.argv[2]), int(seed))
            sys.exit("it was not killed")
        print(f"\nended {os.wait()[1]}", flush=True)
