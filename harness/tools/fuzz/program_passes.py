"""The passes that make a failing program smaller.

Hypothesis could shrink its own choices instead, but every try costs a process of each
implementation. Cuts along the syntax get further, in a small share of the tries.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import eml_interp
from eml_interp import nodes
from harness.fuzz.engines import as_file
from harness.mutate.spans import Spans
from harness.shrink.reducer import Reducer, Reduction

_INDENT = "    "
_CLAUSES = ("elif ", "else:", "except", "finally:")
_SIMPLEST = ("2", "3", "[]", '""')
_IN_ASCII = ("×*", "−-", "⇒=>", "≥>=", "≤<=", "≠!=", "∈in", "∧and", "∨or", "⁰^0", "²^2", "³^3")
"""Each is a display form, followed by its spelling in ASCII."""


def reduce_program(
    text: str, is_interesting: Callable[[str], bool], deadline: float = math.inf
) -> Reduction[str]:
    """Shrink a program. A text is simpler if it has fewer bytes or, with as many, sorts first."""

    def oracle(texts: Sequence[str]) -> list[str | None]:
        return [each if _is_valid(each) and is_interesting(each) else None for each in texts]

    cuts = (
        _keep_one_end,
        _remove_statements,
        _isolate_expressions,
        _simplify_expressions,
        _use_ascii,
    )
    return Reducer(text, _sort_key, [lambda _: cuts], oracle, deadline).run()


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
    spans, expressions = _expressions(text)
    for node in (e for e in expressions if not isinstance(e, nodes.Name | nodes.Number)):
        first, last = spans.of(node)
        yield (output := f"{spans.written(first, last)}^0\n")
        *before, line = _lines(text[: spans.tokens[first].end])
        yield "".join([*before, _indent(line), output])


def _simplify_expressions(text: str) -> Iterator[str]:
    spans, expressions = _expressions(text)
    for node in expressions:
        first, last = spans.of(node)
        parts = [spans.written(*spans.of(each)) for each in _operands(node)]
        is_bracketed = first and spans.tokens[first - 1].text == "("
        for replacement in (*_SIMPLEST, *parts, spans.written(first, last)):
            if is_bracketed and spans.tokens[last + 1].text == ")":
                yield spans.edit(first - 1, last + 1, replacement).applied(text)
            yield spans.edit(first, last, replacement).applied(text)


def _use_ascii(text: str) -> Iterator[str]:
    """Respell each display form, so that one is left only if it is part of the fault."""
    return (text.replace(each[0], each[1:]) for each in _IN_ASCII)


def _operands(node: nodes.Node) -> list[nodes.Expr]:
    """Return the operands, except names: a name may hold an exception, whose message varies."""
    return [
        n
        for n in nodes.children(node)
        if isinstance(n, nodes.Expr) and not isinstance(n, nodes.Name)
    ]


def _expressions(text: str) -> tuple[Spans, list[nodes.Expr]]:
    with as_file(text) as entry:
        [module] = eml_interp.load(entry).modules
    return Spans(module), [each for each in nodes.walk(module.tree) if isinstance(each, nodes.Expr)]
