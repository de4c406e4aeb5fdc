"""Lark's parser, made to build our nodes as it reduces each rule.

Lark's own tree would be as large again, and `propagate_positions` would take a third of the time.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from lark import Token, Tree

from eml_interp.syntax.builder import Builder
from eml_interp.syntax.diagnostics import Diagnostic
from eml_interp.syntax.display import PlainText
from eml_interp.syntax.layout import offset
from eml_interp.syntax.limits import MAX_DEPTH, TOO_DEEP
from eml_interp.syntax.nodes import Module, Node
from eml_interp.syntax.spelling import Spelling
from eml_interp.syntax.tables import lalr_parser

# A chain is refused as soon as it is surely too long, however much more of it there is.
_LONGEST_STACK = 6 * MAX_DEPTH
_LAYOUT = frozenset({"_NEWLINE", "_INDENT", "_DEDENT"})


class Reductions:
    def __init__(self, plain: PlainText, errors: list[Diagnostic]) -> None:
        self.spelling = Spelling(plain)
        self._plain = plain
        self._builder = Builder(plain, errors)
        self._end = 0
        """Where the last token that the parser took ends, not counting layout."""
        self._next = 0
        """Where the token that the parser is about to take starts."""
        self._state = lalr_parser().parse_interactive("").parser_state
        self._stack: list[Any] = self._state.value_stack
        self._starts: list[int] = []
        """Where each item of the stack starts. A rule takes the place of its first part."""
        self._chains: dict[object, int] = {}
        """For a node that grew from its first part, as `a + b` and `a.b` do, how often it has."""
        settings = self._state.parse_conf
        settings.callbacks = {
            rule: partial(self._reduce, shape) for rule, shape in settings.callbacks.items()
        }

    def feed(self, token: Token) -> None:
        """Raises Lark's `UnexpectedToken`, or `CompileError`."""
        self._next = start = offset(token)
        self._state.feed_token(token)
        self._starts[len(self._stack) - 1 :] = [start]
        if token.type not in _LAYOUT:
            self._end = start + len(token)
        if len(self._stack) > _LONGEST_STACK:
            raise self._plain.error(start, "E_PARSE", TOO_DEEP)

    def finish(self, end: Token) -> Module:
        module: Module = self._state.feed_token(end, is_end=True)
        return module

    def _reduce(self, shape: Callable[[list[Any]], Any], parts: list[Any]) -> Any:
        if not parts:
            self._starts[len(self._stack) :] = [self._next]
        rule = shape(parts)
        if type(rule) is not Tree or rule.data.startswith("_"):
            return rule  # A node that the rule only passes on, or parts that its parent takes in.
        start = self._starts[len(self._stack)]
        built = getattr(self._builder, rule.data)(self._plain.position(start), *rule.children)
        if isinstance(built, Node):
            self.spelling.record(built, start, self._end, is_grouped=rule.data == "group")
        if parts and isinstance(parts[0], Node):
            self._chains[built] = length = self._chains.pop(parts[0], 0) + 1
            if length > MAX_DEPTH:
                raise self._plain.error(start, "E_PARSE", TOO_DEEP)
        return built
