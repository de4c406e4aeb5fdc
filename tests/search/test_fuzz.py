"""`fuzz`: what it generates, and what it finds."""

import re
import sys
from functools import partial

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

import eml_interp
from eml_interp import nodes
from eml_interp.syntax.tables import lalr_parser
from harness.fuzz.engines import Execution, as_file, behaviour_groups
from harness.fuzz.expressions import Scope, filled
from harness.fuzz.program_passes import reduce_program
from harness.fuzz.programs import programs
from harness.run.model import Ending, Transcript

DROPS_PARENTHESES = """\
import ast, sys
from pathlib import Path
import eml_interp

class Regroup(ast.NodeTransformer):
    def visit_BinOp(self, node):
        match self.generic_visit(node):
            case ast.BinOp(a, ast.Mult(), ast.BinOp(b, ast.Mod(), c)):
                return ast.BinOp(ast.BinOp(a, ast.Mult(), b), ast.Mod(), c)
        return node

python = eml_interp.transpile(Path(sys.argv[1]).read_text())
exec(ast.unparse(Regroup().visit(ast.parse(python))), {"__name__": "__main__"})
"""


def with_command(suite, *words):
    return suite.write({"conformance.toml": f"implementations.mine.command = {list(words)!r}"})


def test_our_engines_agree_and_nothing_is_left_behind(greet):
    before = greet.files()
    ran = greet.run("fuzz", "--seed", 1, "--count", 100, cwd=greet.root)
    assert (ran.status, greet.files()) == (0, before)
    assert ran.out.startswith("PASS interp and cpython agree on 100 programs")


def test_programs_are_valid_and_use_the_whole_grammar():
    kinds, words = set(), set()

    @seed(0)
    @settings(max_examples=120)
    @given(programs(has_matrices=True))
    def note(text):
        with as_file(text) as entry:
            [module] = eml_interp.load(entry).modules
        kinds.update(map(type, nodes.walk(module.tree)))
        words.update(token.text for token in eml_interp.tokens(text))

    note()
    assert kinds == set(nodes.Node.__subclasses__())
    unused = [
        each.name
        for each in lalr_parser().terminals
        if not any(re.fullmatch(each.pattern.to_regexp(), word) for word in words)
    ]
    assert not [name for name in unused if not name.startswith("_")]


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="only 3.11 differs")
@given(st.data())
def test_no_comprehension_reads_a_local_whose_absence_the_host_would_name_otherwise(data):
    scope = Scope(False, (("int", "local"), ("int", "p")), ("call()",), in_function=True)
    item = filled(data.draw, "{item}", scope)
    assert not re.search("local|call", item)


def test_a_transpiler_that_drops_parentheses_is_found_and_shrunk(suite, tmp_path):
    with_command(suite, "{python}", "{suite}/mine.py", "{entry}")
    ran = suite.write({"mine.py": DROPS_PARENTHESES}).run(
        "fuzz", "--seed", 1, "-j1", "-o", tmp_path / "found.eml"
    )
    found = (tmp_path / "found.eml").read_text()
    assert ran.status == 1
    assert re.search(r"[*×] \(.+ % .+\)", found)
    assert found.splitlines()[0] in ran.out
    assert "  interp and cpython: " in ran.out


@pytest.mark.parametrize(
    ("script", "told"),
    [("printf '\\033[2J'", 'mine: "\\x1b[2J", exit status 0'), ("kill -9 $$", 'mine: "", crashed')],
)
def test_a_command_that_is_no_implementation(suite, script, told):
    suite.write({"mine.sh": script})
    ran = with_command(suite, "sh", "{suite}/mine.sh", "{entry}").run("fuzz", "--count", 1)
    assert (ran.status, "\x1b" in ran.out) == (1, False)
    assert told in ran.out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "implementation 'mine' cannot start: no-such-command was not found"),
        ("--impl interp", "name a second implementation"),
        ("--impl interp --impl min", "did you mean 'mine'?"),
    ],
)
def test_a_wrong_call(suite, words, message):
    ran = with_command(suite, "no-such-command", "{entry}").run("fuzz", *words.split())
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err


def test_the_engines_must_raise_the_same_type_but_not_the_same_words():
    def raising(**error_lines):
        failed = partial(Transcript, b"", Ending.EXITED, 1)
        return behaviour_groups(
            {k: Execution(failed(implementation=k), v) for k, v in error_lines.items()}
        )

    assert raising(interp=b"KeyError: 1", cpython=b"KeyError: 2") == [["interp", "cpython"]]
    assert raising(interp=b"KeyError: 1", cpython=b"TypeError: 1") == [["interp"], ["cpython"]]


@pytest.mark.parametrize(
    ("wanted", "smallest"),
    [(r"\* \(.* % .*\)", "2 * (2 % 2)^0\n"), ("break", "for k in 2:\n    break\n")],
)
def test_pruning_reaches_through_blocks_brackets_and_strings(wanted, smallest):
    text = """\
'''a
b''' => s
def f(p):
    try:
        [
p,  # a comment
len(s) * ((p + 1) % 7)] => xs
    except:
        for k in [1:p]:
            if k:
                break
    return 1
f(3)^0
"""
    assert reduce_program(text, lambda text: bool(re.search(wanted, text))).best == smallest
