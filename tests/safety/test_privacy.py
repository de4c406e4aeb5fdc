"""No report quotes a line that was typed with the echo off, or redacted text."""

import pytest

from tests.scaffolding import Suite, linux_only, status_of

pytestmark = linux_only

PORT = "reference/p/main.py"
LOGIN = """\
import getpass, os
password = getpass.getpass("password: ")
token = open(os.path.dirname(__file__) + "/token").read()
print("token=" + token)
print("welcome" if len(password) == 7 else "no")
"""
CONFIG = """\
implementations.twin.command = ['{python}', '{suite}/reference/p/twin.py']
[[redact]]
pattern = 'token=\\w+'
"""


@pytest.fixture
def login(suite):
    files = {PORT: LOGIN, "reference/p/twin.py": LOGIN, "reference/p/token": "s3cr3t"}
    screen = "password: \ntoken=dummy\nwelcome\n"
    case = {"sessions/p/a.in": "hunter2\n", "sessions/p/a.screen": screen}
    return suite.write({**files, **case, "conformance.toml": CONFIG})


def quoted(*texts):
    return [secret for secret in ("hunter2", "s3cr3t") if any(secret in text for text in texts)]


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ("", 0),
        ("print('extra')", 1),
        ("print(password)", 1),
        ("raise ValueError(password + ' ' + token)", 1),
        ("open('log', 'w').write(password + ' ' + token)", 1),
    ],
)
def test_in_the_reports_of_check(login, tmp_path, fault, status):
    files = {kind: tmp_path / kind for kind in ("html", "json", "junit", "markdown")}
    options = [f"--{kind}={file}" for kind, file in files.items()]
    ran = login.write({PORT: LOGIN + fault}).run("check", *options)
    texts = [file.read_text() for file in files.values()]
    assert (ran.status, quoted(ran.out, ran.err, *texts)) == (status, [])


@pytest.mark.parametrize(
    "words", ["explain p/a --seconds 3", "check --explain --seconds 3", "update --yes"]
)
def test_in_the_other_commands(login, words):
    login.replace(PORT, b"== 7", b"== 8")
    ran = login.run(*words.split())
    assert (ran.status, "welcome" in ran.out, quoted(ran.out, ran.err)) == (1, True, [])


def test_a_password_that_is_typed_as_keys(suite, tmp_path):
    port = "import getpass\npassword = getpass.getpass()\n"
    suite.write({PORT: port}).run("record", "p/a", "--keys", typed=b"hunter2\nZ\n\\r\n")
    page = tmp_path / "report.html"
    ran = suite.write({PORT: port + "print(password)"}).run("check", "--html", page)
    assert ("| ********\n" in ran.out, quoted(ran.out, page.read_text())) == (True, [])


def test_under_pytest(login):
    out = login.write({PORT: LOGIN + "print(password)"}).pytest("--eml-suite=.").out
    assert ("1 failed, 1 passed" in out, quoted(out)) == (True, [])


@pytest.mark.parametrize(
    ("options", "answer", "status"), [((), "y", 0), ((), "", 1), (("--keys",), "", 1)]
)
def test_a_live_record_asks_before_it_saves_such_a_line(login, tmp_path, options, answer, status):
    (scratch := tmp_path / "scratch").mkdir()
    with login.at_a_terminal("record", "p/b", *options, env={"TMPDIR": str(scratch)}) as child:
        child.expect_exact("password: ")
        child.send("letmein\r")
        child.expect_exact("[y/N] ")
        assert b"letmein" not in child.before
        child.sendline(answer)
        assert status_of(child) == status
    assert login.files().get("sessions/p/b.in") == (b"letmein\n" if answer else None)
    assert list(scratch.iterdir()) == []


def test_record_leaves_out_hidden_files_and_private_keys(suite, home):
    key = "-----BEGIN OPENSSH PRIVATE KEY-----"
    home.write({".env": "KEY=1", "app/.git/config": "url", "app/id": key, "app/data": "1"})
    ran = suite.write({PORT: ""}).run("record", "p/a", "--files", home.root)
    assert (ran.status, "left out: .cache, .env, app/.git, app/id;" in ran.err) == (0, True)
    assert set(Suite(suite.root / "sessions/p/a.before").files()) == {"app/data", "precious"}


def test_a_hidden_file_that_is_put_into_the_case_is_recorded(suite):
    suite.write({PORT: "print(open('.todo').read())", "sessions/p/a.before/.todo": "milk"})
    assert suite.run("record", "p/a").status == 0
    assert suite.read("sessions/p/a.screen") == b"milk\n"
