"""The edits that add a missing statement: a copy of another one, or the reset of what that sets."""

import keyword
import operator
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from harness.explain.ingredients import Ingredients
from harness.explain.operands import field_name, target, variables
from harness.explain.tracing.statements import SourceText, Statement, split_source
from harness.mutate.change import Edit

_MOST_ADDITIONS = 24
_RESET, _COPY = 0.4, 0.15
_CONTINUING = ("elif", "else", "except", "finally", "case")
_DEFINING = ("def", "async", "class", "@", "import", "from")
_NO_NEIGHBOUR = (*_CONTINUING, *_DEFINING)
_JUMPING = ("return", "raise", "break", "continue")


class Addition(NamedTuple):
    """A statement that may be missing somewhere."""

    text: str
    weight: float
    origin: Statement
    """The one that it is made from."""
    variables: set[str]


def additions(
    source: SourceText, scores: Mapping[int, float], stock: Ingredients, *, is_eml: bool
) -> list[Addition]:
    """Return those that are made from the most suspect statements. `scores` is by line."""
    found: dict[str, Addition] = {}
    least = min(scores.values(), default=0)
    for statement in sorted(source.statements, key=lambda each: -scores.get(each.line, least)):
        if len(statement.lines) > 1 or keyword.iskeyword(statement.keyword):
            continue
        if (written := target(statement)) and (value := stock.initial.get(field_name(written))):
            name = source.written(written[0], written[-1])
            reset = f"{value} => {name}" if is_eml else f"{name} = {value}"
            found.setdefault(reset, Addition(reset, _RESET, statement, {written[0].text}))
        if written or statement.tokens[-1].text == ")":
            copy = source.written(statement)
            found.setdefault(copy, Addition(copy, _COPY, statement, variables(statement)))
    return list(found.values())[:_MOST_ADDITIONS]


def insertions(
    source: SourceText, executed: Collection[Statement], additions: Sequence[Addition]
) -> Iterator[tuple[Addition, Statement, float, Edit]]:
    """Yield each way to put an addition beside an executed statement, with its weight.

    The places in one block often do the same, so all but the most fitting weigh little.
    """
    visible = defaultdict[Statement | None, set[str]](set)
    for statement in source.statements:
        visible[statement.function] |= variables(statement)
    blocks = [
        (usable, block[-1])
        for block in _blocks(source)
        if (usable := [s for s in block if s in executed and s.keyword not in _NO_NEIGHBOUR])
    ]
    for addition in additions:
        new = split_source(addition.text).statements[0]
        for block, last in blocks:
            if addition.variables <= visible[block[0].function] | visible[None]:
                fits = {each: _fit(new, each) for each in block}
                for rank, statement in enumerate(sorted(block, key=lambda each: -fits[each]), 1):
                    edits = _edits(source, statement, addition.text, is_last=statement is last)
                    for count, edit in enumerate(edits, 1):
                        weight = addition.weight * fits[statement] / (rank * count)
                        yield addition, statement, weight, edit


def _blocks(source: SourceText) -> Iterator[list[Statement]]:
    stack: list[list[Statement]] = []
    for statement in source.statements:
        while stack and stack[-1][0].indent > statement.indent:
            yield stack.pop()
        if not stack or stack[-1][0].indent < statement.indent:
            stack.append([])
        stack[-1].append(statement)
    yield from stack


def _fit(new: Statement, neighbour: Statement) -> float:
    """Like stands with like: a field is set beside others of its object, and of its value."""
    if neighbour.keyword == "pass":
        return 4
    if not (target(new) and target(neighbour)):
        return 0.3
    values = ([t.text for t in each.tokens if t not in target(each)] for each in (new, neighbour))
    is_same_object = target(new)[0].text == target(neighbour)[0].text
    return (0.7 if is_same_object else 0.4) * (2.5 if operator.eq(*values) else 1)


def _edits(source: SourceText, statement: Statement, text: str, *, is_last: bool) -> Iterator[Edit]:
    start, end, line_end = statement.start, statement.end, f"\n{source.margin(statement)}"
    if statement.keyword == "pass":
        yield Edit(start, end, text)
        return
    yield Edit(start, start, f"{text}{line_end}")
    if is_last and statement.keyword not in _JUMPING and source.text[end - 1] != ":":
        yield Edit(end, end, f"{line_end}{text}")
