"""The LALR parser, with its tables cached: building them takes longer than most programs run.

Lark's `cache=True` is not used. It unpickles a guessable file in the shared temporary folder,
writes it non-atomically, and logs a traceback, into someone's transcript, when that goes wrong.
"""

import io
from functools import cache
from pathlib import Path

import lark

from eml_interp.cache import cached

_GRAMMAR = Path(__file__).with_name("grammar.lark")


@cache
def lalr_parser() -> lark.Lark:
    return cached(f"tables of lark {lark.__version__}", _build, _dump, _load)


def _build() -> lark.Lark:
    grammar = _GRAMMAR.read_text(encoding="utf-8")
    # The contextual lexer would accept `x = if` and `for x iny`.
    return lark.Lark(grammar, start="module", parser="lalr", lexer="basic")


def _dump(parser: lark.Lark) -> bytes:
    parser.save(tables := io.BytesIO())
    return tables.getvalue()


def _load(tables: bytes) -> lark.Lark:
    return lark.Lark.load(io.BytesIO(tables))
