"""`edge-inspector backup`."""

from pathlib import Path

import click

from edge_inspector.cli.line_options import bundle_option, config_option


@click.command("backup")
@config_option
@click.option(
    "--out", type=click.Path(path_type=Path), required=True, help="The ZIP file to write, or a folder to put it in."
)
@bundle_option
@click.option(
    "--records", type=click.Path(file_okay=False, path_type=Path), help="Use this in place of records.folder."
)
def command(config_path: Path, out: Path, bundle: Path | None, records: Path | None) -> None:
    """Save the whole box to one file: config, passwords, records, styles and recordings. Safe while the line runs."""
    from edge_inspector.cli.backups.saving import back_up
    from edge_inspector.settings.loading import load_settings
    from edge_inspector.settings.saving import with_values
    from edge_inspector.settings.text import Key

    given: dict[Key, Path | None] = {("detection", "bundle"): bundle, ("records", "folder"): records}
    settings = with_values(load_settings(config_path), {key: path.absolute() for key, path in given.items() if path})
    click.echo("\n".join(back_up(config_path, settings, out)))
