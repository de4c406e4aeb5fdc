"""Names resolved to slots, by Python's rules."""

from __future__ import annotations

from eml_interp.records import Record
from eml_interp.runtime.cpython314 import HOST_IS_OLDER
from eml_interp.runtime.frames import UNBOUND
from eml_interp.runtime.structure import clauses
from eml_interp.syntax import nodes as n

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from types import FrameType
    from typing import Any, Literal

    from eml_interp.analysis import Variables
    from eml_interp.runtime.frames import Frame
    from eml_interp.syntax.source import Source

_MAX_CONSTANTS = 24  # In one frame: every call copies them.


class Variable(Record):
    """`local` and `cell` live in `slot`; a class `member` lives in the namespace in that slot."""

    kind: Literal["global", "local", "cell", "member"]
    name: str
    slot: int
    is_free: bool
    """Whether it belongs to an enclosing scope, which changes the error when it is unbound."""


class FrameLayout:
    """The slots of one frame. Class bodies and comprehensions borrow slots from their frame."""

    def __init__(self) -> None:
        self.blank: Frame = []
        """The frame that a call starts with: its constants are set, and no variable is bound."""
        self.cells: list[int] = []
        self.captures: dict[int, int] = {}
        """For each shared cell's slot in the enclosing frame, the slot that holds it here."""
        self.surely_bound: dict[int, None] = {}
        """The locals that hold a value on every way to the statement that is being compiled."""
        self.transient: set[int] = set()
        """The slots that `except … as` unbinds, which are therefore never surely bound."""
        self._constants: dict[int, int] = {}

    def allocate(self, value: object = UNBOUND) -> int:
        self.blank.append(value)
        return len(self.blank) - 1

    def hold(self, constant: object) -> int | None:
        """Return a slot that always holds `constant`, or `None` if there is no room for one."""
        if id(constant) not in self._constants and len(self._constants) < _MAX_CONSTANTS:
            self._constants[id(constant)] = self.allocate(constant)
        return self._constants.get(id(constant))

    def keep_bound(self, count: int) -> None:
        """Forget all but the first `count` surely bound locals, after a block that may not run."""
        while len(self.surely_bound) > count:
            self.surely_bound.popitem()

    def capture(self, outer_slot: int) -> int:
        if outer_slot not in self.captures:
            self.captures[outer_slot] = self.allocate()
        return self.captures[outer_slot]


