"""How large and how deep a module may be. Within these, every CPython compiles its expansion.

So both engines, on every host, refuse the same programs.
"""

from typing import NamedTuple

from eml_interp.syntax import nodes as n
from eml_interp.syntax.source import Position

MAX_BRACKETS = 150
MAX_INDENTS = 99
MAX_DIGITS = 4000
MAX_ERRORS = 100
"""How many syntax errors are reported for one module."""
MAX_DEPTH = 1400
"""The greatest depth of the expansion's tree. Each chained operator and `elif` is a level."""
MAX_BLOCKS = 20
MAX_TRANSPOSES = 40
"""Each is a pair of brackets in the expansion."""

TOO_DEEP = f"more than {MAX_DEPTH:,} operators, calls and `elif`s are chained or nested here"
_BLOCKS = {n.While, n.For, n.With, n.Comprehension}


class _Nesting(NamedTuple):
    depth: int = 0
    blocks: int = 0
    transposes: int = 0


def find_excess(module: n.Module) -> tuple[Position, str] | None:
    pending: list[tuple[n.Node, _Nesting]] = [(module, _Nesting())]
    while pending:
        node, (depth, blocks, transposes) = pending.pop()
        kind = type(node)
        blocks = 0 if kind in (n.Function, n.Class) else blocks + (kind in _BLOCKS)
        transposes += kind is n.Transpose
        if depth > MAX_DEPTH:
            return node.at, TOO_DEEP
        if blocks > MAX_BLOCKS:
            return node.at, f"loops, `with` and `try` are nested more than {MAX_BLOCKS} deep here"
        if transposes > MAX_TRANSPOSES:
            return node.at, f"more than {MAX_TRANSPOSES} transposes are nested here"
        pending += reversed(_inside(node, _Nesting(depth + 1, blocks, transposes)))
    return None


def _inside(node: n.Node, here: _Nesting) -> list[tuple[n.Node, _Nesting]]:
    if type(node) is n.If:
        levels = [here._replace(depth=here.depth + index) for index in range(len(node.arms))]
        return [*zip(node.arms, levels, strict=True), *((s, levels[-1]) for s in node.otherwise)]
    if type(node) is n.Try:
        # As CPython counts, but for `finally`, whose code it doubles at each level.
        outer = bool(node.cleanup and node.handlers)
        parts = ((node.body, 1 + outer), (node.handlers, 2 + outer), (node.cleanup, 2))
        return [
            (child, here._replace(blocks=here.blocks + blocks))
            for children, blocks in parts
            for child in children
        ]
    return [(child, here) for child in n.children(node)]
