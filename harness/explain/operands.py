"""The parts of a statement that an edit takes as wholes: its operands, its target and its names."""

import keyword
from collections.abc import Sequence
from functools import lru_cache

from harness.explain.tracing.statements import CLOSING, OPENING, Statement, Token

ASSIGNING = ("=", "+=", "-=", "*=", "/=", "%=", "//=")


@lru_cache(maxsize=4096)
def operands(statement: Statement) -> list[range]:
    """Return each name, literal or bracket with the calls, items and attributes that follow it."""
    tokens, closers, stack = statement.tokens, {}, []
    for index, token in enumerate(tokens):
        if token.text in OPENING:
            stack.append(index)
        elif token.text in CLOSING and stack:
            closers[stack.pop()] = index
    found, inner = [], set()
    for start, token in enumerate(tokens):
        is_atom = token.kind != "sign" and not keyword.iskeyword(token.text)
        if start in inner or not (is_atom or start in closers):
            continue
        end = closers.get(start, start) + 1
        while end < len(tokens) - 1 and tokens[end].text in ("(", "[", "."):
            inner |= {end + 1 if tokens[end].text == "." else end}
            end = closers.get(end, end + 1) + 1
        found.append(range(start, end))
    return found


@lru_cache(maxsize=4096)
def target(statement: Statement) -> Sequence[Token]:
    """Return what a statement assigns to, or nothing."""
    words = ["", *(token.text for token in statement.tokens), ""]
    for span in operands(statement):
        if words[span.start] == "=>" or (not span.start and words[span.stop + 1] in ASSIGNING):
            return statement.tokens[span.start : span.stop]
    return ()


def field_name(operand: Sequence[Token]) -> str:
    """Return the variable, attribute or key that an operand ends with, or else an empty string."""
    if operand[-1].text == "]" and operand[-2].kind == "string":
        return operand[-2].text[1:-1]
    return operand[-1].text if operand[-1].kind == "name" else ""


def role(tokens: Sequence[Token], index: int) -> tuple[bool, bool]:
    """Say whether a name is an attribute, and whether it is called."""
    before, after = tokens[max(index - 1, 0)], tokens[min(index + 1, len(tokens) - 1)]
    return before.text == ".", after.text == "("


@lru_cache(maxsize=4096)
def variables(statement: Statement) -> set[str]:
    return {
        token.text
        for index, token in enumerate(statement.tokens)
        if token.kind == "name"
        and not (keyword.iskeyword(token.text) or any(role(statement.tokens, index)))
    }
