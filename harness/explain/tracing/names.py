"""The variables and attributes that each statement reads and writes, as its bytecode tells."""

import dis
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType

from harness.explain.tracing.statements import Location, SourceText, Statement

COMPREHENSIONS = ("<genexpr>", "<listcomp>", "<setcomp>", "<dictcomp>")
"""The code of these counts as part of the statement that holds it."""

_VARIABLES = ("_FAST", "_NAME", "_GLOBAL", "_DEREF", "_CLOSURE")


@dataclass
class Usage:
    place: Location
    statement: Statement
    loaded: set[str] = field(default_factory=set)
    stored: dict[str, bool] = field(default_factory=dict)
    """For each variable, whether other code than this call's can see it."""
    attributes: set[str] = field(default_factory=set)
    assigned: set[str] = field(default_factory=set)
    """Those of the attributes that it sets."""
    guarded: set[str] = field(default_factory=set)
    """For a branch, the names whose values the statements in its block may change."""


def usages(code: CodeType, source: SourceText) -> dict[int, Usage]:
    """Return the usage of each of the code's statements, under each of the statement's lines."""
    found: dict[int, Usage] = {}
    for instruction, is_inner in _instructions(code):
        line = instruction.positions and instruction.positions.lineno
        if statement := source.by_line.get(line or 0):
            if statement.line not in found:
                usage = Usage(Location(code.co_filename, statement.line), statement)
                found.update(dict.fromkeys(statement.lines, usage))
            _note(found[statement.line], instruction, is_inner)
    for usage in found.values():
        header = usage.statement.header
        while header and header.is_branch and header.line in found:
            found[header.line].guarded |= _changed(usage)
            header = header.header
    return found


def _instructions(code: CodeType) -> Iterator[tuple[dis.Instruction, bool]]:
    for instruction in dis.get_instructions(code):
        yield instruction, False
        if type(inner := instruction.argval) is CodeType and inner.co_name in COMPREHENSIONS:
            yield from ((each, True) for each, _ in _instructions(inner))


def _note(usage: Usage, instruction: dis.Instruction, is_inner: bool) -> None:
    operation = instruction.opname
    if operation.endswith(("_ATTR", "_METHOD")) and type(instruction.argval) is str:
        usage.attributes.add(instruction.argval)
        if operation == "STORE_ATTR":
            usage.assigned.add(instruction.argval)
    elif any(each in operation for each in _VARIABLES):
        # From 3.13 on there are pairs, such as STORE_FAST_LOAD_FAST.
        verbs = [word for word in operation.split("_") if word in ("LOAD", "STORE")]
        names = instruction.argval if len(verbs) == 2 else [instruction.argval]
        for verb, name in zip(verbs, names, strict=False):
            if verb == "LOAD":
                usage.loaded.add(name)
            elif not is_inner:
                usage.stored[name] = "_FAST" not in operation


def _changed(usage: Usage) -> set[str]:
    """Return what a statement sets. A bare call, such as `a.b.append(c)`, may change any name."""
    statement = usage.statement
    only_reads = statement.is_branch or statement.keyword in ("return", "raise")
    if usage.stored or usage.assigned or only_reads or "print" in usage.loaded:
        return {*usage.stored, *usage.assigned}
    return (usage.loaded | usage.attributes) - {"self"}
