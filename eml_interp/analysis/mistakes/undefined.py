"""Names that have no value where they are used, and members that an EML module does not have."""

import builtins
import difflib
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from eml_interp.analysis.decorators import TEMPORAL_NAMES
from eml_interp.analysis.issue import Issue
from eml_interp.analysis.lookalikes import left_of_equals
from eml_interp.analysis.mistakes.scopes import Folder, Scope, ScopedModule, only_binding
from eml_interp.syntax import nodes as n

_BUILT_INS = frozenset({*dir(builtins), "exit", "quit", "help", "PythonFinalizationError"} - {"_"})
_NAME_ERRORS = frozenset({"NameError", "UnboundLocalError"})
_MOST_CANDIDATES = 500


def find_undefined_names(scoped: ScopedModule, folder: Folder) -> Iterator[Issue]:
    """Yield a hint for the first such use of each name in each scope."""
    explained = _explained(scoped)
    reported: set[tuple[str, Scope]] = set()
    for node, (scope, _, handled) in scoped.contexts.items():
        if not isinstance(node, n.Name) or handled & _NAME_ERRORS or (node.id, scope) in reported:
            continue
        if cause := _why_unbound(node, scope, scoped, folder):
            reported.add((node.id, scope))
            if node not in explained:
                yield Issue(node.at, "HINT", *cause)


def find_missing_members(scoped: ScopedModule, folder: Folder) -> Iterator[Issue]:
    for node, (scope, _, handled) in scoped.contexts.items():
        if not isinstance(node, n.Attribute) or "AttributeError" in handled:
            continue
        module = folder.imported(only_binding(node.owner, scope)[0])
        if module and not (
            any(name in module.top.bindings for name in (node.name, "__getattr__"))
            or _is_implicit(node.name, module, folder)
        ):
            message = f"the module '{module.name}' has no '{node.name}'"
            yield Issue(node.at, "HINT", message, _similar(node.name, module.top.bindings))


def _why_unbound(
    name: n.Name, start: Scope, scoped: ScopedModule, folder: Folder
) -> tuple[str, str | None] | None:
    """Return a message and advice if the name can have no value here."""
    is_deferred = is_early = False
    for scope in start.outwards():
        is_function = isinstance(scope.node, n.Function)
        if name.id in scope.bindings:
            since = scope.bound_from.get(name.id)
            if since and (is_deferred or since < name.at):
                return None
            if is_function:
                return _used_too_early(name, scope)
            is_early = True
        is_deferred |= is_function
    if name.id in _BUILT_INS or _is_implicit(name.id, scoped, folder):
        return None
    if is_early:
        return _used_too_early(name, scoped.top)
    return f"'{name.written}' is not defined", _advice(name, start, scoped, folder)


def _used_too_early(name: n.Name, scope: Scope) -> tuple[str, str]:
    if any(name.id in outer.bindings for outer in islice(scope.outwards(), 1, None)):
        message = f"this function sets '{name.written}', so it cannot read the one outside it"
        return message, "pass the value in and return it, or keep it in a list, a dict or an object"
    return f"'{name.written}' has no value yet", "assign or define it before this line"


def _is_implicit(name: str, scoped: ScopedModule, folder: Folder) -> bool:
    """Return whether a module can have the name although its own text does not bind it."""
    support = scoped.module.support
    return (
        name.startswith("__")
        or (name == "np" and support.numpy is not None)
        or (name == "functools" and support.functools)
        or (name in TEMPORAL_NAMES and support.temporal)
        or any((owner, name) in folder.assigned_members for owner in (scoped.name, "builtins"))
    )


def _advice(name: n.Name, scope: Scope, scoped: ScopedModule, folder: Folder) -> str | None:
    after = scoped.module.source.line(name.at.line)[name.at.column - 1 + len(name.written) :][:3]
    if name.written == "list":
        return "`list` is the built-in only where it is called; for the type, write `type([])`"
    if after == "^+(":
        return f"`^+(…)` is a call; to assign, write `… => {name.written}`"
    if after[:1] == "." and (
        name.id in sys.stdlib_module_names or f"{name.id}.eml" in folder.modules
    ):
        return f"write `import {name.id}` first"
    match scope.node:
        case n.Function(is_method=True, parameters=(receiver, *_)) if scope.parent and (
            name.id in scope.parent.bindings or (receiver.id, name.id) in folder.assigned_members
        ):
            return f"did you mean `{receiver.written}.{name.id}`?"
    visible = chain.from_iterable(each.bindings for each in scope.outwards())
    return _similar(name.id, chain(sorted(_BUILT_INS), visible))


def _similar(name: str, candidates: Iterable[str]) -> str | None:
    close = difflib.get_close_matches(name, list(islice(candidates, _MOST_CANDIDATES)), 1, 0.75)
    return f"did you mean `{close[0]}`?" if close else None


def _explained(scoped: ScopedModule) -> set[n.Node]:
    """Return the names whose mistake the module's own diagnostics already point at."""
    places = {(each.line, each.column) for each in scoped.module.diagnostics}
    explained: set[n.Node] = set()
    for node in scoped.contexts if places else ():
        names: list[n.Node]
        match node:
            case n.Call():
                names = [name for name in map(left_of_equals, node.arguments) if name]
            case n.Evaluate():
                left = left_of_equals(node.value)
                names = list(n.walk(left)) if left else []
            case n.Overlay():
                names = [node.target]
            case _:
                continue
        if any((name.at.line, name.at.column) in places for name in names):
            explained.update(names)
    return explained
