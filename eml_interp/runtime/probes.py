"""Watching a run from outside, for coverage and guided search."""

from collections.abc import Callable
from typing import Protocol

from eml_interp.syntax import nodes as n

Decision = n.Arm | n.While | n.For | n.Conditional | n.Comprehension | n.Handler


class Probes(Protocol):
    """Asked once for each node as its module is imported; what it gives is called as that runs."""

    def statement(self, file: str, node: n.Stmt) -> Callable[[], None]:
        """Called before the statement."""

    def decision(self, file: str, node: Decision) -> Callable[[bool], None]:
        """Called with a test's truth, whether a `for` has another item, or if a handler matches."""

    def comparison(self, file: str, node: n.Compare) -> Callable[[object, object], None]:
        """Called with both operands, before they are compared."""
