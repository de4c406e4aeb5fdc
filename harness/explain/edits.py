"""The small edits that may repair a statement, each with a weight for how often such a one does.

They are the changes of mutation testing, and others that undo a slip: a wrong name or constant,
a missing copy or conversion, a term too many, a statement in the wrong place.
"""

import keyword
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from itertools import pairwise, permutations
from typing import TypeAlias

from harness.explain.ingredients import Ingredients
from harness.explain.operands import ASSIGNING, field_name, operands, role
from harness.explain.tracing.statements import CLOSING, OPENING, SourceText, Statement, Token
from harness.mutate.change import Change, Edit

Weighted: TypeAlias = Iterator[tuple[float, Edit]]
_Names: TypeAlias = dict[tuple[bool, bool], list[str]]

_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_ALTERNATIVES = [
    _COMPARISONS,
    ("+", "-", "*", "%", "//"),
    ("if", "elif"),
    ("if", "while"),
    ("break", "continue", "return"),
    ("upper", "lower", "title", "capitalize", "casefold"),
    ("strip", "lstrip", "rstrip"),
    ("isalpha", "isalnum", "isdigit"),
    ("append", "extend", "appendleft"),
    ("pop", "popleft"),
    ("keys", "values", "items"),
    ("int", "round", "float", "abs"),
    ("min", "max", "sum", "len"),
    ("list", "sorted", "set", "reversed"),
]
_WRAPPERS = {
    "number": ("({} + 1)", "({} - 1)", "abs({})", "int({})", "round({})", "(0 - {})", "max({}, 0)"),
    "text": ("{}.lower()", "{}.strip()", "{}.upper()"),
    "container": ("{}.copy()", "list({})", "sorted({})", "list(reversed({}))"),
}
_ARITHMETIC = ("+", "-", "*", "/", "//", "%")
_FEW = 4


def repairs(
    source: SourceText, statement: Statement, changes: Iterable[Change], stock: Ingredients
) -> list[tuple[float, Edit]]:
    """Return the edits to try on one statement. `changes` are the file's mutations."""
    mutations = ((_weight(c), c.edit) for c in changes if c.line in statement.lines)
    names, best = _names(source, statement), dict[Edit, float]()
    for weight, edit in (
        *mutations,
        *_replacements(source, statement, names, stock),
        *_expressions(source, statement, names, stock),
        *_borrowings(source, statement, stock),
        *_rewrites(source, statement),
        *_narrowings(source, statement),
    ):
        if weight > best.get(edit, 0) and edit.replacement != source.text[edit.start : edit.end]:
            best[edit] = weight
    return [(weight, edit) for edit, weight in best.items()]


def _weight(change: Change) -> float:
    if "X" in change.edit.replacement and "X" not in change.description.split("becomes")[0]:
        return 0  # It spoils a string.
    if change.description == "statement dropped":
        return 2
    return 0.3 if "always" in change.description else 1


def _names(source: SourceText, statement: Statement) -> _Names:
    """Return, by role, the names that could stand in a statement, the nearest first."""
    defined = {each.tokens[1].text for each in source.statements if each.keyword == "def"}
    found = defaultdict[tuple[bool, bool], dict[str, None]](dict)
    for other in sorted(source.statements, key=lambda each: abs(each.line - statement.line)):
        is_visible = other.function is statement.function or not other.header
        for index, token in enumerate(other.tokens):
            is_attribute, is_called = use = role(other.tokens, index)
            is_usable = token.text in defined if is_called else is_attribute or is_visible
            if token.kind == "name" and not keyword.iskeyword(token.text) and is_usable:
                found[use][token.text] = None
    return {use: list(names) for use, names in found.items()}


def _numeric(names: _Names, stock: Ingredients) -> list[str]:
    """Return the nearest few variables that have held a number."""
    variables = names.get((False, False), [])
    return [name for name in variables if "number" in stock.kinds.get(name, ())][:_FEW]


