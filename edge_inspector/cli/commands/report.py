"""`edge-inspector report`: a roll's grade, cut plan and defects."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge_inspector.errors import InputError
from edge_inspector.files import write_atomically

if TYPE_CHECKING:
    from edge_inspector.records.reader import Reader

FORMS = {".html": "html", ".htm": "html", ".csv": "csv", ".json": "json"}
PATH = click.Path(path_type=Path)


@click.command("report")
@click.argument("name", required=False)
@click.option("--config", type=PATH, help="The line's config, for its records and grading rules.")
@click.option(
    "--records",
    type=PATH,
    help="A records folder, or a copy of its database. Without --config, the default rules apply.",
)
@click.option("--id", "roll_id", type=int, help="Choose the roll by its id.")
@click.option("--list", "list_rolls", is_flag=True, help="List the rolls whose names hold NAME, or all.")
@click.option("--out", type=PATH, multiple=True, help="A .html, .csv or .json file to write. May be repeated.")
@click.option("--shortest-piece", type=click.FloatRange(0, min_open=True), help="Of the cut plan, in metres or yards.")
@click.option("--piece-points-limit", type=click.FloatRange(0), help="Of the cut plan. Default: the roll's limit.")
@click.option("--regrade", is_flag=True, help="Apply the config's rules, in place of those that a roll ended with.")
@click.option("--pictures", type=click.IntRange(0), default=60, show_default=True, help="The most in the HTML page.")
def command(
    name: str | None,
    config: Path | None,
    records: Path | None,
    roll_id: int | None,
    list_rolls: bool,
    out: tuple[Path, ...],
    shortest_piece: float | None,
    piece_points_limit: float | None,
    regrade: bool,
    pictures: int,
) -> None:
    """Grade the roll called NAME, or the newest, and write its report. Safe while the line runs."""
    from edge_inspector.records.reader import reading
    from edge_inspector.reports.graded_roll import GradedRoll
    from edge_inspector.reports.report import render_report
    from edge_inspector.reports.terminal import describe_plan, describe_roll
    from edge_inspector.settings.grading import GradingSettings
    from edge_inspector.settings.loading import load_settings

    if name is not None and roll_id is not None:
        raise click.UsageError("Give NAME or --id, not both.")
    if not math.isfinite((shortest_piece or 0) + (piece_points_limit or 0)):
        raise click.UsageError("--shortest-piece and --piece-points-limit must be finite.")
    if unknown := [path for path in out if path.suffix.lower() not in FORMS]:
        raise InputError(f"{unknown[0]}: the name must end in .html, .csv or .json")
    settings = load_settings(config) if config else None
    folder = records or (settings.records.folder if settings else None)
    if folder is None:
        raise click.UsageError("Give --config or --records.")
    grading = settings.grading if settings else GradingSettings()

    with reading(folder) as reader:
        if list_rolls:
            for roll in reversed(reader.rolls(name or "")):
                click.echo(describe_roll(GradedRoll(reader, roll.id, grading, regrade)))
            return
        graded = GradedRoll(reader, _find_roll(reader, name) if roll_id is None else roll_id, grading, regrade)
        plan = graded.cut_plan(shortest_piece, piece_points_limit)
        for path in out:
            path.parent.mkdir(parents=True, exist_ok=True)
            with write_atomically(path) as file:
                file.write(render_report(FORMS[path.suffix.lower()], reader, graded, plan, settings, pictures))
    click.echo(describe_roll(graded))
    click.echo(describe_plan(graded, plan))


def _find_roll(reader: "Reader", name: str | None) -> int:
    rolls = reader.rolls(limit=1) if name is None else reader.rolls_called(name)
    if not rolls:
        raise InputError("there are no rolls yet" if name is None else f"no roll is called {name!r}; see --list")
    if len(rolls) > 1:
        raise InputError(f"{len(rolls)} rolls are called {name!r}; see --list, and choose one with --id")
    return rolls[0].id
