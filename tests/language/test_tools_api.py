"""What coverage, mutation testing and the debugger are built on."""

import io
import sys
from pathlib import Path

import pytest

import eml_interp
from eml_interp import nodes

PROGRAMS = sorted(Path(__file__).with_name("programs").glob("*/*.eml"))


class Log:
    def __init__(self):
        self.asked, self.events = [], []

    def statement(self, file, node):
        self.asked.append(node)
        return lambda *seen: self.events.append((type(node).__name__, node.at.line, *seen))

    decision = comparison = statement


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text, **modules):
        for name, content in {"main": text, **modules}.items():
            Path(f"{name}.eml").write_text(content, encoding="utf-8")
        return eml_interp.load("main.eml")

    return load


def test_every_public_name_exists():
    assert all(getattr(eml_interp, name) for name in eml_interp.__all__)
    assert not hasattr(eml_interp, "missing")


def test_tokens_point_into_the_text_as_written():
    text = '\ufeffx⁺¹⁰ # no\r\nif r₁≥2∧¬y²:\r\n  "a\r\nb" ^ 0'
    assert [(t.kind, t.text, text[t.start : t.end]) for t in eml_interp.tokens(text)] == [
        ("name", "x", "x"),
        ("symbol", "^+", "⁺"),
        ("number", "10", "¹⁰"),
        ("keyword", "if", "if"),
        ("name", "r1", "r₁"),
        ("symbol", ">=", "≥"),
        ("number", "2", "2"),
        ("keyword", "and", "∧"),
        ("keyword", "not", "¬"),
        ("name", "y", "y"),
        ("symbol", "^", ""),
        ("number", "2", "²"),
        ("symbol", ":", ":"),
        ("string", '"a\nb"', '"a\r\nb"'),
        ("symbol", "^0", "^ 0"),
    ]
    places = {(token.line, token.column) for token in eml_interp.tokens(text)}
    assert {(node.at.line, node.at.column) for node in nodes.walk(eml_interp.parse(text))} <= places


def test_a_bad_token_is_a_compile_error():
    with pytest.raises(eml_interp.CompileError, match="1:3: E_LEX"):
        eml_interp.tokens("a $")


def test_a_loaded_program_runs_many_times_without_its_files(load, engine, capsys):
    program = load("import b\nb.x += 1\nb.x^0", b="1 => x")
    assert [(m.file, m.text[:6]) for m in program.modules] == [
        ("main.eml", "import"),
        ("b.eml", "1 => x"),
    ]
    Path("b.eml").unlink()
    assert [eml_interp.run(program, engine=engine) for _ in range(2)] == [0, 0]
    assert capsys.readouterr().out == "2\n2\n"


def test_probes_see_statements_decisions_and_operands(load):
    program = load("""\
for i in [1:1]:
    while i < 2:
        i += 1
if i in [5]:
    pass
elif (i ? 0 : 1):
    pass
[x for x in "a" if x]
try:
    {}[0]
except TypeError:
    pass
except:
    i ? 1 : 2
""")
    log = Log()
    assert eml_interp.execute(program, probes=log, max_steps=99).steps == 9
    assert set(log.asked) <= set(nodes.walk(program.modules[0].tree))
    assert log.events == [
        *[("For", 1), ("For", 1, True), ("While", 2), ("Compare", 2, 1, 2), ("While", 2, True)],
        *[("Augment", 3), ("Compare", 2, 2, 2), ("While", 2, False), ("For", 1, False)],
        *[("If", 4), ("Compare", 4, 2, [5]), ("Arm", 4, False)],
        *[("Conditional", 6, True), ("Arm", 6, False), ("Evaluate", 8), ("Comprehension", 8, True)],
        *[("Try", 9), ("Evaluate", 10), ("Handler", 11, False), ("Handler", 13, True)],
        *[("Evaluate", 14), ("Conditional", 14, True)],
    ]


@pytest.mark.parametrize("file", PROGRAMS, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_probes_and_steps_change_no_output(file, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert eml_interp.run(file, probes=Log(), max_steps=10**9) == 0
    assert capsys.readouterr().out == file.with_suffix(".out").read_bytes().decode()


def test_an_ending_tells_that_the_steps_ran_out(load):
    ending = eml_interp.execute(load("while True:\n    pass"), max_steps=7)
    assert (ending.status, ending.steps) == (1, 7)
    assert isinstance(ending.error, eml_interp.StepLimitExceeded)


def shown(calls, *names):
    return [
        (c.file, c.line, c.function, {k: v for k, v in c.variables.items() if k in names})
        for c in calls
    ]


def stacks_at_each_print(program, engine, monkeypatch):
    stacks = []

    class Watched(io.StringIO):
        def write(self, text):
            if text == "\n":
                stacks.append(eml_interp.call_stack(sys._getframe()))

    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", Watched())
        assert eml_interp.run(program, engine=engine) == 0
    return stacks


def test_the_call_stack_at_a_print(load, engine, monkeypatch):
    other = "def say(n):\n    n + 1 => m\n    if m:\n        m^0\n    0 => later\n    return 0"
    program = load("import other\n5 => top\nΣ(other.say(i), i in [1:1])", other=other)
    [stack] = stacks_at_each_print(program, engine, monkeypatch)
    assert shown(stack, "top", "n", "m", "later", "__name__") == [
        ("main.eml", 3, "<module>", {"top": 5}),
        ("other.eml", 4, "say", {"n": 1, "m": 2}),
    ]


def test_the_call_stack_passes_through_await(load, engine, monkeypatch):
    text = "async def f(a):\n    await g(2)\nasync def g(b):\n    b^0\nrun_temporal(f, 1)"
    [stack] = stacks_at_each_print(load(text), engine, monkeypatch)
    assert shown(stack, "a", "b") == [
        ("main.eml", 5, "<module>", {}),
        ("main.eml", 2, "f", {"a": 1}),
        ("main.eml", 4, "g", {"b": 2}),
    ]


def test_the_call_stack_of_an_uncaught_exception(load, engine):
    program = load("def f(n):\n    return n ? f(n - 1) : 1 / n\nf(1)")
    ending = eml_interp.execute(program, engine=engine)
    assert isinstance(ending.error, ZeroDivisionError)
    assert shown(eml_interp.call_stack(ending.error), "n") == [
        ("main.eml", 3, "<module>", {}),
        ("main.eml", 2, "f", {"n": 1}),
        ("main.eml", 2, "f", {"n": 0}),
    ]
