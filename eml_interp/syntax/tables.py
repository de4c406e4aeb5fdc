"""The LALR parser, with its tables cached: building them takes longer than most programs run.

Lark's `cache=True` is not used. It unpickles a guessable file in the shared temporary folder,
writes it non-atomically, and logs a traceback, into someone's transcript, when that goes wrong.
"""

import io
import os
import sys
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import lark
from platformdirs import user_cache_path

from eml_interp.files import write_atomically

_GRAMMAR = Path(__file__).with_name("grammar.lark")
# The contextual lexer would accept `x = if` and `for x iny`.
_OPTIONS = {"start": "module", "parser": "lalr", "lexer": "basic", "propagate_positions": True}


@cache
def lalr_parser() -> lark.Lark:
    grammar = _GRAMMAR.read_text(encoding="utf-8")
    key = f"{grammar}{_OPTIONS}{lark.__version__}{sys.implementation.cache_tag}".encode()

    # The cache is only a shortcut: whatever is wrong with it, the tables can be built again.
    with suppress(Exception):
        return _load(key)
    parser = lark.Lark(grammar, **_OPTIONS)
    with suppress(Exception):
        _save(parser, key)
    return parser


def _file(key: bytes) -> Path:
    return user_cache_path("eml-conformance") / f"grammar-{zlib.crc32(key):08x}.tables"


def _load(key: bytes) -> lark.Lark:
    with _file(key).open("rb") as stream:
        if hasattr(os, "getuid") and os.fstat(stream.fileno()).st_uid != os.getuid():
            raise PermissionError("a pickle of someone else's could run any code")
        content = zlib.decompress(stream.read())  # Its checksum catches a damaged file.
    if not content.startswith(key):
        raise ValueError("these are the tables of another grammar")
    return lark.Lark.load(io.BytesIO(content[len(key) :]))


def _save(parser: lark.Lark, key: bytes) -> None:
    file, tables = _file(key), io.BytesIO()
    parser.save(tables)
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(file, zlib.compress(key + tables.getvalue()))
