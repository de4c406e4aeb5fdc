"""The figures in the bundle's description, worked out on our port and our EML edition."""

import runpy
import sys
import types
from collections import Counter
from fractions import Fraction
from functools import cache

import pytest

import eml_interp
from tests.scaffolding import ROOT

FAR = 10**6


@pytest.fixture(params=["port", "eml"])
def edition(request, tmp_path, monkeypatch):
    """`face`, `should_hold`, and a way to change the total that the computer holds at."""
    if request.param == "port":
        port = ROOT / "reference" / "pig-dice-game"
        should_hold = runpy.run_path(port / "strategy.py")["should_hold"]
        face = runpy.run_path(port / "dice.py")["face"]
        return face, should_hold, lambda total: should_hold.__globals__.update(HOLD_AT=total)

    for name in ("pig.eml", "rng.eml"):
        (tmp_path / name).write_bytes((ROOT / "corpus" / "pig-dice-game" / name).read_bytes())
    (tmp_path / "main.eml").write_text("import pig\nimport rng\nimport out\n(pig, rng) => out.both")
    monkeypatch.setitem(sys.modules, "out", out := types.ModuleType("out"))
    assert eml_interp.run(tmp_path / "main.eml") == 0
    pig, rng = out.both
    return rng.face, pig.should_hold, lambda total: setattr(pig, "hold_at", total)


def points_a_turn(should_hold):
    @cache
    def worth(turn):
        if should_hold(turn, 0, FAR):
            return Fraction(turn)
        return sum(worth(turn + face) for face in range(2, 7)) / 6

    return worth(0)


def test_holding_at_20_or_21_is_best_and_yields_8_14_points_a_turn(edition):
    _, should_hold, hold_at = edition
    as_shipped, yields = points_a_turn(should_hold), {}
    for total in range(2, 41):
        hold_at(total)
        yields[total] = points_a_turn(should_hold)
    assert [total for total in yields if yields[total] == max(yields.values())] == [20, 21]
    assert as_shipped == yields[20]
    assert f"{float(as_shipped):.2f}" == "8.14"


def test_the_high_bits_give_each_face_its_share(edition):
    face, *_ = edition
    shares = {1: 5462, 2: 5462, 3: 5461, 4: 5461, 5: 5461, 6: 5461}
    assert Counter(map(face, range(32_768))) == shares
