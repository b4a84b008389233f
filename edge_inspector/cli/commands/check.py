"""`edge-inspector check`."""

from collections.abc import Iterable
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
    from edge_inspector.cli import sandbox

    if not simulate and sandbox.applies_to(config_path):
        click.echo("Checking as the service's user, in its sandbox.")
        options = ["--outputs"] * outputs + ([f"--bundle={bundle.absolute()}"] if bundle else [])
        raise SystemExit(sandbox.run_as_the_service(["check", *options]))

    from edge_inspector.cli.checking import Finding, check_line, check_outputs, check_rig
    from edge_inspector.cli.line_setup import on_signals, open_board, read_settings
    from edge_inspector.settings.loading import load_settings

    def show(findings: Iterable[Finding]) -> bool:
        verdicts = []
        for finding in findings:
            click.echo(f"{finding.verdict:8}{finding.subject}: {finding.text}")
            verdicts.append(finding.verdict)
        return "FAIL" in verdicts

    settings = read_settings(config_path, simulate, bundle)
    # As it is written: the simulated loom has other parts, and no limits.
    if show(check_rig(load_settings(config_path), on_the_board=not settings.simulation.enabled)):
        raise SystemExit(1)
    on_signals()
    with open_board(settings, fast=True, with_defects=False) as board:
        failed = show(check_line(settings, board))
        failed |= outputs and show(check_outputs(settings, board, click.confirm))
    raise SystemExit(failed)
