"""The scopes of the modules in one folder, and what a name in them can stand for."""

from __future__ import annotations

import builtins
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from eml_interp.analysis import Analysed
from eml_interp.analysis.names import bound_by, bound_inside
from eml_interp.syntax import nodes as n
from eml_interp.syntax.source import Position

BUILT_INS = frozenset({*dir(builtins), "exit", "quit", "help", "PythonFinalizationError"} - {"_"})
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
    reads: dict[str, list[n.Name]] = field(default_factory=lambda: defaultdict(list))
    """For each name, its uses here and in inner scopes, except as the target of a statement."""

    def outwards(self) -> Iterator[Scope]:
        """Yield the scopes in which Python looks for a name that is used in this one."""
        yield self
        scope = self.parent
        while scope:
            if not isinstance(scope.node, n.Class):
                yield scope
            scope = scope.parent

    @property
    def is_deferred(self) -> bool:
        """Whether the scope's code runs only when a function is called."""
        return any(isinstance(scope.node, n.Function) for scope in self.outwards())

    def home(self, name: str) -> Scope | None:
        """Return the scope that a name which is used in this one belongs to."""
        return next((scope for scope in self.outwards() if name in scope.bindings), None)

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
        self.results: set[n.Node | None] = set()
        """The expressions that are printed, returned, or used in arithmetic."""
        self._last_call = Position(0, 0)
        """The last place at which the module's own statements may call one of its functions."""
        self._note_uses()

    def _note_uses(self) -> None:
        targets = set()
        for node, (scope, _, _) in self.contexts.items():
            match node:
                case n.Augment() | n.Overlay():
                    targets.add(node.target)
                case n.Name(id=name) if node not in targets and (home := scope.home(name)):
                    home.reads[name].append(node)
                case n.Binary():
                    self.results |= {node.left, node.right}
                case n.Output() | n.Return():
                    self.results.add(node.value)
                case n.Call() if (
                    not scope.is_deferred and getattr(node.callee, "id", "") not in BUILT_INS
                ):
                    self._last_call = node.at

    def home_if_bound(self, name: str, use: n.Node) -> Scope | None:
        """Return the scope that `name` belongs to, unless `use` may still find the built-in."""
        scope = self.contexts[use].scope
        home = scope.home(name)
        if home and isinstance(home.node, n.Module | n.Class):
            since = home.bound_from.get(name)
            runs_at = max(use.at, self._last_call) if scope.is_deferred else use.at
            return home if since and since < runs_at else None
        return home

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
            kinds = {each.kind.id if each.kind else "BaseException" for each in node.handlers}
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
        self.assigned_attributes: dict[str, list[n.Assign]] = {}
        self.assigned_members: set[tuple[str, str]] = set()
        """The `m` and `x` of each assignment to `m.x`, which can give a module a new name."""
        self.mentioned: set[tuple[str, str]] = set()
        """The `m` and `x` of each `m.x` or `a.m.x`. For `hasattr(a, "x")`, `m` is empty."""
        self.members: set[str] = set()
        """The names that the body of any class binds."""
        self.is_dynamic = any(scoped.is_dynamic for scoped in self.modules.values())
        """Whether an object may get attributes in ways that the text does not show."""
        for scoped in self.modules.values():
            for node in scoped.contexts:
                self._note(node, scoped)

    def _note(self, node: n.Node, scoped: ScopedModule) -> None:
        match node:
            case n.Assign(target=n.Attribute(owner=owner, name=name)):
                self.assigned_attributes.setdefault(name, []).append(node)
                if isinstance(owner, n.Name):
                    self.assigned_members.add((owner.id, name))
            case n.Attribute(name="__dict__" | "__setattr__" | "__bases__"):
                self.is_dynamic = True
            case n.Call(callee=n.Name(id="type"), arguments=(_, _, _)):
                self.is_dynamic = True
            case n.Attribute(owner=n.Name(id=owner_name) | n.Attribute(name=owner_name)):
                self.mentioned.add((owner_name, node.name))
            case n.Call(callee=n.Name(id="hasattr"), arguments=(_, n.Constant(value=str(name)))):
                self.mentioned.add(("", name))
            case n.Class():
                self.members.update(scoped.scopes[node].bindings)

    def imported(self, binding: n.Node | None) -> ScopedModule | None:
        """Return the EML module that a binding imports, if all of its names are known."""
        module = (
            self.modules.get(f"{binding.module}.eml") if isinstance(binding, n.Import) else None
        )
        return module if module and not module.is_dynamic else None


def only_binding(node: n.Node, scope: Scope) -> tuple[n.Node | None, Scope]:
    """Return the one statement that binds a name, if there is just one, and the scope of that."""
    if isinstance(node, n.Name) and (home := scope.home(node.id)):
        return home.only_binding(node.id), home
    return None, scope
