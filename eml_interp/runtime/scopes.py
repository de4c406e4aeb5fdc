"""Names resolved to slots, by Python's rules."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from eml_interp.syntax import nodes as n


class Variable(NamedTuple):
    """`local` and `cell` live in `slot`; a class `member` lives in the namespace in that slot."""

    kind: Literal["global", "local", "cell", "member"]
    name: str
    slot: int = -1
    is_free: bool = False
    """Whether it is seen from an inner scope, which Python words differently when it is unbound."""


@dataclass
class Layout:
    """The slots of one frame. Class bodies and comprehensions borrow slots from their frame."""

    size: int = 0
    cells: list[int] = field(default_factory=list)
    captures: dict[int, int] = field(default_factory=dict)
    """For each slot of the enclosing frame whose cell is shared, the slot that holds it here."""

    def allocate(self) -> int:
        self.size += 1
        return self.size - 1

    def capture(self, outer_slot: int) -> int:
        if outer_slot not in self.captures:
            self.captures[outer_slot] = self.allocate()
        return self.captures[outer_slot]


@dataclass
class Scope:
    kind: Literal["module", "function", "class", "comprehension", "sum"] = "module"
    parent: Scope | None = None
    layout: Layout = field(default_factory=Layout)
    name: str = "<module>"
    prefix: str = ""
    """What the qualified name of a definition here starts with."""
    class_name: str = ""
    variables: dict[str, Variable] = field(default_factory=dict)

    def function(self, node: n.Function) -> Scope:
        """Its parameters take the first slots, in order."""
        prefix = f"{self.prefix}{node.name}.<locals>."
        scope = Scope("function", self, Layout(), node.name, prefix, self.class_name)
        shared = set(_mentioned_by_nested_functions(node.body))
        for written in (*(parameter.id for parameter in node.parameters), *_bound(node.body)):
            name = self.mangle(written)
            if name not in scope.variables:
                slot = scope.layout.allocate()
                # A private name may be spelled differently where it is shared.
                if is_shared := name in shared or "__" in name:
                    scope.layout.cells.append(slot)
                scope.variables[name] = Variable("cell" if is_shared else "local", name, slot)
        return scope

    def class_(self, node: n.Class) -> Scope:
        scope = Scope(
            "class", self, self.layout, node.name, f"{self.prefix}{node.name}.", node.name
        )
        namespace = self.layout.allocate()
        for name in map(scope.mangle, ("__module__", "__qualname__", *_bound(node.body))):
            scope.variables[name] = Variable("member", name, namespace)
        scope.variables["__class__"] = Variable("cell", "__class__", self.layout.allocate())
        return scope

    def loop(self, node: n.Sum | n.Comprehension) -> Scope:
        name = self.mangle(node.variable.id)
        variables = {name: Variable("local", name, self.layout.allocate())}
        kind: Literal["sum", "comprehension"] = (
            "sum" if isinstance(node, n.Sum) else "comprehension"
        )
        return Scope(kind, self, self.layout, self.name, self.prefix, self.class_name, variables)

    def mangle(self, name: str) -> str:
        """Inside `class A`, Python spells `__x` as `_A__x`."""
        owner = self.class_name.lstrip("_")
        is_private = name.startswith("__") and not name.endswith("__")
        return f"_{owner}{name}" if owner and is_private else name

    def resolve(self, name: str) -> Variable:
        return self._find(self.mangle(name), from_inside=False)

    def visible(self) -> Iterator[Variable]:
        """What `locals()` shows here."""
        if self.kind == "comprehension" and self.parent:
            yield from self.parent.visible()
        yield from (each for each in self.variables.values() if each.name != "__class__")

    def _find(self, name: str, *, from_inside: bool) -> Variable:
        variable = self.variables.get(name)
        if variable and not (from_inside and variable.kind == "member"):
            return variable
        if self.parent is None:
            return Variable("global", name)
        variable = self.parent._find(name, from_inside=True)
        if variable.kind == "global" or self.kind == "comprehension":
            return variable
        slot = self.layout.capture(variable.slot) if self.kind == "function" else variable.slot
        return variable._replace(slot=slot, is_free=True)


def _bound(body: n.Block) -> Iterator[str]:
    for node in n.walk(*body, skipping=(n.Function, n.Class)):
        match node:
            case n.Assign() | n.Augment() | n.Overlay() if isinstance(node.target, n.Name):
                yield node.target.id
            case n.For() | n.With() | n.Handler() if node.variable:
                yield node.variable.id
            case n.Function() | n.Class():
                yield node.name
            case n.Import():
                yield node.module


def _mentioned_by_nested_functions(body: n.Block) -> Iterator[str]:
    # These are looked up by constructs that do not spell them.
    implied = ("print", "range", "sum", "np")
    for function in n.walk(*body, skipping=(n.Function,)):
        if isinstance(function, n.Function):
            yield from implied
            yield from (node.id for node in n.walk(function) if isinstance(node, n.Name))
