"""What release 0.1.0 wrote and accepted still works, after at most one `update`.

Commit 972efab wrote the sessions, `exported.json`, `imported/`, the reports and the traces in
`data/`, and commit bb76486 those in `bb76486/`. Neither folder is ever edited. Later versions may
add fields, events, flags and warnings, and may reword messages. These tests use only the commands,
the pytest plugin and the public API.
"""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

DATA = Path(__file__).with_name("data")
LATER = Path(__file__).with_name("bb76486")

# One process prints the help of all the harness's commands, because each start is slow.
PRINT_HELP = """
import contextlib, runpy, sys
for command in sys.argv[1:]:
    sys.argv = [*command.split(), "--help"]
    with contextlib.suppress(SystemExit):
        runpy.run_module("harness", run_name="__main__")
    print("\\f", flush=True)
"""


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(DATA, tmp_path / "data")


@pytest.fixture
def later(tmp_path):
    return shutil.copytree(LATER, tmp_path / "later")


def python(folder, *words, typed=b"", status=0):
    done = subprocess.run(
        [sys.executable, *words], cwd=folder, input=typed, capture_output=True, timeout=300
    )
    assert done.returncode == status, (done.stdout + done.stderr).decode(errors="replace")
    return done.stdout.decode()


def harness(folder, *words, **options):
    return python(folder, "-m", "harness", *words, **options)


def read_json(file):
    return json.loads(file.read_bytes())


