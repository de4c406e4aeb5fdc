"""The forms of expression that generated programs use, by the kind of value that they give.

A form is EML text with holes. `{int:sum}` takes an integer expression that binds at least as
tightly as a sum, so parentheses are written just where EML needs them.

No form has a value that Python's versions disagree on, or that depends on a hash or an address:
floats are never summed by `Σ`, and a set is shown only sorted.
"""

import re
from enum import IntEnum, auto
from typing import NamedTuple


class Level(IntEnum):
    """EML's precedence levels, loosest first."""

    CONDITIONAL = auto()
    OR = auto()
    AND = auto()
    NOT = auto()
    COMPARISON = auto()
    MEMBERSHIP = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGNED = auto()
    POWER = auto()
    POSTFIX = auto()


class Form(NamedTuple):
    level: Level
    text: str


def _forms(**by_level: list[str]) -> list[Form]:
    levels = {Level[name.rstrip("_").upper()]: texts for name, texts in by_level.items()}
    return [Form(level, text) for level, texts in levels.items() for text in texts]


LITERALS = {
    "int": ["2", "3", "7", "5", "1", "11", "0", "-4", "100", "-1", "12345678901234567890"],
    "small": ["2", "1", "0", "3", "-1", "-2"],
    "divisor": ["3", "7", "2", "5", "-3"],
    "float": ["0.5", "2.0", "3.14", ".1", "1e3", "-2.5", "1E-2", "0.0", "1e308"],
    "bool": ["True", "False"],
    "str": [
        '"ab"',
        '""',
        "'a b'",
        '"é≥Σ#"',
        r'"a\n\t\\\""',
        r"'\q\'\0'",
        '"""x"y"""',
        "'''x\ny'''",
    ],
    "list": ["[1, 2]", "[3, 1, 2,]", "[]"],
    "dict": ['{"a": 1}', '{"ab": 2, 3: 4,}', "{}"],
    "range": ["[1:3]", "[0:0]", "[2:1]", "[-1:1]"],
    "any": ["None", "()"],
}

