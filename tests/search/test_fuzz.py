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
from harness.run.model import Ending, Transcript
from harness.search.budget import Budget
from harness.tools.fuzz.campaign import FailingProgram, FuzzResult
from harness.tools.fuzz.engines import Execution, as_file, behaviour_groups
from harness.tools.fuzz.forms import FORMS, LITERALS
from harness.tools.fuzz.programs import Scope, filled, programs
from harness.tools.fuzz.reduction import construct_of, part_names, reduce_program
from tests.search import fixed_programs

pytestmark = pytest.mark.usefixtures("_in_process")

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


def with_command(suite, *words, settings=""):
    table = f"[implementations.mine]\ncommand = {list(words)!r}\n{settings}"
    return suite.write({"conformance.toml": table})


def with_engine_behind(suite, guard, settings=""):
    """Configure a command that runs some lines of shell on the file, and then the interpreter."""
    suite.write({"mine.sh": f'{guard}\nexec "$2" -m eml_interp run "$1"\n'})
    return with_command(suite, "sh", "{suite}/mine.sh", "{entry}", "{python}", settings=settings)


@pytest.fixture
def generating(monkeypatch):
    """Gives `fuzz` small programs, since a generated one takes a hundred runs to shrink."""
    target = "harness.tools.fuzz.campaign._generate"
    return lambda *texts: monkeypatch.setattr(target, partial(fixed_programs.generate, texts))


def test_our_engines_agree_and_nothing_is_left_behind(greet, monkeypatch):
    before = greet.files()
    monkeypatch.chdir(greet.root)
    ran = greet.run("fuzz", "--seed", 1, "--count", 4, "-j1")
    assert (ran.status, greet.files()) == (0, before)
    assert ran.out.startswith("PASS interp and cpython agree on 4 programs")


def test_programs_are_valid_and_use_the_whole_grammar():
    kinds, words, regroupable = set(), set(), []

    @seed(0)
    @settings(max_examples=120)
    @given(programs(has_matrices=True))
    def note(text):
        with as_file(text) as entry:
            [module] = eml_interp.load(entry).modules
        kinds.update(map(type, nodes.walk(module.tree)))
        words.update(token.text for token in eml_interp.tokens(text))
        regroupable.extend(re.findall(r"[*×] \(.+ % .+\)", text))

    note()
    assert regroupable
    assert kinds == set(nodes.Node.__subclasses__())
    unused = [
        each.name
        for each in lalr_parser().terminals
        if not any(re.fullmatch(each.pattern.to_regexp(), word) for word in words)
    ]
    assert not [name for name in unused if not name.startswith("_")]


def is_rejected_upstream(text):
    return "W_UPSTREAM_REJECTS" in {each.code for each in eml_interp.check(text, portable=True)}


@seed(0)
@settings(max_examples=25)
@given(programs(has_matrices=True, is_portable=True))
def test_portable_programs_need_no_filter(text):
    found = eml_interp.check(text, portable=True)
    assert not [each for each in found if each.is_error or each.code == "W_UPSTREAM_REJECTS"]


def test_the_rarer_forms_have_portable_spellings():
    def rejected(scope):
        texts = [*LITERALS["float"], *(form.text for form in FORMS["matrix"])]
        lines = (f"{scope.spelled(text).replace('{small}', '1')}^0" for text in texts)
        return [*filter(is_rejected_upstream, lines)]

    assert (len(rejected(Scope(True))), rejected(Scope(True, is_portable=True))) == (4, [])


@pytest.mark.parametrize("names", ["", "--impl interp --impl mine"])
def test_a_command_that_declines_everything_does_not_pass(suite, names):
    with_engine_behind(suite, "exit 3", "declined = 3")
    ran = suite.run("fuzz", "--count", 2, *names.split())
    assert ran.status == 1
    assert re.match(
        r"mine declined 2 of 2 programs.\nFAIL nothing was compared with.* mine", ran.out
    )


def test_declined_programs_are_counted_and_the_rest_compared(suite):
    with_engine_behind(suite, 'test "$(cat "$1")" = "2^0" && exit 3', "declined = 3")
    ran = suite.run("fuzz", "--count", 3, "--portable")
    assert ran.status == 0
    assert ran.out.startswith("mine declined 1 of 3 programs.\nPASS interp, cpython and mine agree")


def test_another_status_is_not_declining(suite):
    ran = with_engine_behind(suite, "exit 4", "declined = 3").run("fuzz", "--count", 1)
    assert (ran.status, 'mine: "", exit status 4' in ran.out) == (1, True)


