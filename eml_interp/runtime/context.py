"""What the compiler knows at one point of a module."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from eml_interp.analysis import Analysed
from eml_interp.modules import Modules
from eml_interp.runtime.budgets import Depth, Steps
from eml_interp.runtime.frames import Site
from eml_interp.runtime.scopes import Scope

if TYPE_CHECKING:
    from eml_interp.runtime.tracing import Tracer


@dataclass(frozen=True)
class Run:
    """What all modules of a run share. Without `steps` or `tracer`, no closure mentions them."""

    modules: Modules
    depth: Depth
    steps: Steps | None
    tracer: Tracer | None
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
        return Site(self.module.source, self.line, self.scope.name)

    def on(self, line: int) -> Context:
        return replace(self, line=line)

    def within(self, scope: Scope) -> Context:
        return replace(self, scope=scope)
