"""Files as people save them, and output that goes nowhere."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-m", "eml_interp"]
ENTRY = 'import words\nif True:\n    words.twice("é")^0\n    """a\nb"""^0\n'
MODULE = "def twice(s):\n    return s × 2\n"
SAVED = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
ENDLESS = "while True:\n    'line'^0\n"


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_how_a_file_is_saved_changes_nothing(interp, tmp_path, engine, save):
    (folder := tmp_path / "mes jeux é日").mkdir()
    (folder / "the entry.eml").write_bytes(save(ENTRY))
    (folder / "words.eml").write_bytes(save(MODULE))
    ran = interp("run", "--engine", engine, folder / "the entry.eml", env=ASCII_LOCALE)
    assert ran == (0, "éé\na\nb\n", "")


def test_a_module_in_utf16_is_named(interp, tmp_path):
    (tmp_path / "a.eml").write_bytes(ENTRY.encode())
    (tmp_path / "words.eml").write_bytes(MODULE.encode("utf-16"))
    ran = interp("run", "a.eml")
    assert (ran.status, ran.out) == (2, "")
    assert ran.err.startswith("words.eml:1:1: E_LEX the file is UTF-16\n")


@pytest.fixture
def ending(tmp_path, monkeypatch):
    """The status and the stderr of a command whose stdout is `descriptor`."""
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    monkeypatch.chdir(tmp_path)
    for name, text in {"endless": ENDLESS, "short": "1^0", "warned": "x^-1"}.items():
        Path(f"{name}.eml").write_text(text)

    def ending(words, descriptor):
        streams = {"input": ENDLESS.encode(), "stdout": descriptor, "stderr": subprocess.PIPE}
        done = subprocess.run([*COMMAND, *words.split()], **streams, timeout=120)
        os.close(descriptor)
        return done.returncode, done.stderr.decode()

    return ending


def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    return writer


WRITERS = ["run endless.eml", "run --engine cpython endless.eml", "run short.eml", "repl"]
WRITERS += ["check warned.eml", "transpile short.eml", "--help"]


def test_a_closed_pipe_ends_a_traced_program(ending):
    Path("silent.eml").write_text("while True:\n    1 => x")
    assert ending("run --trace - silent.eml", closed_pipe()) == (1, "")


@pytest.mark.parametrize("words", WRITERS)
def test_a_closed_pipe_ends_it_quietly(ending, words):
    assert ending(words, closed_pipe()) == (1, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("words", WRITERS)
def test_a_full_disk_is_named(ending, words):
    message = "eml-interp: standard output: No space left on device\n"
    assert ending(words, os.open("/dev/full", os.O_WRONLY)) == (2, message)


def test_a_closed_pipe_of_the_programs_own_is_its_error(interp, tmp_path):
    (tmp_path / "a.eml").write_text(
        "import os\nos.pipe() => p\nos.close(p[0])\nos.write(p[1], bytes(1))"
    )
    ran = interp("run", "a.eml")
    assert (ran.status, ran.err.splitlines()[-1]) == (1, "BrokenPipeError: [Errno 32] Broken pipe")


@pytest.mark.parametrize("words", ["repl", "transpile a.eml", "run a.eml"])
def test_streams_may_be_closed(tmp_path, words):
    (tmp_path / "a.eml").write_text("1^0")
    command = ["sh", "-c", '"$@" <&- >&-', "sh", *COMMAND, *words.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_ctrl_c_says_where_the_program_was(tmp_path, engine):
    # Python would not see a signal that came just before a sleep until that sleep was over.
    text = "import time\n(print('up'), [time.sleep(0.1) for i in [1:999]])"
    (tmp_path / "a.eml").write_text(text)
    with subprocess.Popen(
        [sys.executable, "-u", *COMMAND[1:], "run", "--engine", engine, "a.eml"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == b"up\n"
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"KeyboardInterrupt at a.eml:2\n", 130)
