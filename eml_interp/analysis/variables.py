"""Where CPython keeps each function's variables, which decides the order of their release."""

import sys
from collections.abc import Iterator, Mapping, Sequence

from eml_interp.analysis import Variables
from eml_interp.analysis.names import bound_by
from eml_interp.syntax import nodes as n

_IMPLIED = {n.Output: "print", n.Range: "range", n.Sum: "sum", n.Matrix: "np", n.Transpose: "np"}
"""The names that the expansion of a node looks up, though the node does not spell them."""
_COMPREHENSIONS_ARE_FUNCTIONS = sys.version_info < (3, 12)


def find_variables(nodes: Sequence[n.Node]) -> tuple[Variables, ...]:
    """Return the variables of each function among `nodes`, which has parents before children."""
    found: dict[n.Function, Variables] = {}
    for node in reversed(nodes):
        if isinstance(node, n.Function):
            found[node] = _variables(node, found)
    return tuple(found.values())


def assigned_names(nodes: Sequence[n.Node]) -> tuple[str, ...]:
    """Return the names of the variables and attributes that an assignment or a loop sets."""
    names: dict[str, None] = {}
    for node in nodes:
        match node:
            case n.Assign(target=n.Attribute(name=name)):
                names[name] = None
            case n.Assign() | n.Overlay() | n.For() | n.With():
                names |= dict.fromkeys(bound_by(node))
    return tuple(names)


def _variables(function: n.Function, nested: Mapping[n.Function, Variables]) -> Variables:
    parameters = [parameter.id for parameter in function.parameters]
    statements = n.walk(*function.body, skipping=(n.Function, n.Class))
    bound = {*parameters, *(name for node in statements for name in bound_by(node))}
    uses = list(_uses(function.body, nested))
    cells = {name for name, is_inner in uses if is_inner} & bound
    plain = [name for name, _ in uses if name in bound and name not in cells]
    own = dict.fromkeys([*parameters, *plain, *sorted(cells)])
    return Variables(function, tuple(own), tuple(sorted({name for name, _ in uses} - bound)))


def _uses(body: n.Block, nested: Mapping[n.Function, Variables]) -> Iterator[tuple[str, bool]]:
    """Yield each use of a name as CPython compiles it, and whether it is in an inner scope."""
    pending: list[tuple[n.Node | str, frozenset[str], bool]]
    pending = [(statement, frozenset(), False) for statement in reversed(body)]
    while pending:
        node, hidden, is_inner = pending.pop()
        if isinstance(node, str | n.Name):
            if (name := node if isinstance(node, str) else node.id) not in hidden:
                yield name, is_inner
            continue
        if type(node) in _IMPLIED:
            yield _IMPLIED[type(node)], is_inner
        parts: list[n.Node | str]
        match node:
            case n.Function():
                yield from ((name, True) for name in nested[node].outer)
                parts = [*node.decorators, node.name]
            case n.Class():
                members = frozenset(name for each in node.body for name in bound_by(each))
                pending += [(each, members, True) for each in node.body]
                parts = [node.name]
            case n.Sum() | n.Comprehension():
                is_function = isinstance(node, n.Sum) or _COMPREHENSIONS_ARE_FUNCTIONS
                inside = [each for each in n.children(node) if each is not node.over]
                own = hidden | {node.variable.id}
                pending += [(each, own, is_inner or is_function) for each in inside]
                parts = [node.over]
            case n.For():
                parts = [node.over, node.variable, *node.body]
            case n.Import():
                parts = [node.module]
            case _:
                parts = list(n.children(node))
        pending += [(part, hidden, is_inner) for part in reversed(parts)]
