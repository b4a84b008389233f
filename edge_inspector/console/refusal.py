"""A request that the console turns down, in words that the page can translate."""

from edge_inspector.console.words import translatable
from edge_inspector.errors import InputError

# The status and the words for the line's refusals, by code.
OF_THE_LINE = {
    "stop_held": (409, translatable("The loom stays stopped until the fault is cured.")),
    "roll_ended": (409, translatable("That roll is not on the loom.")),
    "recording": (409, translatable("A recording is under way. Stop it first.")),
    "teaching": (409, translatable("A style is being taught. Wait for it, or stop it.")),
    "no_question": (409, translatable("That question has been answered already.")),
    "no_name": (400, translatable("A roll needs a name.")),
    "off_the_roll": (400, translatable("That place is not on the roll.")),
    "level": (400, translatable("That level is out of range.")),
    "no_stop_relay": (400, translatable("This inspector is not wired to stop the loom.")),
    "no_style": (400, translatable("Choose a style first.")),
}


class Refusal(InputError):
    """`words` is an entry of the catalogue, with `figures` for its braces. Only programs get the `key` and `detail`."""

    def __init__(self, words: str, *, status: int = 400, key: str = "", detail: str = "", **figures: object) -> None:
        super().__init__(f"{key and f'{key}: '}{words.format(**figures)}{detail and f' ({detail})'}")
        self.words, self.status, self.figures = words, status, figures