class Scope:
    def __init__(
        self,
        kind: Literal["module", "function", "class", "comprehension", "sum"],
        parent: Scope | None,
        layout: FrameLayout,
        name: str,
        prefix: str,
        class_name: str,
    ) -> None:
        self.kind = kind
        self.parent = parent
        self.layout = layout
        self.name = name
        self.prefix = prefix
        """What the qualified name of a definition here starts with."""
        self.class_name = class_name
        self.variables: dict[str, Variable] = {}
        self._resolved: dict[str, Variable] = {}

    @classmethod
    def module(cls) -> Scope:
        """Return the scope of a module. The first slot of its frame holds its namespace."""
        scope = cls("module", None, FrameLayout(), "<module>", "", "")
        scope.layout.allocate()
        return scope

    def function(self, variables: Variables) -> Scope:
        """Return the scope of a function defined here.

        A frame is a list, which releases its last item first. Its slots are so ordered that it
        releases the variables as the host would, and with them flushes files that were left open.
        """
        node = variables.function
        prefix, layout = f"{self.prefix}{node.name}.<locals>.", FrameLayout()
        scope = Scope("function", self, layout, node.name, prefix, self.class_name)
        parts = clauses(node.body)
        shared = set(_mentioned_by_nested_functions(parts))
        names = dict.fromkeys(map(scope.mangle, variables.own))
        slots = [layout.allocate() for _ in names]
        for name, slot in zip(names, slots[::-1] if HOST_IS_OLDER else slots, strict=True):
            # A private name may be spelled differently where it is shared.
            if is_shared := name in shared or "__" in name:
                layout.cells.append(slot)
            scope.variables[name] = Variable("cell" if is_shared else "local", name, slot, False)
        if self.kind != "module":
            for name in variables.outer:
                scope.resolve(name)
        for clause in parts:
            if isinstance(clause, n.Handler) and clause.variable:
                layout.transient.add(scope.resolve(clause.variable.id).slot)
        for parameter in node.parameters:
            scope.note_bound(parameter.id)
        return scope

    def class_(self, node: n.Class) -> Scope:
        prefix = f"{self.prefix}{node.name}."
        scope = Scope("class", self, self.layout, node.name, prefix, node.name)
        namespace = self.layout.allocate()
        for name in map(scope.mangle, ("__module__", "__qualname__", *_members(node))):
            scope.variables[name] = Variable("member", name, namespace, False)
        scope.variables["__class__"] = Variable("cell", "__class__", self.layout.allocate(), False)
        return scope

    def loop(self, node: n.Sum | n.Comprehension) -> Scope:
        kind: Literal["sum", "comprehension"] = (
            "sum" if isinstance(node, n.Sum) else "comprehension"
        )
        scope = Scope(kind, self, self.layout, self.name, self.prefix, self.class_name)
        name = self.mangle(node.variable.id)
        scope.variables[name] = Variable("local", name, self.layout.allocate(), False)
        scope.note_bound(node.variable.id)
        return scope

    def mangle(self, name: str) -> str:
        """Inside `class A`, Python spells `__x` as `_A__x`."""
        if not name.startswith("__") or name.endswith("__"):
            return name
        owner = self.class_name.lstrip("_")
        return f"_{owner}{name}" if owner else name

    def resolve(self, name: str) -> Variable:
        if name not in self._resolved:
            self._resolved[name] = self._find(self.mangle(name), from_inside=False)
        return self._resolved[name]

    def note_bound(self, name: str) -> None:
        """Record that reading `name` cannot fail from here to the end of the block."""
        variable, layout = self.resolve(name), self.layout
        if variable.kind == "local" and variable.slot not in layout.transient:
            layout.surely_bound[variable.slot] = None

    def snapshot(self, frame: Frame) -> dict[str, Any]:
        """Return what `locals()` gives in this scope."""
        if self.kind == "module":
            namespace: dict[str, Any] = frame[0]
            return namespace
        values = dict(frame[0]) if self.name == "<module>" else {}
        for variable in self._visible():
            held, name = frame[variable.slot], variable.name
            if variable.kind == "member":
                values[name] = held.get(name, UNBOUND)
            else:
                values[name] = held[0] if variable.kind == "cell" else held
        return {name: value for name, value in values.items() if value is not UNBOUND}

    def reachable(self, frame: Frame) -> dict[str, Any]:
        """Return the variables that code here can read, other than globals."""
        cells = [each for each in self._resolved.values() if each.kind == "cell"]
        values = {each.name: frame[each.slot][0] for each in cells}
        own = {} if self.kind == "module" else self.snapshot(frame)
        return {name: value for name, value in values.items() if value is not UNBOUND} | own

    def rebind(self, frame: Frame, name: str, value: Any) -> bool:
        """Set a variable of a running frame, and return whether it has one of that name."""
        variable = self.variables.get(name) or self._resolved.get(name)
        if variable is None or variable.kind == "global":
            return False
        if variable.kind == "local":
            frame[variable.slot] = value
        else:
            frame[variable.slot][0 if variable.kind == "cell" else name] = value
        return True

    def _visible(self) -> Iterator[Variable]:
        if self.kind == "comprehension" and self.parent:
            yield from self.parent._visible()
        yield from (each for each in self.variables.values() if each.name != "__class__")

    def _find(self, name: str, *, from_inside: bool) -> Variable:
        variable = self.variables.get(name)
        if variable and not (from_inside and variable.kind == "member"):
            return variable
        if self.parent is None:
            return Variable("global", name, -1, False)
        variable = self.parent._find(name, from_inside=True)
        if variable.kind == "global" or self.kind == "comprehension":
            return variable
        slot = self.layout.capture(variable.slot) if self.kind == "function" else variable.slot
        return Variable(variable.kind, variable.name, slot, True)


class Site:
    """Where a closure stands in the program. See `Context.placed`.

    The collector does not look inside code objects, so nothing here may lead to a run's values.
    """

    __slots__ = ("line", "scope", "source")

    def __init__(self, source: Source, line: int, scope: Scope) -> None:
        self.source = source
        self.line = line
        self.scope = scope


def site_of(host_frame: FrameType) -> Site | None:
    constants = host_frame.f_code.co_consts
    return constants[-1] if constants and type(constants[-1]) is Site else None


def frame_of(host_frame: FrameType) -> Frame:
    """Return the program's frame in a host frame with a `Site`: the closure's first argument."""
    frame: Frame = host_frame.f_locals[host_frame.f_code.co_varnames[0]]
    return frame


def expression_of(host_frame: FrameType) -> n.Expr | None:
    """Return the expression that a host frame with a `Site` evaluates, if it has one."""
    node: n.Expr | None = host_frame.f_code.co_consts[-2]
    return node


def _members(node: n.Class) -> Iterator[str]:
    for member in node.body:
        match member:
            case n.Assign(target=n.Name(id=name)) | n.Overlay(target=n.Name(id=name)):
                yield name
            case n.Function(name=name):
                yield name


def _mentioned_by_nested_functions(parts: Iterable[n.Node]) -> Iterator[str]:
    # These are looked up by constructs that do not spell them.
    implied = ("print", "range", "sum", "np")
    for clause in parts:
        if isinstance(clause, n.Class):
            yield from _mentioned_by_nested_functions(clause.body)
        elif isinstance(clause, n.Function):
            yield from implied
            yield from (node.id for node in n.walk(clause) if isinstance(node, n.Name))
