"""`edge-inspector check`."""

from pathlib import Path

import click

from edge_inspector.cli.line_options import bundle_option, config_option, simulate_option


@click.command("check")
@config_option
@simulate_option
@bundle_option
@click.option("--outputs", is_flag=True, help="Switch each output on in turn, asking first.")
def command(config_path: Path, simulate: bool, bundle: Path | None, outputs: bool) -> None:
    """Try the cameras, the encoder and the wiring, and find the top speed. Exits with 1 if anything fails."""
    from edge_inspector.cli.checking import check_line, check_outputs
    from edge_inspector.cli.line_setup import on_signals, open_board, read_settings

    settings = read_settings(config_path, simulate, bundle)
    on_signals()
    failed = False
    with open_board(settings, with_faults=False) as board:
        for findings in (check_line(settings, board), check_outputs(settings, board, click.confirm) if outputs else ()):
            for finding in findings:
                click.echo(f"{finding.verdict:8}{finding.subject}: {finding.text}")
                failed |= finding.verdict == "FAIL"
    raise SystemExit(failed)
