"""A wrong suite or call exits with 2, and names the file, the place and the cause."""

import json
import subprocess

import pytest

from harness.suite.bundle import read_bundle
from harness.suite.errors import SuiteError
from tests.scaffolding import HARNESS, check, greeter, harness

CASE, CONFIG = "sessions/greet/ann.toml", "conformance.toml"
KNOWN = '[[known]]\ncase = "greet/ann"\nimplementation = "interp"\nreason = "r"\n'


@pytest.fixture
def suite(suite):
    return greeter(suite)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        (CASE, "exit =", "ann.toml: not valid TOML: Invalid value"),
        (CASE, "\nexit =\xa00", "(at line 2, column 7): this is a no-break space"),
        (CASE, "end = \u201ceof\u201d", "this is a curly quote"),
        (CASE, "exit = 0\rend = 'eof'\r", "a line ends in CR alone"),
        (CASE, "exit = 0\r\n<<<<<<< HEAD\r\n", "a marker of a merge conflict"),
        (CASE, "```toml\n", "a Markdown fence"),
        (CASE, "args = " + "[" * 5000, "ann.toml: nested too deeply"),
        (CASE, b"\n# \xe9", "ann.toml:2: not UTF-8"),
        (CASE, "exits = 1", "ann.toml: exits: unknown key; did you mean 'exit'?"),
        (CASE, "exit = true", "ann.toml: exit: expected a whole number"),
        (CASE, "exit = 256", "ann.toml: exit: an exit status is 0 to 255"),
        (CASE, "timeout = nan", "ann.toml: timeout: expected a positive number"),
        (CASE, 'end = "wait"', 'ann.toml: end: expected "exit"'),
        (CASE, 'args = ["a", 1]', "ann.toml: args[1]: expected a string"),
        (CASE, 'env.A = "\\u0000"', "ann.toml: env.A: a process cannot be given a NUL"),
        ("sessions/greet/ann.in", "a\n" + "x" * 4096, "ann.in:2: the line has 4096 bytes"),
        ("sessions/greet/ann.in", "\x04", "ann.in:1: Ctrl-D"),
        ("sessions/greet/bo.in", "", "bo.screen: missing"),
        ("sessions/greet/bo.screen", "", "bo.in: missing"),
        ("sessions/greet/checks.py", "\ndef (", "checks.py:2: SyntaxError"),
        ("sessions/greet/checks.py", "", "checks.py: expected a function check"),
        (CASE, "version = 2\nnew = 1", "ann.toml: version: this eml-conformance reads version 1"),
        (CONFIG, "version = 2\nnew = 1", "conformance.toml: version: this eml-conformance reads"),
        (CONFIG, "version = '1'", "version: expected a whole number"),
        (CONFIG, "redact = [{program='greet', patern='a'}]", "did you mean 'pattern'?"),
        (CONFIG, "redact = [{program='greet', pattern='('}]", "redact[0].pattern: not a regular"),
        (CONFIG, "redact = [{program='greet', pattern='a*'}]", "matches the empty string"),
        (CONFIG, "redact = [{program='greet'}]", "redact[0].pattern: missing"),
        (CONFIG, "[implementation.x]", "implementation: unknown key"),
        (CONFIG, "[implementations.x]", "implementations.x.command: expected a program"),
        (CONFIG, "implementations.x.command = 'a b'", "x.command: expected a list"),
        (CONFIG, "implementations.interp.command = ['a']", "implementations.interp: this name"),
        (CONFIG, "pass_env = 'A'", "pass_env: expected a list"),
        (CASE, "typed_at = [-1]", "typed_at: expected places in the screen"),
        (CONFIG, KNOWN.replace("ann", "bo"), "known[0].case: greet has no case 'bo'"),
        (CONFIG, KNOWN.replace("interp", "java"), "known[0].implementation: no implementation"),
        (CONFIG, KNOWN.replace('"r"', '""'), "known[0].reason: say why"),
        (CONFIG, KNOWN + 'python = "3.12"', "known[0].python: expected a range"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_wrong_file(suite, file, content, message):
    checked = suite.write({file: content}).check()
    assert (checked.status, checked.out, checked.report) == (2, "", None)
    assert message in checked.err


def test_a_command_for_a_misspelt_program_fails_and_the_rest_is_checked(suite):
    checked = suite.write(
        {CONFIG: "implementations.x = {command=['a'], programs=['gret']}"}
    ).check()
    assert (checked.status, set(checked.verdicts.values())) == (2, {"equal"})
    assert "did you mean 'greet'" in checked.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("gret", "no program 'gret'; did you mean 'greet'?"),
        ("greet/bo", "greet has no case 'bo'"),
        ("bare", "nothing is selected"),
        ("--impl published", "--impl published: no selected program has"),
        ("--impl interp --impl referense", "did you mean 'reference'?"),
        ("missing.json", "missing.json: No such file"),
        ("-j 0", "--jobs"),
        ("--shard 0/2", "I from 1 to N"),
        ("--shard 3/2", "I from 1 to N"),
        ("--json x --junit ./x", "need a file each"),
        ("--json no/folder/x.json", "the folder no/folder does not exist"),
    ],
)
def test_a_wrong_call(suite, words, message):
    suite.write({"corpus/bare/main.eml": ""})
    ran = harness("check", "--suite", suite.root, *words.split())
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "the file is empty"),
        ('{"slug": "a",\n}', "no comma after the last item"),
        ('{"modules": [1, ]}', "no comma after the last item"),
        ("// Pig\n{}", "JSON has no comments"),
        ("{'slug': 1}", "double quotes only"),
        ('{"slug": "a", "sessions": [{}], "sessions": []}', "has the key 'sessions' twice"),
    ],
)
def test_a_slip_in_json_is_named(tmp_path, text, cause):
    (file := tmp_path / "bundle.json").write_text(text)
    with pytest.raises(SuiteError, match=f"bundle.json: not valid JSON: .*{cause}"):
        read_bundle(file)


