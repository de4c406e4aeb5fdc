"""Calls of a variable that holds no function, including those that only the expansion spells."""

import re
from collections.abc import Iterator

from eml_interp.analysis.issue import Issue
from eml_interp.analysis.mistakes.scopes import BUILT_INS, Folder, Scope, ScopedModule
from eml_interp.syntax import nodes as n

_IMPLIED: dict[type[n.Node], tuple[str, str, int | None]] = {
    n.Sum: ("Σ", "sum", 1),
    n.Range: ("[a:b]", "range", 2),
    n.Output: ("^0", "print", 1),
    n.Matrix: ("<M>", "np", None),
    n.Transpose: ("^T", "np", None),
}
"""For each form, its spelling, the name that its expansion uses, and its number of arguments."""
_MAY_BE_FUNCTIONS = n.Target | n.Call | n.Await | n.Conditional | n.Logical
_GIVE_DATA = {"abs", "float", "input", "int", "len", "list", "round", "sorted", "str", "sum"}
_CALL_MARK = re.compile(r"[\w.]+\s*(\^\s*\+|⁺)")


def find_hidden_built_ins(scoped: ScopedModule) -> Iterator[Issue]:
    """Yield a hint for the first form that each such variable breaks."""
    reported: set[tuple[str, Scope]] = set()
    for node, (scope, _, handled) in scoped.contexts.items():
        if type(node) not in _IMPLIED or "TypeError" in handled:
            continue
        form, name, count = _IMPLIED[type(node)]
        home = scoped.home_if_bound(name, node)
        if not home or (name, home) in reported:
            continue
        if not any(_is_replacement(each, name, count, scope) for each in home.bindings[name]):
            reported.add((name, home))
            line = home.bindings[name][0].at.line
            message = f"`{form}` uses Python's `{name}`, which the '{name}' of line {line} hides"
            yield Issue(node.at, "HINT", message, f"give your '{name}' another name")


def find_called_data(scoped: ScopedModule, folder: Folder) -> Iterator[Issue]:
    for node, (scope, _, handled) in scoped.contexts.items():
        if not isinstance(node, n.Call) or "TypeError" in handled:
            continue
        match callee := node.callee:
            case n.Name(id=name) if (scoped.name, name) not in folder.assigned_members and (
                home := scoped.home_if_bound(name, callee)
            ):
                signs = [_binds_data(each, scope) for each in home.bindings[name]]
                is_used_as_data = not scoped.results.isdisjoint(home.reads[name])
            case n.Attribute(owner=n.Name(id="self"), name=name) if name not in folder.members:
                signs = [_binds_data(a, scope) for a in folder.assigned_attributes.get(name, ())]
                is_used_as_data = False
            case _:
                continue
        is_data = bool(signs) and all(signs)
        # `x^+(…)` reads as an overlay, so one sign that `x` is data is enough.
        if _CALL_MARK.match(scoped.module.source.line(callee.at.line), callee.at.column - 1):
            is_data = any(signs) or (is_used_as_data and not _is_definition(name, scope))
        if is_data:
            advice = "`^+(…)` is a call too; to add, write `+= …`"
            if name in BUILT_INS:
                advice = f"it hides Python's `{name}`; give it another name"
            yield Issue(node.at, "HINT", f"this calls '{name}', which is not a function", advice)


def _binds_data(binding: n.Node, scope: Scope) -> bool:
    match binding:
        case n.Assign(value=value) | n.Overlay(value=value):
            return _is_data(value, scope)
        case n.For(over=over):
            return isinstance(over, n.Range)
    return isinstance(binding, n.Augment)


def _is_data(value: n.Expr, scope: Scope) -> bool:
    match value:
        case n.Constant(value=None):
            return False  # It often stands in for a function that is set later.
        case n.Call(callee=n.Name(id=name)):
            return name in _GIVE_DATA and not _is_definition(name, scope)
        case n.Binary(left=left, right=right):  # A class may compose functions with an operator.
            return any(isinstance(side, n.Number | n.Constant) for side in (left, right))
    return not isinstance(value, _MAY_BE_FUNCTIONS)


def _is_replacement(binding: n.Node, hidden: str, count: int | None, scope: Scope) -> bool:
    """Return whether a binding seems meant to take the place of what it hides."""
    match binding:
        case n.Function(parameters=parameters):
            return len(parameters) == count
        case n.Assign(value=value) | n.Overlay(value=value):
            if isinstance(value, n.Call) and isinstance(value.callee, n.Attribute):
                value = value.arguments[0] if value.arguments else value  # As `functools.partial`.
            while isinstance(value, n.Attribute):
                value = value.owner
            name = value.id if isinstance(value, n.Name) else ""
            is_variable = name != hidden and scope.home(name)
            return (name in BUILT_INS and not is_variable) or _is_definition(name, scope)
    return isinstance(binding, n.Class | n.Import)


def _is_definition(name: str, scope: Scope) -> bool:
    home = scope.home(name)
    return bool(home and isinstance(home.only_binding(name), n.Function | n.Class | n.Import))
