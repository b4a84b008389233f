"""How long History takes with a year of records: `python -m benchmarks.history [--days 365]`."""

import argparse
import random
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from benchmarks.speed_tools import CONFIG, timed, typical_run
from edge_inspector.records.reader import reading
from edge_inspector.reports.history import history_document
from edge_inspector.roll.kinds import SEEN_KINDS
from edge_inspector.settings.grading import GradingRules
from tests.reports.made_records import making, tally_all

QUARTER_S = 900
# Metres a minute, quarters of an hour a roll, defects in 100 m, and stops a roll. Both run day and night.
LINES = {"loom": (0.35, 32, 25, 8), "inspection frame": (20, 2, 3, 1)}


def weave(folder, days, m_per_min, quarters, defects_in_100_m, stops):
    chance, rules, kinds = random.Random(0), GradingRules().model_dump_json(), list(SEEN_KINDS)
    quarter_mm = m_per_min * 15_000
    first_at = (time.time() - days * 86400) // QUARTER_S * QUARTER_S
    with making(folder) as made:
        for number in range(days * 96 // quarters):
            at, length_mm, style = (
                first_at + number * quarters * QUARTER_S,
                quarters * quarter_mm,
                f"s{number // 9 % 40}",
            )
            roll = made.roll(f"R{number}", length_mm, 1800, style)
            for quarter in range(quarters):
                made.insert("woven", roll_id=roll, style=style, at=at + quarter * QUARTER_S, length_mm=quarter_mm)
            for _ in range(round(length_mm / 1e5 * defects_in_100_m)):
                size_mm = chance.choice((3, 5, 8, 20, 90, 160, 400))
                made.defect(roll, chance.uniform(0, length_mm - 400), size_mm, style=style, kind=chance.choice(kinds))
            for _ in range(stops):
                made.stop(roll, at + chance.uniform(0, quarters * QUARTER_S), 120, style=style)
            times = at, at + quarters * QUARTER_S
            made.execute("UPDATE rolls SET started_at = ?, ended_at = ?, rules = ? WHERE id = ?", (*times, rules, roll))
        return {
            name: made.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in ("rolls", "defects", "stops")
        }


def measure(folder, since):
    def call():
        with reading(folder) as reader:
            history_document(reader, None, since)

    command = "edge_inspector", "report", "--config", CONFIG, "--records", folder, "--since", since
    print("  tallying every roll, which History must do where the line has not:", timed(lambda: tally_all(folder), 1))
    print("  function:", timed(call))
    print("  command:", typical_run(*command))
    print("  command, with HTML:", typical_run(*command, "--out", folder / "history.html"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=365)
    days = parser.parse_args().days
    for name, line in LINES.items():
        with tempfile.TemporaryDirectory() as scratch:
            print(name, weave(Path(scratch), days, *line))
            measure(Path(scratch), date.today() - timedelta(days))
