"""Watching a run from outside, for coverage and guided search."""

from collections.abc import Callable
from typing import Protocol

from eml_interp.syntax import nodes as n

Decision = n.Arm | n.While | n.For | n.Conditional | n.Comprehension | n.Handler


class Probes(Protocol):
    """Makes a callback for each node when its module is imported, to be called as the node runs."""

    def statement(self, file: str, node: n.Stmt) -> Callable[[], None]:
        """Return the callback that is called before the statement runs."""

    def decision(self, file: str, node: Decision) -> Callable[[bool], None]:
        """Return the callback that is told the outcome of a test, a `for`'s step or a handler."""

    def comparison(self, file: str, node: n.Compare) -> Callable[[object, object], None]:
        """Return the callback that is given both operands before they are compared."""
