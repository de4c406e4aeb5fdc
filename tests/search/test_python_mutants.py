import ast
import colorsys
from pathlib import Path

import pytest

from harness.source.edits import MUTATIONS, edits
from harness.source.python import python_tree
from tests.scaffolding import ROOT


def changes(text):
    return edits(python_tree(text), MUTATIONS)


def changed(text):
    return {each.applied(text) for each in changes(text)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("é < (b) // c", {"é <= (b) // c", "é >= (b) // c", "é < (b) * c", "é < (b) / c"}),
        ("(a)not  in b", {"(a)in b"}),
        ("x += -y", {"x -= -y", "x = -y", "x += y"}),
        ("not a or b", {" a or b", "not a and b", "False or b", "not a or False"}),
        ("max(s.lower())", {"min(s.lower())", "max(s.casefold())", "max(s)"}),
        ("f(list(a), b[:], c.copy())", {"f(a, b[:], c.copy())", "f(list(a), b, c.copy())"}
         | {"f(list(a), b[:], c)"}),
        ("abs(a @ b)", {"(a @ b)"}),
        (r"'a\n'[i]", {r"'X\n'[i]", "'aX'[i]", r"'a\nX'[i]"}),
        ("f'{a + b:.2f}'", {"f'{a - b:.2f}'", "f'{a + b:.3f}'", "f'{a + b:.2f}X'"}),
        ("a if(b)else 0", {"a if(True)else 0", "a if(False)else 0", "a if(b)else 1"}
         | {"a if(b)else -1"}),
    ],
)  # fmt: skip
def test_the_changes_that_are_made(text, expected):
    assert changed(text) == {*expected, "pass"}


def test_a_table_is_known_by_how_its_name_is_used():
    descriptions = [each.description for each in changes("T = 'ab'\nU = 'cd'\nT.index(U)")]
    assert [each for each in descriptions if "table" in each] == [
        "a in a table becomes X",
        "b in a table becomes X",
    ]


def test_what_no_run_could_show_is_left_alone():
    text = """\
'Docstring.'
__all__ = ['f']
@dataclass(frozen=True)
class A:
    x: Literal[1]
def f(a: int | None) -> Literal[2]:
    assert a > 0
    assert_never(a)
if __name__ == '__main__':
    pass
"""
    assert changes(text) == []


def test_a_dropped_binding_is_reached_by_any_run_of_its_function():
    found = changes("def f(a):\n    if a:\n        x = 1\n    return x\n")
    reach = {each.description: each.reached_by for each in found if each.line == 3}
    assert (reach["1 becomes 2"], reach["statement dropped"]) == (range(3, 4), range(1, 5))


@pytest.mark.parametrize(
    "file",
    [ROOT / "reference/pig-dice-game/tally.py", Path(colorsys.__file__)],
    ids=lambda file: file.name,
)
def test_changes_to_real_code_compile_and_keep_the_line_numbers(file):
    text = file.read_text("utf-8")
    found = changes(text)
    assert len(found) > 20
    for change in found[:: len(found) // 20]:
        new = change.applied(text)
        assert new.count("\n") == text.count("\n")
        assert ast.dump(ast.parse(new)) != ast.dump(ast.parse(text))