def _replacements(
    source: SourceText, statement: Statement, names: _Names, stock: Ingredients
) -> Weighted:
    """Yield the edits that put one token in the place of another."""
    tokens, numbers = statement.tokens, _numeric(names, stock)
    for index, token in enumerate(tokens):
        word, use = token.text, role(tokens, index)
        options = [(0.25, each) for group in _ALTERNATIVES if word in group for each in group]
        literals = [each.text for each in stock.literals if each.kind == token.kind]
        if token.kind == "name" and word in names.get(use, ()):
            kinds = stock.kinds.get(word, set())
            alike = [each for each in names[use] if stock.kinds.get(each, set()) == kinds]
            options += [(0.8 / (1 + n / 2), each) for n, each in enumerate(alike[: 2 * _FEW])]
            options += [(0.1, each) for each in ("0", "1") if "number" in kinds and not use[0]]
        elif token.kind == "number":
            weight = 0.5 if word in stock.shared else 3
            options += [(weight / (1 + n), each) for n, each in enumerate(_nearest(word, literals))]
            own = [each.text for each in source.tokens if each.kind == "number"]
            options += [(0.15, each) for each in (*_nearest(word, own), *numbers, "0")]
        elif token.kind == "string":
            options += [(0.6, each) for each in get_close_matches(word, literals, 2, 0.7)]
            own = [each.text for each in source.tokens if each.kind == "string"]
            options += [(0.2, each) for each in get_close_matches(word, set(own), _FEW, 0.3)]
            wrong, right = stock.wording
            for match in re.finditer(re.escape(wrong), word) if wrong.strip() else ():
                options.append((1.5, word[: match.start()] + right + word[match.end() :]))
        elif word == "=" and index:
            options += [(0.3, "+=")]
        yield from ((weight, Edit(token.start, token.end, text)) for weight, text in options)


def _nearest(number: str, others: Iterable[str]) -> list[str]:
    def distance(other: str) -> tuple[float, str]:
        try:
            return abs(float(other) - float(number)) / (float(other) + float(number) + 1), other
        except ValueError:
            return 1, other

    return sorted(set(others) - {number}, key=distance)[:_FEW]


def _expressions(
    source: SourceText, statement: Statement, names: _Names, stock: Ingredients
) -> Weighted:
    """Yield the edits that wrap, unwrap, drop or swap operands."""
    tokens = statement.tokens
    words = [*(token.text for token in tokens), ""]
    spans = operands(statement)
    numbers = _numeric(names, stock)

    def written(span: range) -> str:
        return source.written(tokens[span.start], tokens[span.stop - 1])

    def edit(first: int, end: int, text: str) -> Edit:
        return Edit(tokens[first].start, tokens[end - 1].end, text)

    for span in spans:
        start, end, text = span.start, span.stop, written(span)
        is_target = words[end] in ASSIGNING or words[start - 1] in ("=>", "for", "def", "as")
        if (
            is_target
            or len(span) == len(tokens)
            or (len(span) == 1 and tokens[start].kind != "name")
        ):
            kinds = set()
        elif tokens[end - 1].kind == "name":
            kinds = stock.kinds.get(words[end - 1], {"container"})
        else:
            kinds = set(_WRAPPERS)
        for kind in sorted(kinds):
            for index, wrapper in enumerate(_WRAPPERS[kind]):
                weight = (0.6 if index < 2 else 0.15) / len(kinds)
                yield weight, edit(start, end, wrapper.format(text))
        for name in numbers if kinds == {"number"} else ():
            yield from ((0.06, edit(start, end, f"({text} {sign} {name})")) for sign in "+-")
        for literal in stock.literals[: 2 * _FEW] if "number" in kinds else ():
            if literal.kind == "number" and words[end] not in _ARITHMETIC:
                yield 0.05, edit(start, end, f"{text} + {literal.text}")
        if words[end - 1] in CLOSING:
            opening = _opening(words, end - 1)
            inside = [each for each in spans if opening < each.start < end]
            if opening == start + 1 or opening == start:  # A function's call, or parentheses.
                yield (
                    0.6,
                    edit(start, end, source.text[tokens[opening].end : tokens[end - 1].start]),
                )
                for each in inside if "," in words[opening:end] else ():
                    yield 0.15, edit(start, end, written(each))
            if opening > start and (words[opening] == "[" or words[opening - 2] == "."):
                yield 0.4, edit(opening if words[opening] == "[" else opening - 2, end, "")

    starting = {span.start: span for span in spans}
    for left in spans:
        if right := starting.get(left.stop + 1):
            sign = words[left.stop]
            one, other = (written(each) for each in (left, right))
            whole = left.start, right.stop
            if sign in (*_ARITHMETIC, "and", "or"):
                yield from ((0.7, edit(*whole, one)), (0.3, edit(*whole, other)))
            if sign in (",", "-", "/", "//", "+"):
                yield (
                    0.1 if sign == "+" else 0.4,
                    edit(*whole, f"{other} {sign} {one}".replace(" ,", ",")),
                )
            if sign in _ARITHMETIC and {words[left.start - 1], words[right.stop]} & {*_ARITHMETIC}:
                yield 0.5, edit(*whole, f"({one} {sign} {other})")
            if sign in ("==", "!="):
                yield 0.3, edit(*whole, f"{one}.lower() {sign} {other}.lower()")
            if sign == "/":
                yield 0.7, edit(*whole, f"divmod({one}, {other})[0]")


