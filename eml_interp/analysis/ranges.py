"""The exclusive end of an inclusive range."""

from eml_interp.syntax import nodes as n


def literal_value(node: n.Expr) -> int | float | None:
    """Return the value of a number with any minus signs before it, or else `None`."""
    sign = 1
    while isinstance(node, n.Negative):
        node, sign = node.operand, -sign
    return sign * node.value if isinstance(node, n.Number) else None


def folded_stop(node: n.Range) -> n.Expr | None:
    """The second argument of `range`, if it can be had without adding 1 at run time.

    This is meaning as well as spelling: `[0:n - 1]` never computes `n - 1`.
    """
    last = node.last
    if (value := literal_value(last)) is not None:
        stop = int(value) + 1
        number = n.Number(last.at, abs(stop), str(abs(stop)))
        return n.Negative(last.at, number) if stop < 0 else number
    if isinstance(last, n.Binary) and last.operator == "-" and literal_value(last.right) == 1:
        return last.left
    return None
