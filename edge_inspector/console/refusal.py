"""A request that the console turns down, in words that the page can translate."""

from edge_inspector.errors import InputError


class Refusal(InputError):
    """`words` is an entry of the catalogue, with `figures` for its braces. Only programs get the `key` and `detail`."""

    def __init__(self, words: str, *, status: int = 400, key: str = "", detail: str = "", **figures: object) -> None:
        super().__init__(f"{key and f'{key}: '}{words.format(**figures)}{detail and f' ({detail})'}")
        self.words, self.status, self.figures = words, status, figures
