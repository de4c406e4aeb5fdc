"""The scopes of a module, and the bindings that each use of a name can refer to."""

from __future__ import annotations

from eml_interp.syntax import nodes as n
from eml_interp.syntax.source import Position


def bound_by(node: n.Node) -> list[tuple[str, Position]]:
    """Return the names that a node itself binds or changes, each with its place."""
    match node:
        case n.Assign(target=name) | n.Augment(target=name) | n.Overlay(target=name):
            return [(name.id, name.at)] if isinstance(name, n.Name) else []
        case n.For() | n.With() | n.Handler() | n.Sum() | n.Comprehension() if node.variable:
            return [(node.variable.id, node.variable.at)]
        case n.Function():
            return [(node.name, node.at), *((each.id, each.at) for each in node.parameters)]
        case n.Class():
            return [(node.name, node.at)]
        case n.Import():
            return [(node.module, node.at)]
    return []
