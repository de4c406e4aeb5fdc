"""An older host's error messages, in 3.14's words.

Some of the new wordings depend on an operand. So that a closure need not catch anything, it keeps
its operands in variables with the names that `_reword_operation` matches, and they are read here
from the traceback. `test_closure_variables.py` has a case for each such closure.
"""

from __future__ import annotations

import math
import re
from collections import OrderedDict

from eml_interp.runtime.cpython314 import hashing
from eml_interp.runtime.raises import is_at_raise

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import FrameType, TracebackType
    from typing import Any

_RUNTIME = __file__.rpartition("cpython314")[0]
_SEARCHES = "count|endswith|r?find|r?index|startswith"
_WORDINGS: dict[type[BaseException], dict[str, str]] = {
    ZeroDivisionError: {
        r"(float|complex|integer) (floor )?(division|modulo|divmod).*": "division by zero",
        r"0\.0 cannot be raised to a negative power": "zero to a negative power",
        r"0\.0 (to a negative or complex power)": r"zero \1",
    },
    ValueError: {
        r"(min|max)\(\) arg is an empty sequence": r"\1() iterable argument is empty",
        r"-?\d+ is not in range": "range.index(x): x not in range",
    },
    TypeError: {
        r"object (.+) can't be used in 'await' expression": r"'\1' object can't be awaited",
        r"(argument of type '.+' is not) iterable": r"\1 a container or iterable",
        r"cannot convert dictionary update sequence element .*": "object is not iterable",
        r"iter\(object, sentinel\): object (must be callable)": r"iter(v, w): v \1",
        r"(str\(\) argument '\w+' must be str, not None)": r"\1Type",
        r"complex\(\) first (argument must .* not) '(.+)'": r"complex() \1 \2",
        # Wrong numbers of arguments
        rf"({_SEARCHES}|int|str)\(\) takes (at \w+ \d arguments?) \((\d+) given\)": (
            r"\1 expected \2, got \3"
        ),
        r"replace expected at least 2 arguments, got (\d)": (
            r"replace() takes at least 2 positional arguments (\1 given)"
        ),
        r"replace expected at most 3 arguments, got (\d+)": (
            r"replace() takes at most 3 arguments (\1 given)"
        ),
        r"(expected at most 1 argument)s(, got \d+)": r"\1\2",
    },
    RecursionError: {r"(maximum recursion depth exceeded) while calling a Python object": r"\1"},
}
_DOMAINS = {
    "sqrt": "a nonnegative input",
    "log1p": "argument value > -1",
    "acosh": "argument value not less than 1",
    "atanh": "a number between -1 and 1",
    "gamma": "a noninteger or positive integer",
    "lgamma": "a noninteger or positive integer",
    **dict.fromkeys(("log", "log2", "log10"), "a positive input"),
    **dict.fromkeys(("asin", "acos"), "a number in range from -1 up to 1"),
    **dict.fromkeys(("sin", "cos", "tan"), "a finite input"),
}


def reword(error: BaseException) -> None:
    if len(error.args) != 1 or type(message := error.args[0]) is not str:
        return
    for old, new in _WORDINGS.get(type(error), {}).items():
        if (match := re.fullmatch(old, message)) and _origin(error):
            error.args = (match.expand(new),)
            return
    # The traceback of an overflow is long, and each handler on its way would walk it.
    link = None if isinstance(error, RecursionError) else _origin(error)
    if link and link.tb_frame.f_code.co_filename.startswith(_RUNTIME):
        _reword_operation(error, message, link.tb_frame)


def _origin(error: BaseException) -> TracebackType | None:
    """Return the traceback's last entry, or `None` if the program itself raised the error."""
    link = error.__traceback__
    while link and link.tb_next:
        link = link.tb_next
    return None if link is None or is_at_raise(link) else link


def _reword_operation(error: BaseException, message: str, closure: FrameType) -> None:
    variables = dict(closure.f_locals)
    arguments = variables.get("values", [variables[name] for name in "xyz" if name in variables])
    slots = [variables[name] for name in "ijk" if name in variables]
    match variables:
        case {"function": function}:
            _reword_call(error, message, function, arguments)
        case {"frame": frame, "of": None, "o": slot} if -1 not in slots:  # No operand has a reader.
            [name] = closure.f_code.co_names
            arguments = [frame[each] for each in slots]
            _reword_call(error, message, _built_in_attribute(frame[slot], name), arguments)
        case {"elements": elements}:
            hashing.blame_argument(error, set, "__init__", [elements])
        case {"pairs": pairs}:
            hashing.blame_argument(error, dict, "__init__", [pairs])
        case {"minuend": left, "subtrahend": right}:
            hashing.blame_operand(error, left, right, is_comparison=False)
        case {"one": left, "other": right}:
            hashing.blame_operand(error, left, right, is_comparison=True)
        case {"owner": OrderedDict(), "key": _, "item": _}:
            pass  # It still gives the short message.
        case {"owner": owner, "key": key}:
            hashing.blame_key(error, owner, key)
        case {"owner": owner, "item": _} if re.fullmatch(r".* has no attribute '\w+'", message):
            if not type(owner).__dictoffset__:
                error.args = (f"{message} and no __dict__ for setting new attributes",)


def _built_in_attribute(owner: Any, name: str) -> Any:
    """Return an attribute without running any of the program, such as its `__getattr__`."""
    if type(owner).__module__ in ("builtins", "collections"):
        return getattr(owner, name, None)
    return vars(owner).get(name) if type(owner).__dictoffset__ else None


def _reword_call(error: BaseException, message: str, function: Any, values: Sequence[Any]) -> None:
    owner, name, arguments = hashing.method_of(function, values)
    if owner is math:
        _reword_math(error, message, name, arguments)
    elif owner is list and name == "index" and message.endswith(" is not in list"):
        error.args = ("list.index(x): x not in list",)
    elif owner is str and name in ("count", "find", "rfind", "index", "rindex"):
        if message.startswith("must be str"):
            error.args = (f"{name}() argument 1 {message.replace('NoneType', 'None')}",)
    elif isinstance(owner, type):
        hashing.blame_argument(error, owner, name, arguments)


def _reword_math(error: BaseException, message: str, name: str, arguments: Sequence[Any]) -> None:
    if message == "math.log requires 1 to 2 arguments":
        limit = "at most 2 arguments" if arguments else "at least 1 argument"
        error.args = (f"log expected {limit}, got {len(arguments)}",)
    elif message == "math domain error" and name in _DOMAINS:
        is_logarithm = name in ("log", "log2", "log10")
        argument = arguments[-1] if is_logarithm and not arguments[0] <= 0 else arguments[0]
        got = "" if is_logarithm and isinstance(argument, int) else f", got {float(argument)!r}"
        error.args = (f"expected {_DOMAINS[name]}{got}",)
