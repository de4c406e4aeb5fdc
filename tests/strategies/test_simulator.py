"""The strategy simulator's generator and arguments. Its output is held by its sessions."""

import pytest

import eml_interp
from tests.scaffolding import ROOT

CORPUS = ROOT / "corpus" / "pig-strategies"
# From `new java.util.Random(seed).nextInt(6) + 1`. The last three reject an early draw.
JAVA_ROLLS = {
    615853: "4266346561514326355161142362444624132234",
    0: "1526666443666563546321363545166666334654",
    -1: "6646314122134551435266261541151653644262",
    -7: "5454164145265241112244351152422155244232",
    2147483647: "4246356126314353455266443541315433644226",
    -2147483648: "3346624441442161324343121561162646334234",
    397818113: "1541663635415361643112453251121564242462",
    1412068691: "3232165532634626434245651315345156522426",
    -1871114962: "2662146166246436123346131132155524351255",
}
BAD_SEED = "SEED must be a whole number from -2147483648 to 2147483647.\n"
BAD_GAMES = "GAMES must be a whole number from 1 to 2147483647.\n"
NOT_NUMBERS = ["", "-", "+-1", " 1", "1\n", "1_0", "1.0", "1e3", "0x1", "²", "٣", "9" * 5000]


@pytest.fixture
def simulate(capsys):
    return lambda *words: (eml_interp.run(CORPUS / "main.eml", words), *capsys.readouterr())


@pytest.mark.parametrize(("seed", "rolls"), JAVA_ROLLS.items())
def test_the_die_falls_as_javas_does(run, seed, rolls):
    text = f'import rng\nrng.Die({seed}) => die\nfor i in [1:40]:\n    die.roll()^0("")'
    assert run(text, modules={"rng": (CORPUS / "rng.eml").read_text("utf-8")}).out == rolls


def test_the_full_session_is_the_java_programs_recording(shared):
    ours = ROOT / "sessions" / "pig-strategies" / "full.screen"
    assert ours.read_bytes() == (shared / "pig" / "strategies-615853.screen").read_bytes()


@pytest.mark.parametrize("word", NOT_NUMBERS, ids=lambda word: ascii(word[:5]))
def test_what_is_not_a_number_in_range_is_refused(simulate, word):
    assert simulate(word, word) == (2, "", BAD_SEED)
    assert simulate("1", word) == (2, "", BAD_GAMES)


def test_a_sign_and_any_number_of_zeros_change_nothing(simulate):
    plain = simulate("0", "2")
    assert plain[0] == 0
    assert simulate("-0", "+" + "0" * 5000 + "2") == plain
