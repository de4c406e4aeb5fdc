"""What a program is made of, by which findings are grouped."""

import re
from typing import TypeAlias

import eml_interp
from eml_interp import nodes

Construct: TypeAlias = frozenset[tuple[str, ...]]
"""The parts of a program, each as its name, and each nesting as outer part, place and inner part.

One program contains another's construct if its own is a superset.
"""

_PLAIN_TOKEN = re.compile(
    r"""[A-Za-z_][A-Za-z0-9_]*|\^?\d{1,3}|["'][a-z ]*["']|[^\w'"\x80-\U0010ffff]*"""
)


def construct_of(text: str) -> Construct:
    """Return a program's construct. Variables and plain literals are no part of it."""
    written = (text[token.start : token.end] for token in eml_interp.tokens(text))
    parts: set[tuple[str, ...]] = {(f"`{w}`",) for w in written if not _PLAIN_TOKEN.fullmatch(w)}
    for node in nodes.walk(eml_interp.parse(text)):
        if outer := _name(node):
            parts.add((outer,))
            for place, child in enumerate(nodes.children(node)):
                if inner := _name(child):
                    parts.add((outer, str(place), inner))
    return frozenset(parts)


def part_names(construct: Construct) -> list[str]:
    return sorted(part[0] for part in construct if len(part) == 1)


def _name(node: nodes.Node) -> str | None:
    match node:
        case nodes.Binary() | nodes.Compare() | nodes.Logical():
            return f"`{node.operator}`"
        case nodes.Augment():
            return f"`{node.operator}=`"
        case nodes.Overlay():
            return f"`^{node.operator}`"
        case nodes.Attribute():
            return f"`.{node.name}`"
        case nodes.Call(callee=nodes.Name(written=function)):
            return f"`{function}()`"
        case nodes.Constant(value=None | bool()):
            return f"`{node.value}`"
        case nodes.Name() | nodes.Number() | nodes.Constant():
            return None
        case nodes.Module() | nodes.Arm() | nodes.Evaluate() | nodes.Output(end=None):
            return None
    return type(node).__name__.lower()
