"""Reducing a failing program to the construct that shows the fault.

Hypothesis could shrink its own choices instead, but every try costs a process of each
implementation. Cuts along the syntax get further, in a small share of the tries.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import TypeAlias

import eml_interp
from eml_interp import nodes
from harness.search.budget import Budget
from harness.search.reducer import Reducer, Reduction

Construct: TypeAlias = frozenset[tuple[str, ...]]
"""The parts of a program, each as its name, and each nesting as outer part, place and inner part.

One program contains another's construct if its own is a superset.
"""

_PLAIN_TOKEN = re.compile(
    r"""[A-Za-z_][A-Za-z0-9_]*|\^?\d{1,3}|["'][a-z ]*["']|[^\w'"\x80-\U0010ffff]*"""
)
_INDENT = "    "
_CLAUSES = ("elif ", "else:", "except", "finally:")
_SIMPLEST = ("2", "3", "[]", '""')
_IN_ASCII = ("×*", "−-", "⇒=>", "≥>=", "≤<=", "≠!=", "∈in", "∧and", "∨or", "⁰^0", "²^2", "³^3")
"""Each is a display form, followed by its spelling in ASCII."""


def reduce_program(text: str, shows: Callable[[str], bool], budget: Budget) -> Reduction[str]:
    """Shrink a program. A text is simpler if it has fewer bytes or, with as many, sorts first."""

    def oracle(texts: Sequence[str]) -> list[str | None]:
        return [each if _is_valid(each) and shows(each) else None for each in texts]

    cuts = (_keep_one_end, _remove_statements, _isolate_expressions, _simplify, _use_ascii)
    return Reducer(text, _sort_key, [lambda _: cuts], oracle, budget.deadline).run()


def _sort_key(text: str) -> tuple[int, str]:
    return len(text.encode()), text


def _is_valid(text: str) -> bool:
    return not any(each.is_error for each in eml_interp.check(text))


def _lines(text: str) -> list[str]:
    """Split into logical lines, which a newline in brackets or in a string does not end."""
    starts, depth = [0], 0
    for token, following in pairwise(eml_interp.tokens(text)):
        depth += (token.text in ("(", "[", "{")) - (token.text in (")", "]", "}"))
        if not depth and (newline := text.rfind("\n", token.end, following.start)) >= 0:
            starts.append(newline + 1)
    return [text[start:end] for start, end in pairwise([*starts, len(text)])]


def _indent(line: str) -> str:
    return line.removesuffix(line.lstrip(" "))


def _keep_one_end(text: str) -> Iterator[str]:
    """Keep only the first 1, 2, 4 and so on of the statements, or only the last."""
    lines = _lines(text)
    starts = [n for n in range(1, len(lines)) if not lines[n].startswith((" ", *_CLAUSES))]
    for count in (2**n for n in range(len(starts).bit_length())):
        yield "".join(lines[: starts[count - 1]])
        yield "".join(lines[starts[-count] :])


def _remove_statements(text: str) -> Iterator[str]:
    """Drop or unwrap each statement: outermost first, then last first, as later ones need it."""
    lines = _lines(text)
    for start in sorted(range(len(lines)), key=lambda each: (_indent(lines[each]), -each)):
        clauses = list(_clauses(lines, start))
        before, after = lines[:start], lines[clauses[-1].stop :]
        yield "".join([*before, *after])
        for clause in clauses:
            block = [line.removeprefix(_INDENT) for line in lines[clause][1:]]
            yield "".join([*before, *block, *after])


def _clauses(lines: list[str], start: int) -> Iterator[slice]:
    """Yield the lines of each clause of the statement at `start`, such as `if` and `else`."""
    indent = _indent(lines[start])
    for end, line in enumerate([*lines[start + 1 :], ""], start + 1):
        if not line.startswith(indent + _INDENT):
            yield slice(start, end)
            if not line.startswith(tuple(indent + word for word in _CLAUSES)):
                return
            start = end


def _isolate_expressions(text: str) -> Iterator[str]:
    """Print each expression alone: as the whole program, or after the statements before it."""
    lines = _lines(text)
    ends = list(accumulate(map(len, lines)))
    for node, (start, end) in _expressions(text).items():
        if not isinstance(node, nodes.Name | nodes.Number):
            yield (output := f"{text[start:end]}^0\n")
            line = sum(each <= start for each in ends)
            yield "".join([*lines[:line], _indent(lines[line]), output])


def _simplify(text: str) -> Iterator[str]:
    """Replace an expression by an operand, unless that is a name, which may hold an exception."""
    spans = _expressions(text)
    for node, (start, end) in spans.items():
        operands = (n for n in nodes.children(node) if n in spans and not isinstance(n, nodes.Name))
        before, after = text[:start], text[end:]
        for new in (*_SIMPLEST, *(text[slice(*spans[each])] for each in (*operands, node))):
            if before.endswith("(") and after.startswith(")"):
                yield before[:-1] + new + after[1:]
            yield before + new + after


def _use_ascii(text: str) -> Iterator[str]:
    """Respell each display form, so that one is left only if it is part of the fault."""
    return (text.replace(each[0], each[1:]) for each in _IN_ASCII)


def _expressions(text: str) -> dict[nodes.Node, tuple[int, int]]:
    """Return the span of each, the outermost first."""
    spans = eml_interp.spans(text, tree := eml_interp.parse(text))
    return {each: spans[each] for each in nodes.walk(tree) if isinstance(each, nodes.Expr)}


def construct_of(text: str) -> Construct:
    """Return a program's construct. Variables and plain literals are no part of it."""
    written = (text[token.start : token.end] for token in eml_interp.tokens(text))
    parts: set[tuple[str, ...]] = {(f"`{w}`",) for w in written if not _PLAIN_TOKEN.fullmatch(w)}
    for node in nodes.walk(eml_interp.parse(text)):
        if outer := _name(node):
            parts.add((outer,))
            for place, child in enumerate(nodes.children(node)):
                if inner := _name(child):
                    parts.add((outer, str(place), inner))
    return frozenset(parts)


def part_names(construct: Construct) -> list[str]:
    return sorted(part[0] for part in construct if len(part) == 1)


def _name(node: nodes.Node) -> str | None:
    match node:
        case nodes.Binary() | nodes.Compare() | nodes.Logical():
            return f"`{node.operator}`"
        case nodes.Augment():
            return f"`{node.operator}=`"
        case nodes.Overlay():
            return f"`^{node.operator}`"
        case nodes.Attribute():
            return f"`.{node.name}`"
        case nodes.Call(callee=nodes.Name(written=function)):
            return f"`{function}()`"
        case nodes.Constant(value=None | bool()):
            return f"`{node.value}`"
        case nodes.Name() | nodes.Number() | nodes.Constant():
            return None
        case nodes.Module() | nodes.Arm() | nodes.Evaluate() | nodes.Output(end=None):
            return None
    return type(node).__name__.lower()
