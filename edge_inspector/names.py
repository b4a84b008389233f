"""Names that people type: of rolls, styles, orders and customers."""

from unicodedata import category, normalize

LONGEST_NAME = 200
_TURKISH_I = str.maketrans("İı", "ii")


def folded(name: str) -> str:
    """The same whatever its case, its spaces, and the way a keyboard composes its accents and digits."""
    return " ".join(normalize("NFKC", name).translate(_TURKISH_I).casefold().split())


def is_one_line(name: str) -> bool:
    return len(name) <= LONGEST_NAME and all(category(letter) not in ("Cc", "Cs") for letter in name)
