"""Calls every name of the released Python API with every documented argument."""

import contextlib
import io
import json
import sys
from pathlib import Path

import eml_interp
import harness
from eml_interp import (
    Call,
    CompileError,
    Diagnostic,
    Ending,
    Probes,
    Program,
    ProgramModule,
    StepLimitExceeded,
    Token,
    call_stack,
    check,
    execute,
    load,
    nodes,
    parse,
    run,
    tokens,
    transpile,
)
from harness import Field, Finding

MAIN = """\
import sys
import other
for n in [1:2]:
    if n > 1:
        other.twice(n)^0
sys.argv[1:]^0
"""
Path("main.eml").write_text(MAIN)
Path("other.eml").write_text("def twice(n):\n    return n * 2\n")
Path("raises.eml").write_text("def f(a):\n    raise ValueError(a)\nf(7)\n")
Path("exits.eml").write_text("raise SystemExit(5)\n")
Path("endless.eml").write_text("while True:\n    pass\n")
Path("invalid.eml").write_text("break\n")


def captured(function, *args, **options):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()):
        return function(*args, **options), out.getvalue()


def raised(kind, function, *args, **options):
    try:
        function(*args, **options)
    except kind as error:
        return error
    raise AssertionError(f"{function.__name__} did not raise {kind.__name__}")


assert set(eml_interp.__all__) >= {
    *("Call", "CompileError", "Diagnostic", "Ending", "Probes", "Program", "ProgramModule"),
    *("StepLimitExceeded", "Token", "call_stack", "check", "execute", "load", "nodes", "parse"),
    *("run", "tokens", "transpile"),
}
assert set(harness.__all__) >= {"Field", "Finding"}

# parse, transpile, check, Diagnostic and CompileError
assert transpile("x^+1\nx^+2") == "x = 1\nx += 2\n"
assert transpile(text="x²^0".encode(), filename="a.eml") == "print(x**2)\n"
assert [(each.at.line, each.at.column) for each in parse("1^0\n2^0").body] == [(1, 1), (2, 1)]
assert isinstance(parse(text=b"1^0", filename="a.eml"), nodes.Module)
assert check("1^0") == check(text=b"1^0", filename="a.eml") == []
[problem] = check("pass\nbreak", "loop.eml")
assert isinstance(problem, Diagnostic)
assert (problem.code, problem.file, problem.is_error) == ("E_BREAK_OUTSIDE_LOOP", "loop.eml", True)
assert (problem.line, problem.column, problem.source_line) == (2, 1, "break")
assert str(problem).startswith(f"loop.eml:2:1: E_BREAK_OUTSIDE_LOOP {problem.message}")
[problem] = check("4 // 2")
assert (problem.code, problem.file, "divmod" in problem.hint) == ("E_PARSE", "<eml>", True)
assert ("W_AUG_UNDECLARED", False) in [(each.code, each.is_error) for each in check("x^-1")]
for function in (parse, transpile):
    [problem] = raised(CompileError, function, "break", "a.eml").diagnostics
    assert (problem.code, problem.file) == ("E_BREAK_OUTSIDE_LOOP", "a.eml")
for function in (run, execute, load):
    [problem] = raised(CompileError, function, "invalid.eml").diagnostics
    assert (problem.code, problem.file) == ("E_BREAK_OUTSIDE_LOOP", "invalid.eml")
    raised(OSError, function, "absent.eml")

# tokens and Token
found = tokens(text='x² ≥ 1 or "s"  # note', filename="a.eml")
assert all(isinstance(each, Token) for each in found)
assert [(t.kind, t.text, t.start, t.end, t.line, t.column) for t in found] == [
    ("name", "x", 0, 1, 1, 1),
    ("symbol", "^", 1, 1, 1, 2),
    ("number", "2", 1, 2, 1, 2),
    ("symbol", ">=", 3, 4, 1, 4),
    ("number", "1", 5, 6, 1, 6),
    ("keyword", "or", 7, 9, 1, 8),
    ("string", '"s"', 10, 13, 1, 11),
]
raised(CompileError, tokens, "$")

# nodes
for name, fields in json.loads(Path(__file__).with_name("nodes.json").read_bytes()).items():
    kind = getattr(nodes, name)
    node = kind(**{field: field for field in ("at", *fields)})
    assert isinstance(node, nodes.Node)
    assert [getattr(node, field) for field in fields] == fields
