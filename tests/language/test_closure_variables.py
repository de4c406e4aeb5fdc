"""Before Python 3.14, `cpython314.messages` reads the variables of a failed closure by their names.

So renaming one, there or in a closure, changes an error message. Each case here fails in one such
closure, and expects CPython 3.14's message. A new closure of this kind needs a case.
"""

import sys

import pytest

AS_KEY = "TypeError: cannot use 'list' as a dict key (unhashable type: 'list')"
AS_ELEMENT = "TypeError: cannot use 'list' as a set element (unhashable type: 'list')"
AS_PAIR = AS_ELEMENT.replace("use 'list'", "use 'tuple'")
NOT_POSITIVE = "ValueError: expected a positive input, got -1.5"
TOO_FEW = "TypeError: log expected at least 1 argument, got 0"
TOO_MANY = "TypeError: log expected at most 2 arguments, got {}"
NO_DICT = (
    "AttributeError: '{}' object has no attribute '{}' and no __dict__ for setting new attributes"
)

# The parameters are read from slots, and the module's variables are not.
PROGRAM = """\
import collections
import math
[] => outer_list
{{}} => outer_dict
{{1: []}}.items() => outer_items
{{(1, 2)}} => outer_set
{{}}.get => get
math.log => log
class Slotted:
    () => __slots__
    def __getattr__(self, name):
        return name == "size" ? 0 : object.__getattribute__(self, name)
def f(xs, d, s, items):
    {statement}
f([], {{}}, {{(1, 2)}}, {{1: []}}.items())
"""

# The closure, the variables that are read from it, a statement that fails in it, and the message.
CASES = [
    ("operators._get", "owner key", "d[xs]", AS_KEY),
    ("operators._GENERAL[in]", "owner key", "xs in d", AS_KEY),
    ("operators._WITH_GLOBAL[in]", "owner key", "xs in outer_dict", AS_KEY),
    ("branches._within", "owner key", "xs in d ? 1 : 2", AS_KEY),
    ("assignments._assign_item", "owner key", "1 => d[xs]", AS_KEY),
    (
        "assignments._assign_item",
        "item",
        "collections.OrderedDict() => o\n    1 => o[xs]",
        "TypeError: unhashable type: 'list'",
    ),
    ("assignments._augment_item", "owner key", "d[xs] += 1", AS_KEY),
    ("assignments._assign_attribute", "owner item", "1 => xs.a", NO_DICT.format("list", "a")),
    (
        "assignments._augment_attribute",
        "owner item",
        "Slotted() => o\n    o.size += 1",
        NO_DICT.format("Slotted", "size"),
    ),
    ("operators._GENERAL[-]", "minuend subtrahend", "items - s", AS_PAIR),
    ("operators._WITH_GLOBAL[-]", "minuend subtrahend", "items - outer_set", AS_PAIR),
    ("operators._WITH_LITERAL[-]", "minuend subtrahend", "outer_items - 'a'", AS_PAIR),
    ("operators._SLOT_WITH_LITERAL[-]", "minuend subtrahend", "items - 'a'", AS_PAIR),
    ("assignments._subtract", "minuend subtrahend", "items -= s", AS_PAIR),
    ("rules.set_of", "elements", "{xs}", AS_ELEMENT),
    ("displays.keyed", "pairs", "{xs: 1}", AS_KEY),
    ("calls._value1", "function x", "get(xs)", AS_KEY),
    ("calls._value2", "function x y", "log(2, -1.5)", NOT_POSITIVE),
    ("calls._value3", "function x y z", "log(1, 2, 3)", TOO_MANY.format(3)),
    ("calls._value2", "x", "log(-1.5, 2)", NOT_POSITIVE),
    ("calls._method2", "i", "math => m\n    m.log(-1.5, 2)", NOT_POSITIVE),
    ("calls._value0", "function", "log()", TOO_FEW),
    ("calls._spreading", "function values", "log(1, 2, 3, 4)", TOO_MANY.format(4)),
    ("calls._hashing", "function values", "set([xs])", AS_ELEMENT),
    ("calls._apply", "function values", "get => dir\n    dir(xs)", AS_KEY),
    ("calls._method0", "frame of o", "math => m\n    m.log()", TOO_FEW),
    ("calls._method1", "frame of o i", "d.get(xs)", AS_KEY),
    ("calls._method2", "frame of o i j", "math => m\n    m.log(2, -1.5)", NOT_POSITIVE),
    ("calls._method3", "frame of o i j k", "math => m\n    m.log(1, 2, 3)", TOO_MANY.format(3)),
]
for symbol in ("<", ">", "<=", ">=", "==", "!="):
    # A set is compared item by item only with one whose size allows the comparison to hold.
    grow = "s.add(0)\n    outer_set.add(0)\n    " if symbol in ("<", ">") else ""
    local, outer = f"items {symbol} s", f"items {symbol} outer_set"
    if symbol.startswith(">"):
        local, outer = f"s {symbol} items", f"s {symbol} outer_items"
    CASES += [
        (f"operators._GENERAL[{symbol}]", "one other", grow + local, AS_PAIR),
        (f"operators._WITH_GLOBAL[{symbol}]", "one other", grow + outer, AS_PAIR),
        (f"branches._COMPARING[{symbol}]", "one other", f"{grow}{local} ? 1 : 2", AS_PAIR),
    ]
if sys.version_info < (3, 12):  # Later, a slice can be hashed, as every other literal key can.
    CASES.append(("operators._get_fixed", "owner key", "d[1:2]", AS_KEY.replace("list", "slice")))


@pytest.mark.parametrize(
    ("statement", "message"),
    [pytest.param(*rest, id=f"{closure} keeps {names}") for closure, names, *rest in CASES],
)
def test_a_closure_keeps_the_variable_names_that_its_error_message_needs(run, statement, message):
    assert run(PROGRAM.format(statement=statement)).err.splitlines()[-1] == message


def test_wording_a_message_runs_none_of_the_program(run):
    program = """\
class Slotted:
    () => __slots__
    def __getattr__(self, name):
        name^0
Slotted() => o
1 => o.size
"""
    ran = run(program)
    assert (ran.out, ran.err.splitlines()[-1]) == ("", NO_DICT.format("Slotted", "size"))
