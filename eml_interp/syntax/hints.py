"""The EML spelling of what a Python programmer writes by habit, for text that does not parse."""

import keyword
import re
from typing import NamedTuple

from eml_interp.syntax.display import STRING_OR_COMMENT

ASSIGNMENT = "assign with `value => name`; in EML `=` compares"


class _Hint(NamedTuple):
    """Patterns for the line up to the offending token, and from that token on."""

    before: str
    after: str
    hint: str


_TARGET = r"^\s*[\w.\[\]\"]+\s*"
_COMPARISON = r"(?:[<>=!]=|<|(?<!=)>|=(?!>))"
_ONE_NAME = "import one bare name, `import m`, and write `m.name`"

# The first match wins.
_HINTS = (
    _Hint(r"^\s*", r"from\b", _ONE_NAME),
    _Hint(r"^\s*import\s+\w+\s*", r"as\b|,", _ONE_NAME),
    _Hint(r"^\s*import\s+\w+\s*", r"\.",
           'write `import importlib`, then `importlib.import_module("a.b") => b`'),
    _Hint(r"\b(?:[fF][rR]?|[rR][fF])", r"[\"']",
           'EML has no f-strings: write `"n = " + str(n)` or `"n = %d" % n`'),
    _Hint(r"\b(?:[bB][rR]?|[rR][bB])", r"[\"']", 'for bytes, write `"text".encode()`'),
    _Hint(r"\b[rRuU]", r"[\"']", "strings take no prefix; write a backslash as `\\\\`"),
    _Hint(r"/", r"/", "there is no `//`: write `divmod(a, b)[0]`, or `int(a / b)` to truncate"),
    _Hint(r"[\w)\]]\s*\*", r"\*", "write a power as `a^2`, or `pow(a, n)` if n is no literal"),
    _Hint(r"[(,]\s*", r"\*", "EML has no `*` or `**` arguments"),
    _Hint(r"\^\s*", r"[\w(]", "an exponent is a number literal; write `pow(a, n)`"),
    _Hint(r"[\d)]\s*", r"\^\s*-", "an exponent has no sign; write `pow(a, -1)` or `1 / a^2`"),
    _Hint(r"\S\s*", r"\^\s*[-+*/%]", "an overlay starts a statement, on a bare name; or use `+=`"),
    _Hint(r"\^\s*[\d.]+\s*", r"\^", "powers do not chain: write `(a^2)^3`"),
    _Hint(r"\S\s*", r"not\s+in\b", "there is no `not in`: write `not (a in b)`"),
    _Hint(r"", r"is\b", "there is no `is`: compare with `==` or `!=`"),
    _Hint(r"^\s*[^\s].*", r"if\b.*\belse\b", "write `a if c else b` as `c ? a : b`"),
    _Hint(r"[\w\]]\s*\+\+|[\w\]]\s*--", r"\s*$", "to count, write `n += 1` or `n -= 1`"),
    _Hint(r"\w\s*", r":=", ASSIGNMENT),
    _Hint(r"^\s*def\b.*", r"=", "parameters have no default values"),
    _Hint(r"^\s*def\b.*", r":|->", "EML has no type annotations"),
    _Hint(rf"{_TARGET}=(?![=>]).*", _COMPARISON, ASSIGNMENT),
    _Hint(rf"{_COMPARISON}.*", _COMPARISON, "comparisons do not chain: write `a < b and b < c`"),
    _Hint(r"^\s*class\s+\w+\s*", r"\(",
           'a class has no bases; for an exception, write `type("E", (Exception,), {}) => E`'),
    _Hint(r"\bfor\s+(\w+\s*)?", r"[,(]", "a loop has one name: write `pair[0]` and `pair[1]`"),
    _Hint(r"^\s*except\s*", r"\(", "a handler names one exception: write one for each"),
    _Hint(r"^\s*", r"else\b", "only an 'if' has an 'else'; loops and 'try' have none"),
    _Hint(r"\[[^\[\]]*:[^\[\]]*", r":",
           "there is no step here: write `xs[slice(a, b, step)]` or `range(a, b, step)`"),
    _Hint(r"\bSUM\s*\(.*\bin\s*", r"[^\[]",
           "Σ runs over `[a:b]`; or write `sum([e for x in xs])`"),
    _Hint(r"\S\s*", r"for\b", "only a list can be a comprehension, and it has one `for`"),
    _Hint(r"^\s*(?:if|elif|else|while|for|try|except|finally|with|def|class)\b.*:\s*", r"\S",
           "a block starts on a new line"),
    _Hint(r"", r"lambda\b", "there is no `lambda`: name the function with `def`"),
    _Hint(r"", r"(?:global|nonlocal)\b", "keep shared state in a list, a dict or an object"),
    _Hint(r"^\s*", r"assert\b", "write `if not (c):` and `raise AssertionError()`"),
    _Hint(r"^\s*", r"del\b", "there is no `del`: remove an item with `.pop(key)`"),
    _Hint(r"", r"&&|\|\||!", "write `and`, `or` and `not`"),
    _Hint(r"", r"[&|~]", "EML has no bitwise operators; sets have `.union` and `.intersection`"),
    _Hint(r"", r"\u2211", "that is the summation sign; EML has the Greek letter `Σ`, or `SUM`"),
    _Hint(r"", r";", "write one statement on each line"),
    _Hint(r"", r"\\", "to continue a line, put the expression in parentheses"),
    _Hint(r"", r"[\u2018-\u201f\xab\xbb]", "that is a curly quote; write a plain `\"` or `'`"),
    _Hint(r"", r"[\u2010-\u2015]", "that is a dash; write a plain `-`"),
    _Hint(r"", r"[^\S \t]", "it only looks like a space; write a plain one"),
    _Hint(r"", r"[\xad\u200b-\u200f\u2060\ufeff]", "it is invisible; delete it"),
)  # fmt: skip

_CHARACTERS_EACH_SIDE = 400
_EMAIL_HEADER = re.compile(
    r"^(From|To|Subject|Date|Received|Return-Path|Delivered-To|Message-ID|MIME-Version"
    r"|Content-Type):",
    re.IGNORECASE | re.MULTILINE,
)


def hint_for(text: str, offset: int) -> str | None:
    """Advice on the syntax error at `offset`, if it looks like a known habit."""
    before = STRING_OR_COMMENT.sub('""', text[:offset]).rpartition("\n")[2][-_CHARACTERS_EACH_SIDE:]
    after = text[offset:].partition("\n")[0][:_CHARACTERS_EACH_SIDE]
    for each in _HINTS:
        if re.match(each.after, after) and re.search(rf"(?:{each.before})$", before):
            return each.hint
    return None


def is_python_keyword(name: str) -> bool:
    return keyword.iskeyword(name) and name not in ("True", "False", "None")


def is_email(text: str) -> bool:
    """Whether `text` is the other kind of `.eml` file."""
    head = text.lstrip().partition("\n\n")[0]
    starts_with_header = re.match(r"[\w-]+:|From ", head) is not None
    return starts_with_header and len({name.lower() for name in _EMAIL_HEADER.findall(head)}) >= 2
