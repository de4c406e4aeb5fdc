"""Where each node is in the text as it was given."""

from pathlib import Path

import pytest

import eml_interp
from eml_interp import nodes as n
from tests.language.spans import assert_spans_parse_to_their_nodes

PROGRAMS = sorted(Path(__file__).with_name("programs").glob("*/*.eml"))


def written(text, kind=n.Node):
    tree = eml_interp.parse(text)
    spans = eml_interp.spans(text, tree)
    return [text[slice(*spans[node])] for node in n.walk(tree) if isinstance(node, kind)]


@pytest.mark.parametrize(
    ("text", "expressions"),
    [
        ("((a + b)) * (c)", ["((a + b)) * (c)", "a + b", "a", "b", "c"]),
        ("((1, (2)))", ["(1, (2))", "1", "2"]),
        ("+a - +(b)", ["+a - +(b)", "a", "b"]),
        ("(list)^+(-(2))", ["(list)^+(-(2))", "list", "-(2)", "2"]),
        ("x⁺¹⁰", ["x", "¹⁰"]),
        ("¬r₁²∧mᵀ^0", ["¬r₁²∧mᵀ", "¬r₁²", "r₁²", "r₁", "²", "mᵀ", "m"]),
        ("Σ(i,i∈[1:2])⇒s", ["Σ(i,i∈[1:2])", "i", "i", "[1:2]", "1", "2", "s"]),
        ('\ufeff\r\nf("a\r\nb", # c\r1)', ['f("a\r\nb", # c\r1)', "f", '"a\r\nb"', "1"]),
    ],
    ids=ascii,
)
def test_an_expression_has_its_operands_parentheses_but_not_its_own(text, expressions):
    assert written(text, n.Expr) == expressions


def test_a_compound_statement_runs_from_its_decorators_to_its_last_token():
    method = "@hot(a=1)\r\n  def m():\r\n    (1)"
    function = "async def f():\r\n  pass"
    text = f"\ufeff# a\r\nclass C:\r\n  {method}  # b\r\n\r\n{function}\r\n# c"
    assert written(text) == [
        *(text, f"class C:\r\n  {method}", method, "@hot(a=1)", "a=1", "1", "(1)", "1"),
        *(function, "pass"),
    ]


def test_arms_and_handlers_start_at_their_keywords():
    clauses = ["if a:\n 1", "elif b:\n 2", "else:\n 3", "try:\n 4", "except E:\n 5", "finally:\n 6"]
    assert written("\n".join(clauses), n.Arm | n.Handler) == [*clauses[:2], clauses[4]]


@pytest.mark.parametrize("file", PROGRAMS, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_every_construct_in_a_loaded_program(file):
    module = eml_interp.load(file).modules[0]
    assert_spans_parse_to_their_nodes(module.text, module.tree)


def test_an_empty_module():
    assert written("") == [""]


def test_the_tree_of_another_text_is_refused():
    with pytest.raises(ValueError, match="not parsed from this text"):
        eml_interp.spans("a + b", eml_interp.parse("a  + b"))