@pytest.mark.parametrize("value", ["0", "256", "true", '"3"'])
def test_declined_must_be_a_status_of_failure(suite, value):
    ran = with_engine_behind(suite, "", f"declined = {value}").run("fuzz")
    assert (ran.status, "implementations.mine.declined: expected" in ran.err) == (2, True)


def test_two_faults_are_two_findings(suite, generating):
    generating("1^0\n", "7 => a\n(a % 2)^0\n", "5 % 3^0\n", "try:\n    1^0\nfinally:\n    2^0\n")
    with_engine_behind(suite, 'grep -q -e "%" -e "try:" "$1" && exit 9; exit 3', "declined = 3")
    ran = suite.run("fuzz", "--findings", 2, "--count", 4, "--impl", "interp", "--impl", "mine")
    assert (ran.status, "FAIL 2 findings within" in ran.out) == (1, True)
    first, second = sorted(re.findall("which uses (.*):", ran.out))
    assert (first, second.endswith("try"), "%" in second) == ("`%`", True, False)


def test_one_fault_is_one_finding_however_often_it_shows(suite, generating):
    generating("1^0\n", "7 => a\n(a % 2)^0\n", "if 1:\n    [2]^0\n")
    ran = with_engine_behind(suite, "exit 9").run("fuzz", "--findings", 2, "--count", 3)
    assert (ran.status, "FAIL 1 finding within 3 programs" in ran.out) == (1, True)
    assert "They also disagree on 2 more with this construct." in ran.out


@pytest.mark.parametrize(
    ("found", "later", "is_duplicate"),
    [
        ("2 * (2 % 3)^0", "if a:\n    len(s) * (a % 7) => b", True),
        ("2 * (2 % 3)^0", "(a % 7) * 2^0", False),
        ("2 * (2 % 3)^0", "a * b^0\na % b^0", False),
        ("2 ⇒ a", "2 => a", False),
        ('"≥"^0', '"ab"^0', False),
        ("12345678901234567890^0", "7^0", False),
        ("len([])^0", "max([])^0", False),
    ],
)
def test_what_counts_as_the_same_construct(found, later, is_duplicate):
    def runs(**outputs):
        return {
            name: Execution(Transcript(output, Ending.EXITED, 0, implementation=name), b"")
            for name, output in outputs.items()
        }

    mine_is_wrong = runs(interp=b"1", cpython=b"1", mine=b"2")
    result = FuzzResult(findings=[FailingProgram(found, mine_is_wrong, construct_of(found), True)])
    assert result.count_duplicate(later, mine_is_wrong) == is_duplicate
    assert not result.count_duplicate(later, runs(interp=b"2", cpython=b"1", mine=b"1"))


def smallest_with(pattern, text):
    return reduce_program(text, lambda text: bool(re.search(pattern, text)), Budget()).best


def test_a_display_form_stays_only_if_it_matters():
    def reduced(pattern):
        best = smallest_with(pattern, "7 × 5 ≥ 1⁰\n")
        return part_names(construct_of(best))

    assert (reduced("[*×]"), reduced("×")) == (["`*`"], ["`*`", "`×`"])


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="only 3.11 differs")
@given(st.data())
def test_no_comprehension_reads_a_local_whose_absence_the_host_would_name_otherwise(data):
    scope = Scope(False, (("int", "local"), ("int", "p")), ("call()",), in_function=True)
    item = filled(data.draw, "{item}", scope)
    assert not re.search("local|call", item)


def test_a_transpiler_that_drops_parentheses_is_found_and_shrunk(suite, tmp_path, generating):
    generating(
        "(2 * (1 % 3))^0\n", "[1, 2] => xs\nfor x in xs:\n    (x + 5 * (7 % 3))^0\nlen(xs)^0\n"
    )
    guard = 'grep -q "[*×] (.* % " "$1" || exit 3; exec "$2" "${0%sh}py" "$1"'  # It saves time.
    with_engine_behind(suite, guard, "declined = 3").write({"mine.py": DROPS_PARENTHESES})
    ran = suite.run("fuzz", "--count", 2, "-o", tmp_path / "found.eml")
    found = (tmp_path / "found.eml").read_text()
    assert ran.status == 1
    assert re.search(r"[*×] \(.+ % .+\)", found)
    assert found.splitlines()[0] in ran.out
    assert len(found) < 40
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
    assert smallest_with(wanted, text) == smallest


def test_a_string_can_be_all_that_is_left():
    def is_shown(text):
        return "≥" in text and ("def" not in text or "\nf()" in text) and text.count("f()") != 1

    assert reduce_program('def f():\n    1^0("≥")\nf()^0\n', is_shown, Budget()).best == '"≥"^0\n'
