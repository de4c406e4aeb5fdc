"""How statements hold one another. Unlike `nodes.walk`, nothing here visits an expression."""

from __future__ import annotations

from eml_interp.syntax import nodes as n

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

_HOLDERS = {n.If, n.Arm, n.While, n.For, n.With, n.Try, n.Handler}
_LOOPS = (n.While, n.For)
EXITS = (n.Return, n.Break, n.Continue)


def clauses(body: Iterable[n.Node]) -> list[n.Node]:
    """The statements, arms and handlers of one scope, in source order."""
    found = []
    for node in body:
        found.append(node)
        if type(node) in _HOLDERS:
            found += clauses(_held(node))
    return found


def jumps(body: Iterable[n.Node], exits: Sequence[type] = EXITS) -> bool:
    """Whether a `return`, `break` or `continue` can leave these statements."""
    for node in body:
        kind = type(node)
        if kind in exits:
            return True
        if kind in _HOLDERS and jumps(_held(node), (n.Return,) if kind in _LOOPS else exits):
            return True
    return False


def _held(node: n.Node) -> Sequence[n.Node]:
    if isinstance(node, n.If):
        return node.arms + node.otherwise
    if isinstance(node, n.Try):
        return (*node.body, *node.handlers, *node.cleanup)
    assert isinstance(node, (n.Arm, n.While, n.For, n.With, n.Handler))
    return node.body
