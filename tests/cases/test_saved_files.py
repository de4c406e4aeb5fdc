"""Files as people really save them."""

import codecs
import json

import pytest

from harness import SuiteError
from harness.suite.keystrokes import typed_text, with_typed
from harness.suite.model import Input
from harness.verdict.blame import recording_damage
from tests.scaffolding import Suite, greeter

SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "no final newline": lambda text: text.removesuffix("\n").encode(),
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
}
SCREEN = "name? Zoë \n\nBye.\n"


def typed_lines(content, screen):
    return with_typed(Input(), content, "a.in", screen).lines


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_typed_lines_keep_their_blanks_and_spaces_and_lose_their_packaging(save):
    lines = (" Zoë ".encode(), b"", b"\ta\rb", b"q")
    screen = b"".join(b"? " + line + b"\n" for line in lines)
    assert typed_lines(save(" Zoë \n\n\ta\rb\nq\n"), screen) == lines


@pytest.mark.parametrize("line", [b"a\r", codecs.BOM_UTF8 + b"a", b"a\0b\0", b"\xff\xfea"])
def test_a_line_that_looks_like_packaging_survives_its_file(line):
    assert typed_lines(typed_text(Input().with_lines([line])), b"? " + line + b"\n") == (line,)


@pytest.mark.parametrize("content", [b"a\r\n", codecs.BOM_UTF8 + b"a\n"])
def test_the_screen_has_no_say_in_how_the_lines_are_decoded(content):
    assert typed_lines(content, b"? " + content) == (b"a",)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a\nb\n".encode("utf-16-le"), "a.in:1: the line holds a NUL byte, as UTF-16 does"),
        (b"a\nb\r\n", "a.in:2: this line ends in CRLF, and others in LF"),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_cause(content, cause):
    with pytest.raises(SuiteError, match=cause):
        typed_lines(content, b"? a\n? b\n")


@pytest.mark.parametrize("name", ["bom", "notepad"])
def test_a_whole_suite_from_windows_under_a_c_locale_in_an_awkward_folder(tmp_path, name):
    suite, save = greeter(Suite(tmp_path / "Zoë's {suite} 試")), SAVED_AS[name]
    bundle = {
        "slug": "greet",
        "modules": [{"name": "main.eml", "eml": suite.read("corpus/greet/main.eml").decode()}],
    }
    files = {
        "sessions/greet/zoë 1.in": save("Zoë\n"),
        "sessions/greet/zoë 1.screen": "name? Zoë\nHello, Zoë!\n",
        "sessions/greet/zoë 1.toml": save('args = ["Zoë"]\nenv.WHO = "試"\n'),
        "conformance.toml": save("version = 1\n"),
        "bundle.json": save(json.dumps(bundle, indent=1)),
    }
    before = suite.write(files).files()
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    ran = suite.run("check", "greet", suite.root / "bundle.json", env=ascii_only)
    assert (ran.status, ran.err, suite.files()) == (0, "", before)
    assert "12 runs: 12 equal" in ran.out


@pytest.mark.parametrize(
    ("recording", "causes"),
    [
        (SAVED_AS["bom"](SCREEN), "a byte order mark (BOM)."),
        (SAVED_AS["crlf"](SCREEN), "CRLF line ends."),
        (SAVED_AS["no final newline"](SCREEN), "its final newline."),
        ((SCREEN + "\n").encode(), "its final newline."),
        (SAVED_AS["notepad"](SCREEN), "being saved as UTF-16 or UTF-32 and CRLF line ends."),
        (SCREEN.replace(" \n", "\n").encode(), "trailing spaces."),
        (SCREEN.replace(" \n", "\n").rstrip().encode(), "trailing spaces and its final newline."),
        (SCREEN.encode("cp1252"), "being saved in a Windows code page."),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_what_was_done_to_a_screen_is_named(recording, causes):
    assert f"differs only by {causes} Run `eml-harness update`, or" in recording_damage(
        recording, SCREEN.encode()
    )


def test_a_blank_line_that_an_editor_added_is_typed_and_named(greet):
    checked = greet.write({"sessions/greet/ann.in": "Ann\n\n"}).check("--impl", "reference")
    assert checked.status == 1
    assert "1 of 2 lines untyped; a blank line at the end of a .in is input too" in checked.out


def test_a_programs_own_crlf_is_not_blamed_on_the_recording():
    assert recording_damage(b"? a\nb\n", b"? a\r\nb\n").startswith(
        "The program prints CRLF line ends"
    )


def test_any_other_difference_is_not_blamed_on_an_editor():
    assert recording_damage(b"a \nb\n", b"a\nc\n") is None
    assert recording_damage(b"a b\n", b"ab\n") is None


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"screen": "name? Ann\nHello, Ann!"}, "differs only by its final newline"),
        ({"in": "Ann\r\n", "screen": "name? Ann\r\nHello, Ann!\r\n"}, "CRLF line ends"),
    ],
)
def test_a_damaged_screen_still_fails(greet, files, cause):
    checked = greet.write({f"sessions/greet/ann.{k}": v for k, v in files.items()}).check()
    assert (checked.status, set(checked.verdicts.values())) == (1, {"diverged"})
    assert cause in checked.out
    assert cause in checked.result("interp")["explanation"]
