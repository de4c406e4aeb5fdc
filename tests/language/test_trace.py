import io
import json
from pathlib import Path

import pytest

from eml_interp import CompileError
from tests.language.test_programs import PROGRAMS


@pytest.fixture
def trace(run):
    def trace(text, **options):
        stream = io.StringIO()
        ran = run(text, trace=stream, **options)
        return ran, [json.loads(line) for line in stream.getvalue().splitlines()]

    return trace


def essentials(event):
    common = ("stream", "proto", "seq", "type", "file", "line")
    fields = {key: value for key, value in event.items() if key not in common}
    return event["type"].removeprefix("eml:"), event["line"], fields


def test_events(trace):
    _, events = trace("""\
@cold
def f(n):
    return Σ(i, i in [1:n])
class A:
    def m(self):
        pass
x^+f(2)
x^+f(2)
"s" => x
x^0("")
""")
    assert {(e["stream"], e["proto"], e["file"]) for e in events} == {
        ("eml", "eml-trace-v1", "main.eml")
    }
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    assert list(map(essentials, events)) == [
        ("run:start", 1, {"statements": 6}),
        ("def", 2, {"fn": "f", "params": ["n"], "temperature": "cold", "async": False}),
        ("def", 5, {"fn": "m", "params": ["self"], "temperature": "neutral", "async": False}),
        ("classdef", 4, {"name": "A", "methods": ["m"]}),
        ("cache:miss", 7, {"fn": "f", "args": ["2"]}),
        ("call", 7, {"fn": "f", "args": ["2"], "temperature": "cold"}),
        ("sum", 3, {"iterator": "i", "count": 2, "result": "3"}),
        ("return", 7, {"fn": "f", "value": "3"}),
        ("assign", 7, {"name": "x", "value": "3", "declares": True}),
        ("cache:hit", 8, {"fn": "f", "args": ["2"], "result": "3"}),
        ("augment", 8, {"name": "x", "op": "+", "value": "6"}),
        ("assign", 9, {"name": "x", "value": "'s'", "declares": False}),
        ("output", 10, {"text": "s", "end": ""}),
        ("run:done", 10, {"ok": True, "outputs": 1, "anomalies": 0}),
    ]


def test_output_events_join_to_the_output_however_it_is_written(trace, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("Ann\n"))
    ran, events = trace('import sys\nprint(1, 2)\nsys.stdout.write("w")\ninput("? ")^0\nprint()')
    joined = "".join(e["text"] + e["end"] for e in events if e["type"] == "eml:output")
    assert joined == ran.out == "1 2\nw? Ann\n\n"


@pytest.mark.parametrize(
    "file", [f for f in PROGRAMS if "recursion" not in f.stem], ids=lambda file: file.stem
)
def test_tracing_changes_nothing_that_a_program_prints(trace, file):
    ran, events = trace(file.read_text("utf-8"))
    assert ran == (0, file.with_suffix(".out").read_text("utf-8"), "")
    assert "".join(e["text"] + e["end"] for e in events if e["type"] == "eml:output") == ran.out


def test_print_keeps_the_keywords_that_python_code_gives_it(trace):
    text = 'import functools\nfunctools.partial(print) => p\n"-" => p.keywords["sep"]\np(1, 2)'
    ran, events = trace(text)
    joined = "".join(e["text"] + e["end"] for e in events if e["type"] == "eml:output")
    assert joined == ran.out == "1-2\n"


def test_showing_a_value_has_no_effects(trace):
    text = "class A:\n    def __repr__(self):\n        1^0\n        return self.x\nA() => a"
    ran, events = trace(text, max_steps=3)
    assert ran == (0, "", "")
    assert essentials(events[-2])[2]["value"] == "<A object>"


def test_an_uncaught_exception_ends_the_trace(trace):
    _, events = trace("1 => x\n1.0 / 0")
    fields = {"error": "ZeroDivisionError", "message": "division by zero"}
    assert essentials(events[-1]) == ("run:error", 2, fields)


def test_compile_errors(run):
    stream = io.StringIO()
    with pytest.raises(CompileError):
        run("\nbreak\nreturn", trace=stream)
    fields = {"count": 2, "codes": ["E_BREAK_OUTSIDE_LOOP", "E_RETURN_OUTSIDE_FN"]}
    assert essentials(json.loads(stream.getvalue())) == ("compile:error", 2, fields)


