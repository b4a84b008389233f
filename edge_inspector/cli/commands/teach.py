"""`edge-inspector teach`."""

from itertools import islice
from pathlib import Path
from typing import Any

import click

from edge_inspector.cli.teaching import teach_to_file, teaching_parameters


@click.command("teach")
@teaching_parameters
def command(good_dir: Path, out: Path, **choices: Any) -> None:
    """Learn a style from the pictures of good cloth in GOOD_DIR."""
    from edge_inspector.progress import progress
    from edge_inspector.teaching.options import Options
    from edge_inspector.teaching.teach import Taught, teach

    def with_bar(options: Options) -> Taught:
        bar, shown = progress(range(100), "Teaching", delay_s=2), 0

        def show(stage: str, done: float) -> None:
            nonlocal shown
            shown += len(list(islice(bar, round(101 * done) - shown)))

        return teach(good_dir, options, show)

    teach_to_file(with_bar, out, choices)