# A hole named `item` is an integer expression that may use `i`.
FORMS = {
    "int": _forms(
        product=[
            "{int:product} * {int:signed}",
            "{int:product} % {divisor:signed}",
            "{int:product} * {int:signed}",
            "{int:product} % {divisor:signed}",
            "{int:product} % {int:signed}",
            "{int:product} × {bool:signed}",
        ],
        sum=["{int:sum} + {int:product}", "{int:sum} - {int:product}", "{int:sum} − {int:product}"],
        conditional=["{bool:or} ? {int} : {int}"],
        power=["{int:postfix}^2", "{int:postfix}³"],
        signed=["-2^2", "+{int:signed}"],
        postfix=[
            "({int})",
            "len({list})",
            "abs^+({int})",
            "max({int}, {int},)",
            "({list:sum} + [0])[0]",
            "({int}, {int}, {int}, {int})[{small}]",
            "{dict:postfix}.get({str}, {int})",
            "{str:postfix}.count({str})",
            "({int}).bit_length()",
            "Σ({item}, i in [{small}:{small}])",
            "SUM({item}, i ∈ [1:{small:sum} - 1])",
        ],
        or_=["{int:or} or {int:and}"],
        and_=["{int:and} and {int:not}"],
    ),
    "small": _forms(product=["{int:product} % 4"], sum=["len({list}) % 3 - 1"]),
    "divisor": _forms(sum=["{int:product} % 5 + 1"]),
    "float": _forms(
        product=[
            "{int:product} / {divisor:signed}",
            "{float:product} * {float:signed}",
            "{int:product} * {float:signed}",
            "{float:product} / {divisor:signed}",
            "{float:product} % {divisor:signed}",
        ],
        sum=["{float:sum} + {float:product}", "{float:sum} - {float:product}"],
        power=["abs({float})^0.5", "{float:postfix}²"],
        postfix=["round({float}, 2)", "float({small})"],
    ),
    "bool": _forms(
        comparison=[
            *(f"{{int:membership}} {sign} {{int:membership}}" for sign in "<>=≥≤≠"),
            *(f"{{int:membership}} {sign}= {{float:membership}}" for sign in "<>=!"),
            "{bool:membership} == {bool:membership}",
            "{str:membership} < {str:membership}",
            "{any:membership} != {any:membership}",
        ],
        membership=[
            "{int:sum} in {list:sum}",
            "{small:sum} ∈ {range:sum}",
            "{str:sum} in {str:sum}",
            "{str:sum} in {dict:sum}",
            "{bool:sum} in {{{int}, {bool}}}",
        ],
        not_=["not {any:not}", "¬{bool:not}"],
        and_=["{bool:and} and {bool:not}", "{bool:and} ∧ {bool:not}"],
        or_=["{bool:or} or {bool:and}", "{bool:or} ∨ {bool:and}"],
        conditional=["{any:or} ? {bool} : {bool}"],
    ),
    "str": _forms(
        sum=["{str:sum} + {str:product}"],
        product=[
            "{str:product} * {small:signed}",
            '"<%s>" % ({any},)',
            '"%d|%.2f" % ({int}, {float})',
        ],
        postfix=[
            "str({any})",
            "{str:postfix}[{small}:]",
            "{str:postfix}[:{small}]",
            "{str:postfix}.upper()",
            '"-".join([str({item}) for i in {range}])',
        ],
        or_=["{str:or} or {str:and}"],
    ),
    "list": _forms(
        postfix=[
            "[{int}, {int}]",
            "[\n  {int},  # a comment\n{int}\n]",
            "[{item} for i in {range}]",
            "[{item} for i in {list:postfix}[:3] if {item}]",
            "{list:postfix}[{small}:{small}]",
            "{list:postfix}[:]",
            "list({range})",
            "sorted({{{int}, {int}}})",
        ],
        sum=["{list:sum} + {list:product}"],
        product=["{list:product} * {small:signed}"],
    ),
    "dict": _forms(postfix=["{{{str}: {int}}}", "{{{int}: {int}, {str}: {int}}}"]),
    "range": _forms(postfix=["[{small}:{small}]", "[0:{small:sum} - 1]", "[1:len({list}) % 4]"]),
    "any": _forms(
        postfix=["({any}, {any})", "({any},)", "[{any}]", "type({any}).__name__"],
        conditional=["{any:or} ? {any} : {any}"],
        or_=["{any:or} or {any:and}"],
        and_=["{any:and} and {any:not}"],
    ),
    # These often raise, so they are written only where something may catch that.
    "risky": _forms(
        product=["{int:product} / {small:signed}"],
        postfix=["{list:postfix}[{int}]", "{dict:postfix}[{str}]", "int({str})", "undefined"],
        sum=["{any:sum} + {int:product}"],
        comparison=["{any:membership} < {int:membership}"],
    ),
    "matrix": _forms(
        postfix=[
            "<M>([[{small}, {small}], [{small}, {small}]])^T.tolist()",
            "(⟨M⟩([[{small}, {small}]])ᵀ * 2).tolist()",
        ]
    ),
}

_PORTABLE_SPELLINGS = {
    "1e308": 'float("1e308")',
    "1e3": "1000.0",
    "1E-2": "0.01",
    "^+1 + {small:product}": "^+1",
    "^+0 + {int:product} % 97": "^+7",
    '^+"" + {str:postfix}[:6]': '^+"ab"',
    "^-{small}": "^-({small})",
    "^*{small}": "^*({small})",
    "^/{divisor}": "^/({divisor})",
    "^%{divisor}": " %= {divisor}",
    "^T.tolist()": "^T",
}
"""For each piece of a form that EML's upstream toolchain rejects, one that it accepts."""
_NOT_PORTABLE = re.compile("|".join(map(re.escape, _PORTABLE_SPELLINGS)))

SHOWN = ("int", "str", "bool", "float", "list", "dict", "range")
"""The kinds that `any` stands for, besides its own forms."""

# What is stored is cut down to size, or a loop could square a number, or double a list, for ever.
BOUNDED = {
    "int": "{int:product} % 97",
    "float": "{float}",
    "str": "{str:postfix}[:6]",
    "list": "{list:postfix}[:4]",
    "dict": "{dict}",
}


def portable(text: str) -> str:
    return _NOT_PORTABLE.sub(lambda match: _PORTABLE_SPELLINGS[match[0]], text)
