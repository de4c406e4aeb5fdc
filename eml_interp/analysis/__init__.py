"""The analysis of a parsed module. Both engines start from an `Analysed` module."""

from __future__ import annotations

from eml_interp.records import Record
from eml_interp.syntax import nodes as n
from eml_interp.syntax.diagnostics import CompileError, Diagnostic
from eml_interp.syntax.source import Source


class Support(Record):
    """What a module's expansion brings in ahead of its first statement."""

    functools: bool
    numpy: n.Node | None
    """The first matrix expression."""
    temporal: bool


class Variables(Record):
    """The names that a function uses."""

    function: n.Function
    own: tuple[str, ...]
    """Its parameters and locals, in the order in which a frame of CPython's holds them."""
    outer: tuple[str, ...]
    """The names that it takes from enclosing functions or from the module, sorted."""


class Analysed(Record):
    source: Source
    tree: n.Module
    declaring: frozenset[n.Node]
    """The assignments that are the first to their name in its scope."""
    imports: tuple[str, ...]
    support: Support
    diagnostics: tuple[Diagnostic, ...]
    variables: tuple[Variables, ...]
    assigned: tuple[str, ...]
    """The names of the variables and attributes that are set other than by `def` and `class`."""

    def assigns(self, overlay: n.Overlay) -> bool:
        """Whether `x^+e` stands for `x = e` rather than for `x += e`."""
        is_list = isinstance(overlay.value, n.List | n.Range | n.Comprehension)
        return overlay.operator == "+" and (is_list or overlay in self.declaring)

    def require_valid(self) -> Analysed:
        if errors := [each for each in self.diagnostics if each.is_error]:
            raise CompileError(errors)
        return self
