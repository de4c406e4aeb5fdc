"""The names that nodes bind."""

from collections.abc import Iterable

from eml_interp.syntax import nodes as n


def bound_by(node: n.Node) -> tuple[str, ...]:
    """Return the names that a node binds or changes in the scope that it stands in."""
    match node:
        case n.Assign() | n.Augment() | n.Overlay() if isinstance(node.target, n.Name):
            return (node.target.id,)
        case n.For() | n.With() | n.Handler() if node.variable:
            return (node.variable.id,)
        case n.Function(name=name) | n.Class(name=name) | n.Import(module=name):
            return (name,)
    return ()


def bound_inside(node: n.Node) -> tuple[n.Name, ...]:
    """Return the names that a node binds in a scope of its own: parameters, or a loop name."""
    if isinstance(node, n.Function):
        return node.parameters
    return (node.variable,) if isinstance(node, n.Sum | n.Comprehension) else ()


def bound_anywhere(nodes: Iterable[n.Node]) -> set[str]:
    names: set[str] = set()
    for node in nodes:
        names.update(bound_by(node), (name.id for name in bound_inside(node)))
    return names