def test_a_report_that_cannot_be_written_whole_leaves_the_old_one(suite, tmp_path):
    hook = "from harness import Finding\ndef check(*_): return [Finding('things', 1)] * 2000"
    suite.write({"sessions/greet/checks.py": hook})
    (report := tmp_path / "report.json").write_text(old := '{"version": 1, "conforms": true}')
    words = ["check", "--suite", suite.root, "--impl", "reference", "--json", report]
    small_disk = ["sh", "-c", 'ulimit -f 8; exec "$@"', "sh"]
    done = subprocess.run([*small_disk, *HARNESS, *words], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, f"eml-harness: {report}: File too large\n")
    assert report.read_text() == old
    assert set(tmp_path.iterdir()) == {suite.root, report}


def test_sessions_that_nothing_implements_are_an_error_and_all_faults_come_at_once(suite):
    files = {"sessions/lost/a.in": "", "sessions/lost/a.screen": "", CASE: "x = 1"}
    first, second = suite.write(files).check().err.splitlines()
    assert "ann.toml" in first
    assert "nothing implements this program" in second


@pytest.mark.parametrize("command", ["coverage", "debug", "play"])
def test_a_command_for_one_program_refuses_a_pattern_that_fits_several(command):
    ran = harness(command, "pig-*")
    assert (ran.status, "pig-*: this fits several programs" in ran.err) == (2, True)


def test_what_would_go_unchecked_is_pointed_out(suite):
    (suite.root / "reference/greet/main.py").rename(suite.root / "reference/greet/port.py")
    config = KNOWN.replace("greet/", "gone/")
    strays = {"sessions/a.screen": "", "sessions/greet/more/b.screen": ""}
    checked = suite.write({"corpus/bare/main.eml": "", CONFIG: config, **strays}).check()
    assert checked.err.count("so it is not a case") == 2
    assert "bare has no sessions" in checked.err
    assert "has no main.py" in checked.err
    assert "known[0].case: no program 'gone'" in checked.err


