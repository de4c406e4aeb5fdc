"""Statements typed at a prompt, for the REPL and the debugger."""

from __future__ import annotations

import builtins
import re
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from eml_interp.analysis import Analysed
from eml_interp.analysis.passes import analyse
from eml_interp.syntax import nodes as n
from eml_interp.syntax.source import Source
from eml_interp.syntax.tables import lalr_parser

if TYPE_CHECKING:
    from eml_interp.host.imports import Engine

_DISPLAY = "__displayhook__"


def analyse_typed(text: str, name: str, namespace: Mapping[str, Any]) -> Analysed:
    """Analyse typed lines. A name counts as declared if it has a value at this moment."""
    declared = {key for key, value in namespace.items() if type(value) is not type(sys)}
    if "lst" in declared:
        declared.add("list")
    return analyse(Source.of(text, name), declared)


def run_typed(typed: Analysed, engine: Engine, namespace: dict[str, Any]) -> None:
    """Run typed lines. As at Python's prompt, an expression is shown and kept as `_`."""
    match typed.tree.body:
        case [n.Evaluate(at=at, value=value)]:
            namespace[_DISPLAY] = sys.displayhook
            shown = n.Evaluate(at, n.Call(at, n.Name(at, _DISPLAY, _DISPLAY), (value,)))
            typed = typed.replacing(tree=n.Module(at, (shown,)))
    engine.execute(typed, namespace)


def completions(text: str, namespace: Mapping[str, Any]) -> list[str]:
    """Return the ways to finish the name, or chain of attributes, at the end of `text`."""
    path = re.split(r"[^\w.]", text, flags=re.ASCII)[-1]
    *owners, start = path.split(".")
    variables = {**vars(builtins), **namespace}
    try:
        if owners:
            owner = variables[owners[0]]
            for attribute in owners[1:]:
                owner = getattr(owner, attribute)
            names = dir(owner)
        else:
            spellings = [each.pattern.value for each in lalr_parser().terminals]
            names = [*variables, *(word for word in spellings if word.isalpha())]
    except Exception:  # There is no such name, or a property has raised.
        return []
    shown = {name for name in names if start or not name.startswith("_")}
    return sorted(text + name[len(start) :] for name in shown if name.startswith(start))
