"""Names that have no value where they are used, and modules and attributes that do not exist."""

import difflib
import sys
from collections.abc import Collection, Iterable, Iterator
from importlib.machinery import all_suffixes
from importlib.util import find_spec
from itertools import chain, islice

from eml_interp.analysis.decorators import TEMPORAL_NAMES
from eml_interp.analysis.issue import Issue
from eml_interp.analysis.lookalikes import left_of_equals
from eml_interp.analysis.mistakes.calls import Resolver
from eml_interp.analysis.mistakes.scopes import BUILT_INS, Folder, Scope, ScopedModule, only_binding
from eml_interp.syntax import nodes as n

SHARING = "pass the value in and return it, or keep it in a list, a dict or an object"
_NAME_ERRORS = frozenset({"NameError", "UnboundLocalError"})
_CATCH_ALL = frozenset({"Exception", "BaseException"})
_IMPORT_ERRORS = _CATCH_ALL | {"ImportError", "ModuleNotFoundError"}
_ATTRIBUTE_ERRORS = _CATCH_ALL | {"AttributeError"}
_ATTRIBUTE_HOOKS = ("__getattr__", "__getattribute__")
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


def find_missing_attributes(scoped: ScopedModule, folder: Folder) -> Iterator[Issue]:
    """Yield a hint for each attribute of an EML class, or of its object, that nothing sets."""
    resolver = Resolver(scoped, folder)
    for node, (scope, _, handled) in scoped.contexts.items():
        if not isinstance(node, n.Attribute) or handled & _ATTRIBUTE_ERRORS or "__" in node.name:
            continue
        if node.name in folder.assigned_attributes or ("", node.name) in folder.mentioned:
            continue
        kind, module = resolver.class_of(node.owner, scope)
        if kind is None and node.name not in dir(type):
            kind, module = resolver.definition(node.owner, scope)
        if not isinstance(kind, n.Class):
            continue
        members = module.scopes[kind].bindings
        # After `C.method(other)`, the `self` of a method may be an object of another class.
        is_shared = node.name in folder.members and any(
            (kind.name, member) in folder.mentioned for member in members
        )
        if not is_shared and members.keys().isdisjoint((node.name, *_ATTRIBUTE_HOOKS)):
            message = f"'{kind.name}' has no '{node.name}', and nothing sets it"
            known = chain(members, folder.assigned_attributes)
            yield Issue(node.at, "HINT", message, _similar(node.name, known))


def find_missing_modules(
    scoped: ScopedModule, folder: Folder, files: Collection[str]
) -> Iterator[Issue]:
    if ("sys", "path") in folder.mentioned:
        return
    for node, (_, _, handled) in scoped.contexts.items():
        if not isinstance(node, n.Import) or handled & _IMPORT_ERRORS:
            continue
        name = node.module
        is_beside = any(name + suffix in files for suffix in (".eml", "", *all_suffixes()))
        # numpy is an extra of this package, which a machine that only checks need not have.
        is_known = name in sys.stdlib_module_names or name in sys.modules or name == "numpy"
        if not (is_beside or is_known or find_spec(name)):
            own = sorted(file.removesuffix(".eml") for file in files if file.endswith(".eml"))
            advice = _similar(name, own) or _similar(name, sorted(sys.stdlib_module_names))
            message = f"there is no {name}.eml beside this file, and no Python module '{name}'"
            yield Issue(node.at, "HINT", message, advice)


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
    if name.id in BUILT_INS or _is_implicit(name.id, scoped, folder):
        return None
    if is_early:
        return _used_too_early(name, scoped.top)
    return f"'{name.written}' is not defined", _advice(name, start, scoped, folder)


def _used_too_early(name: n.Name, scope: Scope) -> tuple[str, str]:
    if any(name.id in outer.bindings for outer in islice(scope.outwards(), 1, None)):
        message = f"this function sets '{name.written}', so it cannot read the one outside it"
        return message, SHARING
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
    return _similar(name.id, chain(sorted(BUILT_INS), visible))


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
