"""Pig conforms, and each planted fault is found at its place."""

import pytest

from tests.scaffolding import ROOT, check

SESSIONS = "sessions/pig-dice-game"
PORT = "reference/pig-dice-game"
SCREENS = list((ROOT / SESSIONS).glob("*.screen"))
BASIC = (ROOT / SESSIONS / "basic.screen").read_bytes()


def place(result):
    divergence = result["divergence"]
    return tuple(divergence[key] for key in ("offset", "line", "column", "typed_line"))


def test_it_conforms_when_paced_by_the_recording():
    """The usual pacing is tested through the pytest plugin."""
    screens = [each for each in SCREENS if each.stem[0] == "b"]
    checked = check("pig-dice-game/b*", "--pacing", "recording")
    assert list(checked.verdicts.values()) == ["equal"] * 3 * len(screens), checked.out
    tallies = sum(
        screen.read_bytes().count(b" so far:\n") + screen.read_bytes().count(b"No dice")
        for screen in screens
    )
    assert (checked.status, checked.report["verified"]) == (0, {"tallies": 3 * tallies})


def test_the_original_bundle_conforms(bundle_file):
    checked = check(bundle_file)
    assert list(checked.verdicts.values()) == ["equal"] * 4 * len(SCREENS), checked.out
    assert [each["verdict"] for each in checked.report["expansions"]] == ["equal"] * 4
    assert checked.status == 0


def test_our_recordings_of_the_published_sessions_are_identical_to_them(bundle):
    assert {session["name"] for session in bundle["sessions"]} == {"basic", "bad-input"}
    for session in bundle["sessions"]:
        for suffix, field in ((".in", "input"), (".screen", "screen")):
            ours = ROOT / SESSIONS / f"{session['name']}{suffix}"
            assert ours.read_bytes() == session[field].encode()


def test_one_changed_byte_in_a_screen(pig):
    offset = pig.replace(f"{SESSIONS}/basic.screen", b"first to 40 wins", b"first to 41 wins")
    checked = pig.check("pig-dice-game/basic")
    assert checked.status == 1
    for result in checked.report["results"]:
        assert place(result) == (offset + 10, 6, 15, "40")
        assert result["odd_ones_out"] == ["recording"]


@pytest.mark.parametrize(("new", "shown"), [(b'"Bye. "', "Bye.·"), (b'"Bye.\\r"', "Bye.\\r")])
def test_a_trailing_space_or_a_carriage_return(pig, new, shown):
    pig.replace(f"{PORT}/main.py", b'"Bye."', new)
    checked = pig.check("pig-dice-game/basic")
    assert place(checked.result("reference")) == (len(BASIC) - 1, BASIC.count(b"\n"), 5, "6")
    assert checked.result("reference")["odd_ones_out"] == ["reference"]
    assert shown in checked.out


def test_a_screen_saved_with_crlf(pig):
    pig.write({f"{SESSIONS}/basic.screen": BASIC.replace(b"\n", b"\r\n")})
    checked = pig.check("pig-dice-game/basic", "--impl", "reference")
    assert place(checked.result("reference")) == (0, 1, 1, None)
    assert "differs only by CRLF line ends" in checked.out


@pytest.mark.parametrize(
    ("hold_at", "agreed"),
    [(b"21", b"Computer rolls 6, 6, 4, 4"), (b"19", b"Computer rolls 5, 4, 2, 2, 6")],
)
def test_a_port_that_holds_at_another_total_while_still_saying_20(pig, hold_at, agreed):
    pig.replace(f"{PORT}/strategy.py", b"turn >= HOLD_AT", b"turn >= " + hold_at)
    screen = (ROOT / SESSIONS / "computer-wins.screen").read_bytes()
    checked = pig.check("pig-dice-game/computer-wins")
    offset, _, column, _ = place(checked.result("reference"))
    assert (offset, column) == (screen.index(agreed) + len(agreed), len(agreed) + 1)
    assert checked.result("reference")["odd_ones_out"] == ["reference"]


def test_a_wrong_exit_status(pig):
    pig.replace("corpus/pig-dice-game/main.eml", b"Menu().run()", b"Menu().run()\nexit(3)")
    checked = pig.check("pig-dice-game/basic")
    result = checked.result("interp")
    assert (result["verdict"], result["divergence"]) == ("diverged", None)
    assert result["problems"] == ["exit status: recorded 0, got 3"]
    assert result["odd_ones_out"] == ["interp", "cpython"]


def test_a_wrong_tally_is_named_by_its_field(pig):
    pig.replace(
        f"{PORT}/tally.py", b"_bar(face, counts[face])", b"_bar(face, counts[face] + (face == 3))"
    )
    checked = pig.check("pig-dice-game/basic")
    line = BASIC.split(b"\n").index(b"57 rolls so far:") + 1
    assert place(checked.result("reference"))[1:] == (line + 3, 6, "5")
    assert f"tallies, line {line}: face 3: recorded 9, got 10" in checked.out


def test_a_tally_that_is_wrong_everywhere_alike(pig):
    pig.replace(f"{PORT}/tally.py", b"max(FACES,", b"max(reversed(FACES),")
    pig.replace("corpus/pig-dice-game/tally.eml", b"leaders[0]", b"leaders[-1]")
    pig.replace(f"{SESSIONS}/basic.screen", b"Most often: 1", b"Most often: 5")
    checked = pig.check("pig-dice-game/basic")
    assert checked.status == 1
    for result in checked.report["results"]:
        assert (result["verdict"], result["divergence"]) == ("diverged", None)
    assert "most frequent face: the rolls shown make 1, got 5" in checked.out
