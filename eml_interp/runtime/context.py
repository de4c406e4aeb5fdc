"""What the compiler knows at one point of a module."""

from __future__ import annotations

from eml_interp.records import Record
from eml_interp.runtime.scopes import Scope, Site

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, Protocol, TypeVar

    from eml_interp.analysis import Analysed
    from eml_interp.host.imports import Modules
    from eml_interp.runtime.budgets import Depth, Steps
    from eml_interp.runtime.frames import Operand, Value
    from eml_interp.runtime.probes import Decision, Probes
    from eml_interp.runtime.tracing import Tracer
    from eml_interp.syntax import nodes as n

    _Closure = TypeVar("_Closure", bound=Callable[..., Any])

    class BlockCompiler(Protocol):
        """The type of `statements.block`, which is passed to the modules that it imports."""

        def __call__(
            self, body: n.Block, context: Context, end: object, bound: n.Name | None = None
        ) -> Value: ...


class RunState(Record):
    """The state that all modules of a run share. An instrument that is `None` costs nothing."""

    modules: Modules
    depth: Depth
    steps: Steps | None
    tracer: Tracer | None
    probes: Probes | None
    own_builtins: Mapping[str, Any]
    """The built-in functions that stand in for the host's."""


class Context:
    def __init__(self, run: RunState, module: Analysed, namespace: dict[str, Any]) -> None:
        """Make the context of a module's first line."""
        self.run = run
        self.module = module
        self.namespace = namespace
        self.variables = {each.function: each for each in module.variables}
        self.assigned = frozenset(module.assigned)
        self.scope = Scope.module()
        self.line = 1
        self._site = Site(module.source, self.line, self.scope)

    def on(self, line: int) -> Context:
        return self if line == self.line else self._moved(self.scope, line)

    def within(self, scope: Scope) -> Context:
        return self._moved(scope, self.line)

    def _moved(self, scope: Scope, line: int) -> Context:
        moved = object.__new__(Context)
        site = Site(self.module.source, line, scope)
        vars(moved).update(vars(self), scope=scope, line=line, _site=site)
        return moved

    def placed(self, closure: _Closure, node: n.Expr | None = None) -> _Closure:
        """Gives a new closure, whose first parameter is `frame`, its own copy of its code.

        The host tunes each code object to the types and callees that it meets, which a shared one
        meets all of. The copy also carries this site and the expression that it evaluates, as
        constants that it never reads. Tracebacks and traces find them there, so a run keeps no
        record of where it is.
        """
        code = closure.__code__
        closure.__code__ = code.replace(co_consts=(*code.co_consts, node, self._site))
        return closure

    def constant(self, value: object) -> Operand:
        slot = self.scope.layout.hold(value)
        return (lambda frame: value, -1) if slot is None else (None, slot)

    def decision_probe(self, node: Decision) -> Callable[[bool], None] | None:
        probes = self.run.probes
        return None if probes is None else probes.decision(self.module.source.name, node)
