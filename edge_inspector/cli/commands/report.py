"""`edge-inspector report`: a roll's grade, cut plan and defects, or the History of many."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from edge_inspector.errors import InputError
from edge_inspector.files import write_atomically

if TYPE_CHECKING:
    from edge_inspector.records.reader import Reader
    from edge_inspector.settings.schema import Settings

FORMS = {".html": "html", ".htm": "html", ".csv": "csv", ".json": "json"}
PATH = click.Path(path_type=Path)


@click.command("report")
@click.argument("name", required=False)
@click.option(
    "--config", type=PATH, help="The line's config, for its records, rules and shifts. Default: the service's."
)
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
@click.option("--decimal-comma", "--semicolons", is_flag=True, help="Write CSV with decimal commas and semicolons.")
@click.option("--since", metavar="DATE", help="Give History from this day: 2027-03-25, 25 March, monday, 30d.")
@click.option("--until", metavar="DATE", help="History's last day.")
@click.option("--style", help="Give History for this style alone.")
@click.pass_context
def command(
    context: click.Context,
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
    decimal_comma: bool,
    since: str | None,
    until: str | None,
    style: str | None,
) -> None:
    """Grade the roll called NAME, or the newest, and write its report; or with --since, sum up what the cloth cost.

    Safe while the line runs.
    """
    from edge_inspector.cli.sandbox import SERVICE_CONFIG
    from edge_inspector.records.reader import reading
    from edge_inspector.reports.graded_roll import GradedRoll
    from edge_inspector.reports.report import render_report
    from edge_inspector.reports.terminal import describe_report, describe_roll
    from edge_inspector.settings.grading import GradingSettings
    from edge_inspector.settings.loading import load_settings

    _check_usage(context)
    if not math.isfinite((shortest_piece or 0) + (piece_points_limit or 0)):
        raise click.UsageError("--shortest-piece and --piece-points-limit must be finite.")
    if unknown := [path for path in out if path.suffix.lower() not in FORMS]:
        raise InputError(f"{unknown[0]}: the name must end in .html, .csv or .json")
    if config is None and records is None and SERVICE_CONFIG.exists():
        config = SERVICE_CONFIG
    settings = load_settings(config) if config else None
    folder = records or (settings.records.folder if settings else None)
    if folder is None:
        raise click.UsageError("Give --config or --records.")
    grading = settings.grading if settings else GradingSettings()

    with reading(folder) as reader:
        if since is not None:
            _report_history(reader, settings, since, until, style, out, decimal_comma)
        elif list_rolls:
            for roll in reversed(reader.rolls(name or "")):
                click.echo(describe_roll(GradedRoll(reader, roll.id, grading, regrade)))
        else:
            graded = GradedRoll(reader, _find_roll(reader, name) if roll_id is None else roll_id, grading, regrade)
            plan = graded.cut_plan(shortest_piece, piece_points_limit)
            _write(out, lambda form: render_report(form, reader, graded, plan, settings, pictures, decimal_comma))
            click.echo(describe_report(reader, graded, plan, settings.repeat_lengths_mm if settings else {}))


def _check_usage(context: click.Context) -> None:
    given = {key for key in context.params if context.get_parameter_source(key) is ParameterSource.COMMANDLINE}
    if {"name", "roll_id"} <= given:
        raise click.UsageError("Give NAME or --id, not both.")
    if "since" not in given and given & {"until", "style"}:
        raise click.UsageError("--until and --style go with --since.")
    if "since" in given and "name" in given:
        raise click.UsageError("--since takes no NAME. Put a date that has spaces in quotes.")
    if "since" in given and given & {"roll_id", "list_rolls", "shortest_piece", "piece_points_limit", "regrade"}:
        raise click.UsageError("--since sums up all rolls as they were graded, so it takes no options for one roll.")


def _report_history(
    reader: "Reader",
    settings: "Settings | None",
    since: str,
    until: str | None,
    style: str | None,
    out: tuple[Path, ...],
    decimal_comma: bool,
) -> None:
    from edge_inspector.reports.days import Timetable, days_meant
    from edge_inspector.reports.history import history_document
    from edge_inspector.reports.history_report import describe_history, render_history
    from edge_inspector.settings.shifts import ShiftSettings

    today = Timetable(settings.shifts if settings else ShiftSettings()).period_at(time.time()).day
    last = None if until is None else days_meant(until, today)[1]
    history = history_document(reader, settings, days_meant(since, today)[0], last, style)
    _write(out, lambda form: render_history(form, history, decimal_comma))
    click.echo(describe_history(history))


def _write(paths: tuple[Path, ...], render: Callable[[str], bytes]) -> None:
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(path) as file:
            file.write(render(FORMS[path.suffix.lower()]))


def _find_roll(reader: "Reader", name: str | None) -> int:
    rolls = reader.rolls(limit=1) if name is None else reader.rolls_called(name)
    if not rolls:
        raise InputError("there are no rolls yet" if name is None else f"no roll is called {name!r}; see --list")
    if len(rolls) > 1:
        raise InputError(f"{len(rolls)} rolls are called {name!r}; see --list, and choose one with --id")
    return rolls[0].id
