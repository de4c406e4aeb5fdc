"""The changes that are made alike to EML and to Python."""

SWAPS = {
    "<": ("<=", ">="),
    "<=": ("<", ">"),
    ">": (">=", "<="),
    ">=": (">", "<"),
    "==": ("!=",),
    "!=": ("==",),
    "+": ("-",),
    "-": ("+",),
    "*": ("/",),
}
"""For an operator, those that are put in its place."""
TIDYING = {"strip", "lstrip", "rstrip", "lower", "upper", "casefold", "title", "capitalize"}
"""Methods of a string whose call is dropped."""

_LARGEST_NUMBER = 10**100


def neighbours(number: float) -> list[float]:
    """Return the numbers that are put in a literal's place. A large float has none."""
    others = (number + 1, number - 1) if number < _LARGEST_NUMBER else ()
    return [other for other in others if other != number]