assert all(getattr(nodes, alias) for alias in ("Target", "Expr", "Stmt", "Block"))
[output] = parse("a + 1^0").body
total = output.value
assert list(nodes.children(total)) == [total.left, total.right]
assert list(nodes.walk(output)) == [output, total, total.left, total.right]
assert list(nodes.walk(output, total.left, skipping=(nodes.Binary,))) == [output, total, total.left]
changed = total.replacing(operator="-")
assert (changed.operator, total.operator, changed.left) == ("-", "+", total.left)
assert total != total.replacing()
raised(AttributeError, setattr, total, "operator", "*")

# load, Program and ProgramModule
program = load(path=Path("main.eml"))
assert isinstance(program, Program)
assert all(isinstance(each, ProgramModule) for each in program.modules)
assert [each.file for each in program.modules] == ["main.eml", "other.eml"]
assert program.modules[0].text == MAIN
assert isinstance(program.modules[0].tree, nodes.Module)

# run, execute, Ending and StepLimitExceeded
for engine in ("interp", "cpython"):
    for what in ("main.eml", Path("main.eml"), program):
        assert captured(run, what, ["a", "b"], engine=engine) == (0, "4\n['a', 'b']\n")
    ending, printed = captured(execute, program=program, args=("a",), engine=engine)
    assert isinstance(ending, Ending)
    assert (ending.status, ending.error, ending.steps, printed) == (0, None, None, "4\n['a']\n")
    ending = execute("exits.eml", engine=engine)
    assert (ending.status, ending.error) == (5, None)
assert captured(execute, program, max_steps=100)[0].steps == 9
ending, _ = captured(execute, "endless.eml", max_steps=10)
assert (ending.status, type(ending.error), ending.steps) == (1, StepLimitExceeded, 10)
assert captured(run, program="endless.eml", args=(), max_steps=10) == (1, "")
for function in (run, execute):
    trace = io.StringIO()
    captured(function, program, trace=trace)
    events = [json.loads(line)["type"] for line in trace.getvalue().splitlines()]
    assert (events[0], events[-1]) == ("eml:run:start", "eml:run:done")
    raised(ValueError, function, program, engine="cpython", max_steps=1)

# call_stack and Call
for engine in ("interp", "cpython"):
    ending, _ = captured(execute, "raises.eml", engine=engine)
    assert (ending.status, repr(ending.error)) == (1, "ValueError(7)")
    outer, inner = call_stack(where=ending.error)
    assert isinstance(inner, Call)
    assert (outer.file, outer.line, outer.function) == ("raises.eml", 3, "<module>")
    assert (inner.line, inner.function, dict(inner.variables)) == (2, "f", {"a": 7})


# Probes
class Recorder(Probes):
    def __init__(self):
        self.seen = []

    def statement(self, file, node):
        return lambda: self.seen.append((file, node.at.line))

    def decision(self, file, node):
        return lambda truth: self.seen.append((type(node).__name__, truth))

    def comparison(self, file, node):
        assert node in nodes.walk(program.modules[0].tree)

        def compared(left, right):
            [call] = call_stack(sys._getframe())
            self.seen.append((left, node.operator, right, call.line, call.variables["n"]))

        return compared


for function in (run, execute):
    recorder = Recorder()
    captured(function, program, probes=recorder)
    assert recorder.seen == [
        *(("main.eml", 1), ("main.eml", 2), ("other.eml", 1), ("main.eml", 3)),
        *(("For", True), ("main.eml", 4), (1, ">", 1, 4, 1), ("Arm", False)),
        *(("For", True), ("main.eml", 4), (2, ">", 1, 4, 2), ("Arm", True)),
        *(("main.eml", 5), ("other.eml", 2), ("For", False), ("main.eml", 6)),
    ]

# Field and Finding
field = Field("total", "1", None, "2")
assert field == Field(name="total", recorded="1", got=None, computed="2")
assert (field.name, field.recorded, field.got, field.computed) == ("total", "1", None, "2")
assert Field("total", "1", "1").computed is None
finding = Finding("sums", 3, ["wrong"], [field])
assert finding == Finding(kind="sums", line=3, problems=["wrong"], fields=[field])
assert (finding.kind, finding.line) == ("sums", 3)
assert (list(finding.problems), list(finding.fields)) == (["wrong"], [field])
assert not Finding("sums", 3).problems
assert not Finding("sums", 3).fields

print("every name works")
