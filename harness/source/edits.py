"""Small edits to a module. One table of operators makes them, for either language.

`mutate` makes the `MUTATIONS`, each of which keeps the numbers of all lines. `explain` also tries
the `REPAIRS`, which undo mistakes that people make.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from harness.source.tree import LINE_END, SIMPLE_STATEMENTS, Context, Node, NodeKind, Span, Tree

_WORDLIKE = re.compile(r"\w\w", re.ASCII)
_LAST_QUOTES = re.compile(r"""(?:\"\"\"|'''|"|')$""")
_LARGEST_NUMBER = 10**100


@dataclass(frozen=True)
class Edit:
    """A replacement for the characters of a text from `start` up to `end`."""

    start: int
    end: int
    replacement: str
    description: str = field(default="", compare=False)
    operator: str = field(default="", compare=False)
    line: int = field(default=0, compare=False)
    statement_line: int = field(default=0, compare=False)
    reached_by: range = field(default=range(0), compare=False)
    """A run that executes none of these lines cannot tell the edit from the original."""

    def applied(self, text: str) -> str:
        return f"{text[: self.start]}{self.replacement}{text[self.end :]}"


Proposals: TypeAlias = Iterator[tuple[Node | Span, str] | tuple[Node | Span, str, str]]
"""Each is what to replace, the text for it, and a description unless "A becomes B" will do."""


class Operator(NamedTuple):
    name: str
    kinds: tuple[NodeKind, ...]
    """Of the nodes that it applies to; none for all."""
    propose: Callable[[Tree, Context], Proposals]
    tier: int | None = 2
    """How soon `explain` tries it: first what deletes, as that is few edits and tells most."""


def edits(tree: Tree, operators: Sequence[Operator], lines: Collection[int] = ()) -> list[Edit]:
    """Return the edits, in the order of the text. Some may not compile.

    With `lines`, they are only those to the statements that start there.
    """
    found: dict[Edit, None] = {}
    for context in tree.nodes:
        if lines and tree.line_at(context.statement.span.start) not in lines:
            continue
        for operator in operators:
            if not operator.kinds or context.node.kind in operator.kinds:
                for proposal in operator.propose(tree, context):
                    edit = _edit(tree, context, operator.name, *proposal)
                    if edit.replacement != tree.text[edit.start : edit.end]:
                        found.setdefault(edit)
    return sorted(found, key=lambda edit: edit.start)


def _edit(
    tree: Tree, context: Context, operator: str, what: Node | Span, new: str, description: str = ""
) -> Edit:
    text, (start, end, word) = tree.text, what.span if isinstance(what, Node) else what
    description = (
        description
        or f"{word if isinstance(what, Span) and word else text[start:end]} becomes {new}"
    )
    if isinstance(what, Node):  # Later lines keep the numbers that a traceback shows.
        new += "".join(LINE_END.findall(text, start, end)[len(LINE_END.findall(new)) :])
        new = f"({new})" if what is not context.statement and LINE_END.search(new) else new
    if context.node.kind not in ("string", "character", "width"):
        start, end, new = tree.respelled(start, end, new)
        new = f" {new}" if _WORDLIKE.match(text[start - 1 : start] + new[:1]) else new
        new = f"{new} " if _WORDLIKE.match(new[-1:] + text[end : end + 1]) else new
    statement = context.statement
    reach = tree.lines_of(statement)
    if statement.binds and context.node is statement:
        whole = range(1, len(tree.line_starts) + 1) if tree.language.is_eml else reach
        reach = tree.lines_of(context.function) if context.function else whole
    first = tree.line_at(statement.span.start)
    return Edit(start, end, new, description, operator, tree.line_at(start), first, reach)


def as_operand(tree: Tree, node: Node) -> str:
    is_atom = node.kind in ("name", "attribute", "index", "whole slice", "call")
    return tree.written(node) if is_atom else f"({tree.written(node)})"


def last_name(node: Node) -> Span:
    """Return the place of a name, or of the name after an attribute's dot."""
    _, end, word = node.span
    return Span(end - len(word), end, word)


def _other_signs(tree: Tree, context: Context) -> Proposals:
    node, swaps = context.node, tree.language.swaps
    if node.kind == "arithmetic" and node.operands[0].kind == "string":
        return  # On a string, every other operator is merely a `TypeError`.
    for sign in node.signs:
        if node.kind != "augmented":
            yield from ((sign, other) for other in swaps.get(sign.word, ()))
        elif tree.language.is_eml:
            bare = sign.word.strip("^=")
            yield sign, sign.word.replace(bare, swaps[bare][0])
        else:
            yield from ((sign, f"{other}=") for other in (*swaps.get(sign.word[:-1], ()), ""))
    if tree.language.is_eml and [sign.word for sign in node.signs] == ["in"]:
        yield node, f"(not {tree.written(node)})", "in becomes not in"


def _other_function(tree: Tree, context: Context) -> Proposals:
    callee = context.node.operands[0]
    is_method_of_eml = tree.language.is_eml and callee.kind != "name"
    if (other := tree.language.opposites.get(callee.span.word)) and not is_method_of_eml:
        yield last_name(callee), other


def _other_value(tree: Tree, context: Context) -> Proposals:
    node, written = context.node, tree.written(context.node)
    if node.kind == "jump":
        yield node, "continue" if written == "break" else "break"
    elif node.kind == "truth":
        yield node, str(not node.value)
    elif node.kind == "width":
        yield node, (other := str(int(written) + 1)), f"{written} in a format becomes {other}"
    elif isinstance(number := node.value, int | float) and number < _LARGEST_NUMBER:
        for each in (number + 1, number - 1):
            if each != number and (each or not node.is_exponent):  # In EML, `x^0` prints.
                yield (
                    node,
                    repr(each),
                    f"{number if node.is_exponent else written} becomes {each!r}",
                )


def _other_text(tree: Tree, context: Context) -> Proposals:
    node, written = context.node, tree.written(context.node)
    if node.kind == "character":
        other = "Y" if written == "X" else "X"
        yield node, other, f"{written} in a table becomes {other}"
    elif quotes := _LAST_QUOTES.search(tree.text, node.span.start + 1, node.span.end):
        yield Span(quotes.start(), quotes.start()), "X", "string changed"


def _fixed_tests(tree: Tree, context: Context) -> Proposals:
    for test in context.node.tests:
        for truth in ("True", "False"):
            yield test, truth, f"condition always {truth.lower()}"


def _without_operand(tree: Tree, context: Context) -> Proposals:
    node, start = context.node, context.node.span.start
    if node.kind == "logical":
        word = node.signs[0].word
        for operand in node.operands:
            neutral = str(word == "and")
            yield operand, neutral, f"an operand of {word} becomes {neutral}"
    else:
        word = "not" if node.kind == "not" else "-"
        size = len(word) if tree.text.startswith(word, start) else 1
        yield Span(start, start + size), "", f"{word} dropped"


def _without_call(tree: Tree, context: Context) -> Proposals:
    node, language = context.node, tree.language
    if node.kind == "whole slice":
        yield node, as_operand(tree, node.operands[0]), "[:] dropped"
        return
    callee, *arguments = node.operands
    word, first = callee.span.word, tree.written(arguments[0]) if arguments else "*"
    is_conversion = word in ("list", "dict", "set") and not (
        callee.kind == "name" and arguments and arguments[0].kind in ("name", "attribute", "index")
    )
    if word in language.dropped_functions and not (is_conversion or first.startswith("*")):
        yield node, as_operand(tree, arguments[0]), f"{word}() dropped"
    elif word in language.dropped_methods and callee.kind == "attribute":
        yield node, as_operand(tree, callee.operands[0]), f"{word}() dropped"


def _without_statement(tree: Tree, context: Context) -> Proposals:
    yield context.node, "pass", "statement dropped"


MUTATIONS = (
    Operator("sign", ("arithmetic", "comparison", "logical", "augmented"), _other_signs, 1),
    Operator("function", ("call",), _other_function, 1),
    Operator("value", ("number", "truth", "width", "jump"), _other_value, 1),
    Operator("text", ("string", "character"), _other_text, None),
    Operator("test", (), _fixed_tests, 0),
    Operator("operand", ("logical", "not", "minus"), _without_operand, 0),
    Operator("call", ("call", "whole slice"), _without_call, 0),
    Operator("statement", SIMPLE_STATEMENTS, _without_statement, 0),
)
