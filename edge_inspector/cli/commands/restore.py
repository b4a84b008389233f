"""`edge-inspector restore`."""

from pathlib import Path

import click

from edge_inspector.cli.line_options import config_option


@click.command("restore")
@click.argument("backup", type=click.Path(dir_okay=False, path_type=Path))
@config_option
@click.option(
    "--records",
    type=click.Path(file_okay=False, path_type=Path),
    help="Put the records here, and say so in the config.",
)
@click.option("--force", is_flag=True, help="Replace what is in the way. It is renamed, not deleted.")
@click.option("--keep-config", is_flag=True, help="Keep this box's config and passwords, and restore the rest.")
def command(backup: Path, config_path: Path, records: Path | None, force: bool, keep_config: bool) -> None:
    """Bring back a box from BACKUP, with its config written to --config. Stop the line first."""
    from edge_inspector.cli.backups.restoring import restore

    if keep_config and records:
        raise click.UsageError("With --keep-config, the records go where that config says: leave out --records.")
    click.echo("\n".join(restore(backup, config_path, records, force, keep_config)))
