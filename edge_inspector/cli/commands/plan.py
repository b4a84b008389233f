"""`edge-inspector plan`."""

from pathlib import Path

import click

from edge_inspector.command_group import FiniteRange
from edge_inspector.errors import InputError


@click.command("plan")
@click.option("--width-mm", required=True, type=FiniteRange(20, 10_000), help="Of the cloth, selvedge to selvedge.")
@click.option("--top-speed-m-per-min", "speed", required=True, type=FiniteRange(0.001, 300))
@click.option("--smallest-defect-mm", "defect_mm", required=True, type=FiniteRange(0.05, 100))
@click.option("--patterned", is_flag=True, help="For prints, checks and stripes, which need colour and more time.")
@click.option("--rig", default=1, show_default=True, type=click.IntRange(1), help="Give the config of this one.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write the config to this new file.")
def command(width_mm: float, speed: float, defect_mm: float, patterned: bool, rig: int, out: Path | None) -> None:
    """Print rigs that can inspect the full width, and a config to start from."""
    from edge_inspector.settings.planning import Needs, plan_rigs

    plans = plan_rigs(Needs(width_mm, speed, defect_mm, patterned))
    if rig > len(plans):
        raise InputError(f"--rig {rig}: the last rig that can do this is number {len(plans)}")
    if out:
        with out.open("x", encoding="utf-8") as file:
            file.write(plans[rig - 1].config_text())
    else:  # first, so that it does not push the rigs off the screen
        click.echo(plans[rig - 1].config_text())
    mm_per_px = plans[0].settings.cameras[0].mm_per_px
    click.echo(f"A {defect_mm:g} mm defect takes {mm_per_px:g} mm a pixel. These rigs are calculated, not tried.")
    if not patterned:
        click.echo("They are for plain cloth. For prints, checks and stripes, add --patterned.")
    for number, plan in enumerate(plans, start=1):
        click.echo(f"\nRig {number}: " + "\n  ".join(plan.describe()))
    click.echo(f"\nThe config of rig {rig} is " + (f"in {out}" if out else "above; --out FILE saves it."))
