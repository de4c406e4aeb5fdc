"""Strategies for expressions."""

import re
import sys
from dataclasses import dataclass, replace
from functools import cache
from string import Formatter
from typing import Self

from hypothesis import strategies as st

from harness.fuzz.forms import FORMS, LITERALS, PORTABLE_SPELLINGS, SHOWN, Form, Level

PARAMETERS = ("p", "q")
_DEEPEST = 3
_NOT_PORTABLE = re.compile("|".join(map(re.escape, PORTABLE_SPELLINGS)))


@dataclass(frozen=True)
class Scope:
    """What may be written at one place in a program."""

    has_matrices: bool
    values: tuple[tuple[str, str], ...] = ()
    """The variables that may be read, each as its kind and its text."""
    calls: tuple[str, ...] = ()
    """The forms that call a function of the program. Each gives an integer."""
    depth: int = 0
    """How many blocks enclose this place."""
    in_loop: bool = False
    in_function: bool = False
    in_try: bool = False
    is_portable: bool = False

    def spelled(self, text: str) -> str:
        """Return the text of a form, in its portable spelling if the program must be portable."""
        if not self.is_portable:
            return text
        return _NOT_PORTABLE.sub(lambda match: PORTABLE_SPELLINGS[match[0]], text)

    def named(self, kind: str) -> list[str]:
        return [name for each, name in self.values if each == kind]

    def with_value(self, kind: str, name: str) -> Self:
        return replace(self, values=tuple(dict.fromkeys((*self.values, (kind, name)))))


def pick(draw: st.DrawFn, count: int) -> int:
    """Draw an index below `count`."""
    return draw(_indices(count))


def filled(draw: st.DrawFn, text: str, scope: Scope, depth: int = _DEEPEST) -> str:
    """Return `text` with a generated expression in each hole."""
    parts = []
    for literal, kind, level in _parts(scope.spelled(text)):
        parts.append(literal)
        if kind:
            form = draw(_expression(kind, scope, depth))
            parts.append(f"({form.text})" if form.level < level else form.text)
    return "".join(parts)


@st.composite
def _expression(draw: st.DrawFn, kind: str, scope: Scope, depth: int) -> Form:
    if kind == "item":
        kind, scope = "int", _in_comprehension(scope).with_value("int", "i")
    if kind == "any" and (choice := pick(draw, len(SHOWN) + 2)) < len(SHOWN):
        kind = SHOWN[choice]

    is_leaf = kind in LITERALS and (depth <= 0 or pick(draw, 3 + depth) < 2)
    if is_leaf:
        names = scope.named(kind)
        leaves = names if names and pick(draw, 2) else LITERALS[kind]
        text = scope.spelled(leaves[pick(draw, len(leaves))])
        return Form(Level.SIGNED if text.startswith("-") else Level.POSTFIX, text)

    if kind == "int" and scope.calls and pick(draw, 4) == 3:
        form = Form(Level.POSTFIX, scope.calls[pick(draw, len(scope.calls))])
    else:
        form = FORMS[kind][pick(draw, len(FORMS[kind]))]
    return Form(form.level, filled(draw, form.text, scope, depth - 1))


def _in_comprehension(scope: Scope) -> Scope:
    """Return the scope of a comprehension, which before 3.12 may read no local but a parameter.

    There a comprehension is a function of its own, so an unbound local raises `NameError` and not
    `UnboundLocalError`.
    """
    if sys.version_info >= (3, 12) or not scope.in_function:
        return scope
    parameters = tuple(each for each in scope.values if each[1] in PARAMETERS)
    return replace(scope, values=parameters, calls=())


@cache
def _indices(count: int) -> st.SearchStrategy[int]:
    return st.integers(0, count - 1)


@cache
def _parts(text: str) -> list[tuple[str, str | None, Level]]:
    return [
        (literal, kind, Level[(level or "conditional").upper()])
        for literal, kind, level, _ in Formatter().parse(text)
    ]
