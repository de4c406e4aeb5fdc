"""Python that happens to be valid EML, with another meaning. These get a `HINT`."""

from collections.abc import Iterator, Sequence

from eml_interp.analysis.issue import Issue
from eml_interp.syntax import nodes as n
from eml_interp.syntax.hints import ASSIGNMENT, PRINT_END


def find_lookalikes(nodes: Sequence[n.Node]) -> Iterator[Issue]:
    bound = {name.id for node in nodes for name in _bound_by(node)}
    for node in nodes:
        if isinstance(node, n.Evaluate) and _left_of_equals(node.value):
            yield Issue(node.at, "HINT", "this compares, and assigns nothing", ASSIGNMENT)
        elif isinstance(node, n.Call):
            yield from _keyword_arguments(node, bound)


def _keyword_arguments(call: n.Call, bound: set[str]) -> Iterator[Issue]:
    is_print = isinstance(call.callee, n.Name) and call.callee.id == "print"
    for argument in call.arguments:
        name = _left_of_equals(argument)
        if not isinstance(name, n.Name):
            continue
        if name.id not in bound or (is_print and name.id in ("end", "sep")):
            message = f"this compares '{name.written}'; it does not name an argument"
            hint = PRINT_END if is_print else "EML has no keyword arguments: pass it by position"
            yield Issue(name.at, "HINT", message, hint)


def _left_of_equals(node: n.Expr) -> n.Expr | None:
    """The `x` of an expression whose text starts `x =`."""
    match node:
        case n.Compare(operator="=", left=n.Name() | n.Index() | n.Attribute() | n.Tuple()):
            return node.left
        case n.Logical(operands=(first, *_)) | n.Conditional(test=first):
            return _left_of_equals(first)
    return None


def _bound_by(node: n.Node) -> tuple[n.Name, ...]:
    match node:
        case n.Assign(target=n.Name() as name) | n.Overlay(target=name):
            return (name,)
        case n.For() | n.With() | n.Handler() | n.Sum() | n.Comprehension() if node.variable:
            return (node.variable,)
        case n.Function():
            return node.parameters
    return ()
