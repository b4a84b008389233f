"""What the commands of both programs share."""

import math
import traceback
from typing import Any

import click

from edge_inspector.detection.names import DETECTORS
from edge_inspector.errors import InputError

detector_option = click.option("--detector", type=click.Choice(DETECTORS), help="[default: the bundle's best]")
threads_option = click.option("--threads", type=click.IntRange(1, 256), help="[default: all cores]")


class FiniteRange(click.FloatRange):
    """click's own lets "nan" through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return self.fail("nan is not a number.", param, ctx) if math.isnan(number) else number


class CommandGroup(click.Group):
    """Reports bad input and file errors as one line with exit status 1, not as a traceback."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """click would cut each command's first sentence to one line."""
        for command in self.commands.values():
            command.short_help = command.get_short_help_str(limit=200)
        super().format_commands(ctx, formatter)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            traceback.clear_frames(error.__traceback__)  # ends any progress bar, and so its line
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise click.ClickException(message) from None