def released_part(new, old):
    """Return `new` without the fields, at any depth, that `old` does not have."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: released_part(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return [released_part(*pair) for pair in zip(new, old, strict=True)]
    return new


def without_times_and_wording(report):
    def reduced(result):
        kinds = {
            "problems": sorted({type(each).__name__ for each in result["problems"]}),
            "explanation": type(result["explanation"]),
            "seconds": result["seconds"] >= 0,
        }
        return result | kinds

    return report | {"results": [reduced(result) for result in report["results"]]}


@pytest.mark.parametrize(
    ("name", "folder", "words", "status"),
    [
        ("conforming", "suite", [], 0),
        ("failing", "failing", [], 1),
        ("bundle", ".", ["published.json", "--suite", "imported"], 0),
    ],
)
def test_check_gives_the_released_report(data, name, folder, words, status):
    if name == "conforming":
        harness(data / folder, "update", "--yes", "echo/odd", "echo/odd-waiting")
    harness(data / folder, "check", *words, "--json", data / "report.json", status=status)
    new = without_times_and_wording(read_json(data / "report.json"))
    old = without_times_and_wording(read_json(data / "reports" / f"{name}.json"))
    assert released_part(new, old) == old


def files_in(folder):
    return {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def test_one_update_gives_the_later_suite_its_verdicts_and_loses_nothing(later):
    before = files_in(suite := later / "suite")
    harness(suite, "update", "--yes")
    after = files_in(suite)
    changed = {name for name in before if after[name] != before[name]}
    added_to = {name for name in changed if name.endswith(".toml")}
    assert changed - added_to == {"sessions/keys/raw.screen"}  # It shows a staircase.
    for name in added_to:
        lines = iter(after[name].splitlines())
        assert all(line in lines for line in before[name].splitlines()), name

    old = read_json(later / "reports/report.json")
    reports = {"--json": "report.json", "--junit": "report.xml", "--markdown": "report.md"}
    harness(suite, "check", *(f"{flag}=../reports/{name}" for flag, name in reports.items()))
    new = read_json(later / "reports/report.json")
    assert new["counts"] == old["counts"]
    assert new.keys() >= old.keys()
    for now, then in zip(new["results"], old["results"], strict=True):
        assert now.keys() >= then.keys()
        kept = ("program", "case", "implementation", "verdict", "ending", "status", "known_reason")
        assert [now[key] for key in kept] == [then[key] for key in kept]


def test_the_later_bundle_is_imported_and_exported_whole(later):
    harness(later, "import", "exported.json", "--suite", "new")
    old = read_json(later / "exported.json")
    for suite in ("new", "imported"):
        harness(later, "export", "notes", "--suite", suite, "-o", "new.json")
        assert released_part(read_json(later / "new.json"), old) == old


def test_the_later_imported_suite_passes_after_one_update(later):
    with (later / "imported/conformance.toml").open("a") as config:
        config.write("[[redact]]\npattern = 'process \\d+'\n")  # Its bundle left this out.
    harness(later / "imported", "update", "--yes")
    assert "PASS 9 runs: 9 equal" in harness(later / "imported", "check", "--strict")


@pytest.mark.parametrize(
    ("case", "typed", "words"),
    [
        (
            "settings",
            b"quit\n",
            ["--env", "MOOD=glad", "--timeout", "90", "--", "--flag", "two words", "é"],
        ),
        ("control", b"a\rb\nend\r\r\n\x03\nx\x15y\n\x1b[A\nz\x7f\nquit\n", []),
        ("eof", b"  \n\n", ["--end", "eof", "--impl", "reference"]),
    ],
    ids=["settings", "control", "eof"],
)
def test_record_writes_the_released_case(data, case, typed, words):
    harness(data / "suite", "record", "echo/again", *words, typed=typed)
    folder = data / "suite" / "sessions" / "echo"

    def contents(name):
        typed, screen, settings = (folder / f"{name}.{kind}" for kind in ("in", "screen", "toml"))
        keys = tomllib.loads(settings.read_bytes().decode()) if settings.exists() else {}
        return typed.read_bytes(), screen.read_bytes(), keys

    assert released_part(list(contents("again")), list(contents(case))) == list(contents(case))


def test_export_writes_the_released_bundle(data):
    harness(data, "export", "echo", "--suite", "suite", "-o", "new.json")
    old = read_json(data / "exported.json")
    assert released_part(read_json(data / "new.json"), old) == old


def test_an_exported_bundle_conforms_with_its_settings(data):
    words = ["exported.json", "--suite", "imported", "--impl", "published", "--json", "report.json"]
    harness(data, "check", *words)
    verdicts = {r["case"]: r["verdict"] for r in read_json(data / "report.json")["results"]}
    cases = [session["name"] for session in read_json(data / "exported.json")["sessions"]]
    assert verdicts == dict.fromkeys(cases, "equal")


def test_an_exported_bundle_is_imported_whole(data):
    harness(data, "import", "exported.json", "--suite", "new")
    for pattern in ("corpus/echo/*.eml", "sessions/echo/*.screen", "sessions/echo/control.in"):
        old, new = (
            {file.name: file.read_bytes() for file in (data / suite).glob(pattern)}
            for suite in ("suite", "new")
        )
        assert new == old != {}
    harness(data, "export", "echo", "--suite", "new", "-o", "new.json")
    old = read_json(data / "exported.json")
    assert released_part(read_json(data / "new.json"), old) == old


def test_the_metadata_of_an_imported_bundle_gives_the_bundle_back(data):
    harness(data, "export", "twice", "--suite", "imported", "-o", "new.json")
    assert read_json(data / "new.json") == read_json(data / "published.json")


def test_the_pytest_plugin_runs_the_suite(data):
    harness(data / "suite", "update", "--yes", "echo/odd")
    words = ["--eml-suite", ".", "-m", "eml", "-k", "ann or (odd.screen and port)", "-rA"]
    printed = python(data / "suite", "-m", "pytest", *words)
    assert sorted(re.findall(r"(?m)^(PASSED|XFAIL) (\S+)", printed)) == [
        ("PASSED", "sessions/greet/ann.screen::cpython"),
        ("PASSED", "sessions/greet/ann.screen::interp"),
        ("PASSED", "sessions/greet/ann.screen::reference"),
        ("XFAIL", "sessions/echo/odd.screen::port"),
    ]


@pytest.mark.parametrize(("name", "status"), [("events", 0), ("raises", 1), ("invalid", 2)])
def test_a_trace_has_the_released_events(data, name, status):
    folder = data / "traces"
    words = ["-m", "eml_interp", "run", "--trace", "new.jsonl", f"{name}.eml"]
    python(folder, *words, typed=b"hi\n", status=status)
    new, old = (
        [json.loads(line) for line in (folder / f"{each}.jsonl").read_bytes().splitlines()]
        for each in ("new", name)
    )
    assert [event.pop("seq") for event in new] == list(range(1, len(new) + 1))
    for event in old:
        del event["seq"]
    types = {event["type"] for event in old}
    assert released_part([event for event in new if event["type"] in types], old) == old


@pytest.mark.parametrize("release", [DATA, LATER], ids=lambda folder: folder.name)
def test_every_command_offers_its_released_flags(tmp_path, release):
    flags = read_json(release / "flags.json")
    commands = [command for command in flags if command.startswith("eml-harness")]
    pages = python(tmp_path, "-c", PRINT_HELP, *commands).split("\f")[:-1]
    helps = dict(zip(commands, pages, strict=True))
    for command in flags.keys() - commands:
        helps[command] = python(tmp_path, "-m", "eml_interp", *command.split()[1:], "--help")
    for command, printed in helps.items():
        assert command.partition(" ")[2] in printed
        offered = re.findall(r"(?<![\w-])--?[a-z][a-z-]*", printed)
        assert set(offered) >= set(flags[command]), command


def test_every_name_of_the_python_api_works(data):
    assert python(data, "uses_the_api.py") == "every name works\n"
