"""The port and our EML edition equal the original on input that nobody recorded."""

import random
import subprocess
import sys

import pytest

from tests.scaffolding import ROOT

NAMES = ["Ann", "aNN", "Bo", "Computer", "computer", "Abcdefghijkl", "Abcdefghijklm", "r", "h"]
NUMBERS = ["9", "10", "020", "500", "501", "0", "999999999", "1000000000", "-1", "+20", "2_0"]
ODDITIES = [
    "",
    " ",
    "\t",
    "é",
    "\u212a",
    "İ",
    "\u017f",
    "²",
    "٣٠",
    "\uff15",
    "\xa0",
    "\r",
    "%s",
    "\0",
]


def random_input(seed):
    chance = random.Random(seed)
    groups = [list("12345"), list("rrrrRRhH"), ["q", "Q"], NAMES, NUMBERS, ODDITIES]
    lines = []
    for group in chance.choices(groups, weights=[20, 60, 1, 6, 8, 3], k=30_000):
        before, after = chance.choices(
            ["", " ", "  ", *ODDITIES], [200, 9, 9, *[1] * len(ODDITIES)], k=2
        )
        lines.append(before + chance.choice(group) + after)
    ending = ["", "", "q", "", "5", "6"] if seed % 2 else []
    return "".join(f"{line}\n" for line in (*lines, *ending)).encode()


def play(typed, *command):
    done = subprocess.run(
        [sys.executable, "-B", "-X", "utf8", *command], input=typed, capture_output=True
    )
    return done.returncode, done.stdout.split(b"\n")


@pytest.mark.parametrize("seed", range(2))
def test_the_port_and_our_edition_agree(seed):
    typed = random_input(seed)
    status, lines = play(typed, ROOT / "reference/pig-dice-game/main.py")
    assert status == 1 - seed % 2
    assert any(b"Computer wins" in line for line in lines)
    edition = ROOT / "corpus/pig-dice-game/main.eml"
    assert play(typed, "-m", "eml_interp", "run", edition) == (status, lines)


@pytest.mark.parametrize("seed", range(2, 4))
def test_the_port_equals_the_original(seed, bundle, tmp_path):
    for module in bundle["modules"]:
        (tmp_path / module["name"]).write_bytes(module["eml"].encode())
    typed = random_input(seed)
    original = play(typed, "-m", "eml_interp", "run", tmp_path / "main.eml")
    assert play(typed, ROOT / "reference/pig-dice-game/main.py") == original