def test_the_nearest_suite_is_used_even_if_it_is_broken(suite, tmp_path):
    inside = suite.root / "corpus" / "greet"
    assert "greet/ann" in harness("list", cwd=inside).out
    (suite.root / "sessions").rename(tmp_path / "elsewhere")
    assert check(cwd=inside).status == 2


def test_without_a_suite_the_shipped_one_is_used_and_named(tmp_path):
    (tmp_path / "empty").mkdir()
    ran = harness("list", cwd=tmp_path / "empty")
    assert "pig-dice-game/basic" in ran.out
    assert "shipped in the package" in ran.err
    assert harness("list", "--suite", tmp_path / "empty").status == 2


class TestBundles:
    @pytest.fixture
    def write(self, suite):
        def write(**changes):
            eml = '"Hello, " + input("name? ") + "!"^0\n'
            python = 'print("Hello, " + input("name? ") + "!")\n'
            bundle = {
                "slug": "greet",
                "entry": "start.eml",
                "modules": [{"name": "start.eml", "eml": eml, "python": python}],
                "sessions": [{"name": "bo", "input": "Bo\n", "screen": "name? Bo\nHello, Bo!\n"}],
            }
            suite.write({"bundle.json": json.dumps(bundle | changes)})
            return suite.root / "bundle.json"

        return write

    def test_its_own_modules_run_through_its_sessions_and_the_suites(self, suite, write):
        checked = suite.write({"corpus/greet/main.eml": "not run"}).check(write())
        names = ["interp", "cpython", "reference", "published"]
        assert checked.verdicts == {(c, name): "equal" for c in ("bo", "ann") for name in names}

    def test_a_session_that_differs_from_the_suites_hides_neither(self, suite, write):
        bundle = write(sessions=[{"name": "ann", "input": "Ann\n", "screen": "other"}])
        verdicts = suite.check(bundle, "--impl", "published").verdicts
        assert verdicts == {("ann", "published"): "diverged", ("ann (suite)", "published"): "equal"}

    def test_published_python_must_be_the_expansion(self, suite, write):
        bundle = write()
        suite.replace("bundle.json", b"print(", b"print (")
        checked = suite.check(bundle)
        assert set(checked.verdicts.values()) == {"equal"}
        assert (checked.status, checked.report["conforms"]) == (1, False)
        assert checked.report["expansions"][0]["divergence"]["column"] == 6

    def test_one_without_python_has_no_published_implementation(self, suite, write):
        checked = suite.check(write(slug="other", modules=[{"name": "start.eml", "eml": ""}]))
        assert [name for _, name in checked.verdicts] == ["interp", "cpython"]
        assert checked.report["expansions"] == []

    def test_a_report_does_not_overwrite_it(self, suite, write):
        before = (bundle := write()).read_bytes()
        assert harness("check", "--suite", suite.root, "--json", bundle).status == 2
        assert bundle.read_bytes() == before

    @pytest.mark.parametrize(
        ("changes", "message"),
        [
            ({"slug": "../greet"}, "slug: '../greet' is not a plain file name"),
            ({"modules": [{"name": "../x.eml"}]}, "modules[0].name: '../x.eml' is not a plain"),
            ({"modules": [{"name": "start.eml"}]}, "modules[0].eml: missing"),
            ({"modules": []}, "entry: the bundle has no module 'start.eml'"),
            ({"sessions": [3]}, "sessions[0]: expected a table"),
            ({"sessions": [{"name": "a", "input": "\ud800"}]}, "sessions[0].input: holds half"),
            ({"sessions": [{"name": "a", "input": "", "screen": ""}] * 2}, "already a session"),
            ({"slug": "other", "sessions": []}, "nothing is selected"),
        ],
    )
    def test_a_wrong_one(self, suite, write, changes, message):
        checked = suite.check(write(**changes))
        assert checked.status == 2
        assert "bundle.json" in checked.err
        assert message in checked.err