def _borrowings(source: SourceText, statement: Statement, stock: Ingredients) -> Weighted:
    """Yield the edits that use a nearby operand: in the place of one, or in a further condition."""

    def fields(of: Statement) -> Iterator[tuple[Sequence[Token], set[str]]]:
        for span in operands(of):
            operand = of.tokens[span.start : span.stop]
            if kinds := stock.kinds.get(field_name(operand)):
                yield operand, kinds

    near = [each for each in source.statements if each.function is statement.function]
    near.sort(key=lambda each: abs(each.line - statement.line - 0.1))
    others = {
        source.written(operand[0], operand[-1]): kinds
        for each in near
        for operand, kinds in fields(each)
    }
    for operand, kinds in fields(statement):
        own = source.written(operand[0], operand[-1])
        alike = [text for text in others if others[text] == kinds and text != own]
        for n, text in enumerate(alike[:_FEW]):
            yield 0.5 / (1 + n), Edit(operand[0].start, operand[-1].end, text)
    if statement.keyword in ("if", "elif", "while"):
        colon = statement.tokens[-1].start
        numbers = [text for text, kinds in others.items() if "number" in kinds]
        for one, other in permutations(numbers[:3], 2):
            for word in ("and", "or"):
                yield 0.1, Edit(colon, colon, f" {word} {one} < {other}")


def _narrowings(source: SourceText, statement: Statement) -> Weighted:
    """Yield the edits that give the `else` after this arm a test like the arm's own."""
    later = (each for each in source.statements if each.start > statement.start)
    following = next((each for each in later if each.indent <= statement.indent), statement)
    is_last_arm = (following.keyword, following.indent) == ("else", statement.indent)
    for token in statement.tokens if is_last_arm and statement.keyword in ("if", "elif") else ():
        before = source.text[statement.tokens[0].end : token.start]
        after = source.text[token.end : statement.end]
        for sign in _COMPARISONS if token.text in _COMPARISONS else ():
            yield 0.5, Edit(following.start, following.end, f"elif{before}{sign}{after}")


def _opening(words: Sequence[str], closing: int) -> int:
    depth = 0
    for index in reversed(range(closing + 1)):
        depth += (words[index] in CLOSING) - (words[index] in OPENING)
        if not depth:
            return index
    return closing


def _rewrites(source: SourceText, statement: Statement) -> Weighted:
    """Yield the edits that change the form of a statement, or move it."""
    start, end = statement.start, statement.end
    text = source.text[start:end]
    for pattern, replacement in (
        (r"(.+) => ([\w.\[\]\"]+)", r"\2 += \1"),
        (r"([\w.\[\]\"]+) [-+]= (.+)", r"\2 => \1"),
        (r"(.+) => ([\w.\[\]\"]+)", r"max(\2, \1) => \2"),
        (r"(.+) => ([\w.\[\]\"]+)", r"min(\2, \1) => \2"),
        (r"([\w.\[\]\"]+) = (.+)", r"\1 = max(\1, \2)"),
        (r"([\w.\[\]\"]+) = (.+)", r"\1 = min(\1, \2)"),
        (r"(\w+)\.sort\((.*)\)", r"\1 = sorted(\1, \2)"),
        (r"(\w+)\.sort\(\)", r"sorted(\1) => \1"),
        (r"(\w+)\.reverse\(\)", r"\1 = \1[::-1]"),
        (r"(.+)\.insert\(0, (.+)\)", r"\1.append(\2)"),
        (r"(if|elif|while) (.+):", r"\1 not (\2):"),
    ):
        if match := re.fullmatch(pattern, text):
            yield 0.6, Edit(start, end, match.expand(replacement))
    if text.endswith(":"):
        return
    for first, second in pairwise(source.statements):
        between = source.written(first, second)
        if statement in (first, second) and first.indent == second.indent and between[-1] != ":":
            swapped = [source.written(each) for each in (second, first)]
            gap = source.text[first.end : second.start]
            yield 0.3, Edit(first.start, second.end, gap.join(swapped))
        if statement is second and first.indent > second.indent:
            yield 0.3, Edit(start - statement.indent, start, source.margin(first))
        if statement is first and first.indent > second.indent and first.header:
            yield 0.3, Edit(start - statement.indent, start, source.margin(first.header))
