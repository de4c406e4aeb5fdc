"""The `interp` engine."""

from __future__ import annotations

import builtins

from eml_interp.runtime.budgets import Depth, Steps
from eml_interp.runtime.context import Context, RunState
from eml_interp.runtime.cpython314 import replacements, restate, rules
from eml_interp.runtime.frames import ANYTHING
from eml_interp.runtime.statements import block
from eml_interp.syntax.diagnostics import InternalErrors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from eml_interp.analysis import Analysed
    from eml_interp.host import Changes
    from eml_interp.host.imports import Modules
    from eml_interp.runtime.probes import Probes
    from eml_interp.runtime.tracing import Tracer


class Interpreter:
    def __init__(
        self,
        modules: Modules,
        steps: Steps | None = None,
        tracer: Tracer | None = None,
        probes: Probes | None = None,
    ) -> None:
        own_builtins = replacements.BUILTINS | (tracer.builtins() if tracer else {})
        self._run = RunState(modules, Depth(), steps, tracer, probes, own_builtins)

    @property
    def depth(self) -> int:
        """How many of the program's calls are running."""
        return self._run.depth.used

    def prepare(self, changes: Changes) -> None:
        self._run.depth.enforce(changes)
        if self._run.tracer:
            self._run.tracer.watch_streams(changes)

    def execute(self, module: Analysed, namespace: dict[str, Any]) -> None:
        namespace.setdefault("__builtins__", vars(builtins))
        context = Context(self._run, module, namespace)
        with InternalErrors(module.source):
            body = block(module.tree.body, context, ANYTHING)
        frame = [namespace, *context.scope.layout.blank[1:]]
        if (doc := rules.docstring(module.tree.body)) is not None:
            namespace["__doc__"] = doc

        support = module.support
        if support.functools:
            namespace["functools"] = __import__("functools")
        if support.numpy:
            here = context.on(support.numpy.at.line)
            namespace["np"] = here.placed(lambda frame: self._run.modules.load("numpy"))(frame)
        if support.temporal:
            from eml_interp.runtime.temporal import Temporal

            namespace.update(Temporal(self._run.tracer).names())

        steps = self._run.steps
        try:
            self._run.depth.run(body, frame)
        except BaseException as error:
            restate(error)
            raise
        finally:
            # Even if something swallowed it, and then ended or raised without taking a step.
            if steps and steps.exceeded:
                raise steps.exceeded from None
