"""The scopes of the modules in one folder, and what a name in them can stand for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from eml_interp.analysis import Analysed
from eml_interp.analysis.names import bound_by, bound_inside
from eml_interp.syntax import nodes as n
from eml_interp.syntax.source import Position

_REFLECTION = frozenset({"globals", "locals", "vars", "exec", "setattr", "__builtins__"})
_SCOPES = n.Function | n.Class | n.Sum | n.Comprehension


@dataclass(eq=False)
class Scope:
    node: n.Node
    parent: Scope | None
    bindings: dict[str, list[n.Node]] = field(default_factory=dict)
    """For each name, the statements that bind or change it. A parameter's is its `Name`."""
    bound_from: dict[str, Position] = field(default_factory=dict)
    """The first place at which a name can have a value. One that is only changed has none."""

    def outwards(self) -> Iterator[Scope]:
        """Yield the scopes in which Python looks for a name that is used in this one."""
        yield self
        scope = self.parent
        while scope:
            if not isinstance(scope.node, n.Class):
                yield scope
            scope = scope.parent

    def only_binding(self, name: str) -> n.Node | None:
        bindings = self.bindings.get(name, ())
        return bindings[0] if len(bindings) == 1 else None

    def bind(self, name: str, binding: n.Node, since: Position | None) -> None:
        self.bindings.setdefault(name, []).append(binding)
        if since:
            self.bound_from.setdefault(name, since)


class Context(NamedTuple):
    scope: Scope
    loop: Position | None = None
    """The start of the scope's outermost loop around the node."""
    handled: frozenset[str] = frozenset()
    """The exceptions that a `try` around the node names: the author expects these."""


class ScopedModule:
    def __init__(self, name: str, module: Analysed) -> None:
        self.name = name
        self.module = module
        self.top = Scope(module.tree, None)
        self.contexts: dict[n.Node, Context] = {}
        """Every node but the names that are only bound, in source order."""
        self.scopes: dict[n.Node, Scope] = {}
        pending: list[tuple[n.Node, Context]] = [(module.tree, Context(self.top))]
        while pending:
            node, context = pending.pop()
            self.contexts[node] = context
            for bound in bound_by(node):
                since = self._bound_from(node)
                context.scope.bind(bound, node, since and (context.loop or since))
            pending += reversed(list(self._children(node, context)))
        self.is_dynamic = any(isinstance(u, n.Name) and u.id in _REFLECTION for u in self.contexts)
        """Whether the module can bind names in ways that its text does not show."""

    def is_update(self, node: n.Node) -> bool:
        """Return whether a statement needs the old value of the name that it sets."""
        match node:
            case n.Assign(target=n.Name(id=target), value=value):
                while isinstance(value, n.Binary):
                    value = value.left
                return isinstance(value, n.Name) and value.id == target
            case n.Overlay():
                return not self.module.assigns(node)
        return isinstance(node, n.Augment)

    def _bound_from(self, node: n.Node) -> Position | None:
        if self.is_update(node):
            return None
        return node.target.at if isinstance(node, n.Assign) else node.at

    def _children(self, node: n.Node, context: Context) -> Iterator[tuple[n.Node, Context]]:
        inner = context
        if isinstance(node, _SCOPES):
            self.scopes[node] = scope = Scope(node, context.scope)
            inner = Context(
                scope, None, frozenset() if type(node) is n.Function else context.handled
            )
            for name in bound_inside(node):
                scope.bind(name.id, name, Position(0, 0))
        elif isinstance(node, n.For | n.While):
            inner = context._replace(loop=context.loop or node.at)
        elif isinstance(node, n.Try):
            kinds = {handler.kind.id for handler in node.handlers if handler.kind}
            guarded = context._replace(handled=context.handled | kinds)
            yield from ((statement, guarded) for statement in node.body)
            yield from ((clause, context) for clause in (*node.handlers, *node.cleanup))
            return
        unread = self._unread_names(node)
        for child in n.children(node):
            if child not in unread:
                is_outside = isinstance(child, n.Decorator) or child is getattr(node, "over", None)
                yield child, context if is_outside else inner

    def _unread_names(self, node: n.Node) -> set[n.Node | None]:
        match node:
            case n.Assign(target=n.Name()):
                return {node.target}
            case n.Overlay() if self.module.assigns(node):
                return {node.target}
            case n.For() | n.With() | n.Handler():
                return {node.variable}
            case n.Decorator(name=name) if name != "temporal_loop":
                return set(node.arguments)
        return set(bound_inside(node))


class Folder:
    """The modules that can import each other."""

    def __init__(self, modules: Mapping[str, Analysed]) -> None:
        self.modules = {
            file: ScopedModule(file.removesuffix(".eml"), module)
            for file, module in modules.items()
        }
        targets = [
            node.target
            for scoped in self.modules.values()
            for node in scoped.contexts
            if isinstance(node, n.Assign) and isinstance(node.target, n.Attribute)
        ]
        self.assigned_attributes = {target.name for target in targets}
        self.assigned_members = {
            (target.owner.id, target.name) for target in targets if isinstance(target.owner, n.Name)
        }
        """The `m` and `x` of each assignment to `m.x`, which can give a module a new name."""

    def imported(self, binding: n.Node | None) -> ScopedModule | None:
        """Return the EML module that a binding imports, if all of its names are known."""
        module = (
            self.modules.get(f"{binding.module}.eml") if isinstance(binding, n.Import) else None
        )
        return module if module and not module.is_dynamic else None


def only_binding(node: n.Node, scope: Scope) -> tuple[n.Node | None, Scope]:
    """Return the one statement that binds a name, if there is just one, and the scope of that."""
    if isinstance(node, n.Name):
        for each in scope.outwards():
            if node.id in each.bindings:
                return each.only_binding(node.id), each
    return None, scope
