"""Calls with the wrong number of arguments, where the text shows which EML function is called."""

from collections.abc import Iterator
from typing import NamedTuple

from eml_interp.analysis.issue import Issue
from eml_interp.analysis.mistakes.scopes import Folder, Scope, ScopedModule, only_binding
from eml_interp.syntax import nodes as n

_TAKE_A_CLASS = ("__new__", "__init_subclass__", "__class_getitem__")


class Definition(NamedTuple):
    node: n.Node | None
    module: ScopedModule


class _Signature(NamedTuple):
    name: str
    parameters: tuple[n.Name, ...]
    is_bound: bool
    """Whether the first parameter receives the object, and not an argument."""


def find_wrong_calls(scoped: ScopedModule, folder: Folder) -> Iterator[Issue]:
    resolver = Resolver(scoped, folder)
    for node, (scope, _, handled) in scoped.contexts.items():
        if isinstance(node, n.Call) and "TypeError" not in handled:
            signature = resolver.signature(node.callee, scope)
            if signature and len(node.arguments) + signature.is_bound != len(signature.parameters):
                yield _wrong_call(node, signature)


def _wrong_call(call: n.Call, signature: _Signature) -> Issue:
    name, parameters, is_bound = signature
    names = [each.written for each in parameters]
    if is_bound and not names:
        message = f"'{name}' has no parameter to receive its object"
        return Issue(call.at, "HINT", message, "give the method `self` as its first parameter")
    count = len(names) - is_bound
    takes = f"{count} argument{'' if count == 1 else 's'}"
    message = f"'{name}' takes {takes}, but this call gives {len(call.arguments)}"
    advice = f"call it as `{name}({', '.join(names[is_bound:])})`"
    if is_bound and names[0] != "self":
        advice += f"; its first parameter, '{names[0]}', receives the object"
    return Issue(call.at, "HINT", message, advice)


class Resolver:
    """Follows only names that are bound once, and attributes that nothing assigns."""

    def __init__(self, scoped: ScopedModule, folder: Folder) -> None:
        self._scoped, self._folder = scoped, folder

    def signature(self, callee: n.Expr, scope: Scope) -> _Signature | None:
        if isinstance(callee, n.Attribute):
            method = self._member(self.class_of(callee.owner, scope), callee.name).node
            if isinstance(method, n.Function):
                return _Signature(method.name, method.parameters, is_bound=True)
        node, module = definition = self.definition(callee, scope)
        if isinstance(node, n.Function):
            return _Signature(node.name, node.parameters, is_bound=False)
        if isinstance(node, n.Class) and "__new__" not in module.scopes[node].bindings:
            if isinstance(initialiser := self._member(definition, "__init__").node, n.Function):
                return _Signature(node.name, initialiser.parameters, is_bound=True)
            is_assigned = "__init__" in self._folder.assigned_attributes
            if not is_assigned and "__init__" not in module.scopes[node].bindings:
                return _Signature(node.name, (), is_bound=False)
        return None

    def definition(self, node: n.Expr, scope: Scope) -> Definition:
        """Return what binds `name` or `name.member`."""
        name = node.owner if isinstance(node, n.Attribute) else node
        binding, _ = only_binding(name, scope)
        if (
            isinstance(name, n.Name)
            and (self._scoped.name, name.id) in self._folder.assigned_members
        ):
            binding = None
        definition = Definition(binding, self._scoped)
        return self._member(definition, node.name) if isinstance(node, n.Attribute) else definition

    def _member(self, owner: Definition, name: str) -> Definition:
        if name not in self._folder.assigned_attributes:
            if module := self._folder.imported(owner.node):
                return Definition(module.top.only_binding(name), module)
            if isinstance(owner.node, n.Class):
                return owner._replace(node=owner.module.scopes[owner.node].only_binding(name))
        return owner._replace(node=None)

    def class_of(self, value: n.Expr, scope: Scope) -> Definition:
        """Return the class of `self`, of `C(…)`, or of a name that is assigned only that."""
        binding, scope = only_binding(value, scope)
        match scope.node:
            case n.Function(is_method=True, parameters=(first, *_), name=name) if binding is first:
                if scope.parent and name not in _TAKE_A_CLASS:
                    return Definition(scope.parent.node, self._scoped)
        if isinstance(binding, n.Assign | n.Overlay):
            value = binding.value
        found = self.definition(value.callee, scope) if isinstance(value, n.Call) else None
        if found and isinstance(found.node, n.Class) and not self._member(found, "__new__").node:
            return found
        return Definition(None, self._scoped)
