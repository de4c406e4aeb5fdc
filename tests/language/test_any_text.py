"""Any text gives a tree or a positioned diagnostic, and the expansion keeps any tree."""

import ast
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

import eml_interp
from eml_interp.syntax.source import Source

WORDS = """x list lst 0 1 2.5 007 "s" ' \"\"\" \\ # ( ) [ ] { } , : . ? @ = == => < + - * / % +=
    ^ ^+ ^0 ^T ² ⁺ ⁰ ₁ Σ ∈ ¬ ⇒ <M> in and not if elif else for while def class try except
    finally with as return await async import True lambda"""
PIECES = st.sampled_from([*WORDS.split(), " ", "\n", "\n    ", "\t", "\r", "\0", "\ufeff"])
SAMPLES = [
    file.read_text("utf-8") for file in sorted(Path(__file__).parent.glob("programs/*/*.eml"))
]


@st.composite
def damaged_programs(draw):
    text = draw(st.sampled_from(SAMPLES))
    start = draw(st.integers(0, len(text)))
    return text[:start] + draw(PIECES) + text[start + draw(st.integers(0, 4)) :]


@settings(max_examples=500)
@given(st.text() | st.binary() | st.lists(PIECES).map("".join) | damaged_programs())
def test_any_text_gives_a_tree_or_a_positioned_diagnostic(text):
    diagnostics = eml_interp.check(text)
    lines = Source.of(text, "").text.split("\n")
    for diagnostic in diagnostics:
        assert diagnostic.code != "E_INTERNAL"
        assert 1 <= diagnostic.line <= len(lines)
        assert 1 <= diagnostic.column <= len(lines[diagnostic.line - 1]) + 1
    if not any(diagnostic.is_error for diagnostic in diagnostics):
        assert isinstance(ast.parse(eml_interp.transpile(text)), ast.Module)


def _compound(operands):
    """Pairs of EML and Python text, with every operand in parentheses."""
    forms = [(f"{{}} {op} {{}}",) * 2 for op in ("+", "-", "*", "/", "%", "<", "==", "in")]
    forms += [("{} ? {} : {}", "{1} if {0} else {2}"), ("{}^2", "{}**2"), ("not {}",) * 2]
    forms += [("{}[{}]",) * 2, ("{}.real",) * 2, ("{}({})",) * 2, ("[{} for x in {} if {}]",) * 2]
    forms += [("{} and ({} or {})",) * 2]
    return st.builds(
        lambda form, *parts: tuple(
            form[side].format(*(f"({part[side]})" for part in parts)) for side in (0, 1)
        ),
        st.sampled_from(forms),
        operands,
        operands,
        operands,
    )


class _Flattened(ast.NodeTransformer):
    def visit_BoolOp(self, node):
        self.generic_visit(node)
        same = [isinstance(v, ast.BoolOp) and type(v.op) is type(node.op) for v in node.values]
        groups = [v.values if s else [v] for v, s in zip(node.values, same, strict=True)]
        return ast.BoolOp(node.op, [value for group in groups for value in group])


@settings(max_examples=150)
@given(st.recursive(st.sampled_from(["a", "1", "-2", "0.5"]).map(lambda t: (t, t)), _compound))
def test_the_expansion_keeps_the_tree(texts):
    ours, theirs = ast.parse(eml_interp.transpile(texts[0])), ast.parse(texts[1])
    assert ast.dump(_Flattened().visit(ours)) == ast.dump(_Flattened().visit(theirs))
