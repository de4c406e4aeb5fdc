"""What the compiler knows at one point of a module."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from eml_interp.analysis import Analysed
from eml_interp.modules import Modules
from eml_interp.runtime.budgets import Depth, Steps
from eml_interp.runtime.frames import UNBOUND, Frame, Site
from eml_interp.runtime.scopes import Scope

if TYPE_CHECKING:
    from eml_interp.runtime.probes import Decision, Probes
    from eml_interp.runtime.tracing import Tracer


@dataclass(frozen=True)
class Run:
    """What all modules of a run share. No closure mentions an instrument that is absent."""

    modules: Modules
    depth: Depth
    steps: Steps | None
    tracer: Tracer | None
    probes: Probes | None
    own_builtins: Mapping[str, Any]
    """The built-in functions that stand in for the host's."""


@dataclass(frozen=True)
class Context:
    run: Run
    module: Analysed
    namespace: dict[str, Any]
    scope: Scope
    line: int = 1

    @property
    def site(self) -> Site:
        return Site(self.module.source, self.line, self.scope.name, self.snapshot)

    def snapshot(self, frame: Frame) -> dict[str, Any]:
        """What `locals()` returns."""
        if self.scope.kind == "module":
            return self.namespace
        values = dict(self.namespace) if self.scope.name == "<module>" else {}
        for kind, name, slot, _ in self.scope.visible():
            if kind == "member":
                values[name] = frame[slot].get(name, UNBOUND)
            else:
                values[name] = frame[slot][0] if kind == "cell" else frame[slot]
        return {name: value for name, value in values.items() if value is not UNBOUND}

    def decision_probe(self, node: Decision) -> Callable[[bool], None] | None:
        probes = self.run.probes
        return None if probes is None else probes.decision(self.module.source.name, node)

    def on(self, line: int) -> Context:
        return replace(self, line=line)

    def within(self, scope: Scope) -> Context:
        return replace(self, scope=scope)