def test_temporal_events(trace):
    _, events = trace("""\
@temporal_loop(max_wait=0)
async def late():
    await temporal_wait(False)
@temporal_loop(check_interval=0.001)
async def soon():
    await temporal_wait([True, False].pop)
run_temporal(soon)
run_temporal(late)
""")
    temporal = [e for e in events if ":temporal:" in e["type"]]
    assert [(e["type"].split(":")[2], e["fn"], e.get("ok")) for e in temporal] == [
        *[("start", "soon", None), ("wait", "soon", None)],
        *[("resolved", "soon", True), ("done", "soon", True)],
        *[("start", "late", None), ("timeout", "late", False), ("done", "late", False)],
    ]


def test_events_are_on_disk_as_they_happen(interp, tmp_path):
    (tmp_path / "main.eml").write_text("import os\n5 => x\nos._exit(9)")
    assert interp("run", "--trace", "t.jsonl", "main.eml").status == 9
    assert json.loads((tmp_path / "t.jsonl").read_text().splitlines()[-1])["value"] == "5"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full disk")
def test_a_trace_that_cannot_be_written_is_an_error_that_the_program_never_sees(interp, tmp_path):
    (tmp_path / "main.eml").write_text("1^0")
    ran = interp("run", "--trace", "/dev/full", "main.eml")
    assert ran == (2, "1\n", "eml-interp: /dev/full: No space left on device\n")


def test_temporal_events_have_names_and_times(trace):
    _, events = trace("""\
@temporal_loop(max_wait=float("inf"), check_interval=0.001)
async def soon():
    await temporal_wait([True, False].pop, "door")
@temporal_loop(max_wait=0, timeout_action="return")
async def late():
    await temporal_wait(False)
run_temporal(soon)
run_temporal(late)
""")
    fields = [essentials(e)[2] for e in events if ":temporal:" in e["type"]]
    assert fields[:3] == [
        {"fn": "soon", "max_wait": "inf", "check_interval": 0.001},
        {"fn": "soon", "name": "door", "check_interval": 0.001},
        {"fn": "soon", "name": "door", "ok": True},
    ]
    assert fields[-2] == {"fn": "late", "name": "condition", "ok": False}
    assert events[-1]["anomalies"] == 2


@pytest.mark.parametrize(
    "reading",
    [
        "(input(), input('? '), input())",
        "list(sys.stdin)",
        "sys.stdin.read()",
        "sys.stdin.readlines()",
        "[sys.stdin.readline() for i in [1:5]]",
        "[sys.stdin.read(1) for i in [1:20]]",
    ],
)
def test_each_typed_line_is_one_event_however_it_is_read(trace, monkeypatch, reading):
    monkeypatch.setattr("sys.stdin", io.StringIO("Ann\n\nlast"))
    ran, events = trace(f"import sys\n{reading}")
    assert ran.status == 0
    typed = [essentials(e)[1:] for e in events if e["type"] == "eml:input"]
    assert typed == [(2, {"text": text}) for text in ("Ann", "", "last")]


def test_two_runs_give_the_same_trace(interp):
    text = """\
class C:
    def m(self):
        pass
def f():
    class D:
        1 => x
    return D()
[C(), f(), f, C().m, iter([]), str(object()), "kept at 0x1234567"] => things
set("abcdefghij") => letters
raise KeyError(C())
"""
    first, second = [
        interp("run", "--trace", "-", "-c", text, env={"PYTHONHASHSEED": ""}) for _ in range(2)
    ]
    assert first.out == second.out
    *_, things, _, error = map(json.loads, first.out.splitlines())
    assert things["value"] == (
        "[<C object>, <D object>, <function f>, <bound method C.m of <C object>>, "
        "<list_iterator object>, '<object object>', 'kept at 0x1234567']"
    )
    assert error["message"] == "<C object>"


def test_a_trace_on_stdout_is_alone_there(interp):
    ran = interp("run", "--trace", "-", "-c", 'import os\n1^0\nos.system("echo child")')
    types = [json.loads(line)["type"] for line in ran.out.splitlines()]
    assert types == ["eml:run:start", "eml:output", "eml:run:done"]
    assert sorted(ran.err.split()) == ["1", "child"]
