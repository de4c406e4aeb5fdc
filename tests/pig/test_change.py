"""Changing Pig and publishing it, as its author would."""

import json
import re
import shutil

from tests.scaffolding import ROOT, check

PIG = "pig-dice-game"
EML, PORT = f"corpus/{PIG}/main.eml", f"reference/{PIG}/main.py"


def test_one_update_mends_every_case_and_the_bundle_stands_alone(suite, tmp_path):
    for part in ("corpus", "reference", "sessions"):
        ignore = shutil.ignore_patterns("counts-past-999.*")  # It is as long as all the others.
        shutil.copytree(ROOT / part / PIG, suite.root / part / PIG, ignore=ignore)
    sessions = suite.root / "sessions" / PIG
    typed = {file: file.read_text() for file in sessions.glob("*.in")}

    # Some case backs out at each of Pig's own questions, so first add one that can be removed.
    suite.replace(EML, b"def set_target(self):\n", b'def set_target(self):\n        ask("why")\n')
    suite.replace(PORT, b"    limits = ", b'    ask("why")\n    limits = ')
    for file in typed:
        screen = file.with_suffix(".screen")
        screen.write_text(re.sub(r"(?m)^(?=target \()", "why> fun\n", screen.read_text()))
        lines = re.findall(r"(?m)^[^>\n]*> (.*\n)", screen.read_text())
        file.write_text("".join(lines))

    for file, bye, margin in ((EML, b'"Bye."^0', 16), (PORT, b'print("Bye.")', 20)):
        suite.replace(file, bye, b'ask("really quit")\n' + b" " * margin + bye)
        suite.replace(file, b'ask("why")', b"pass")
        suite.replace(file, b'("seed")', b'("new seed")')
        suite.replace(file, b"== Pig (", b"== Hog (")
    ran = suite.run("update", "--yes", "--answer", "really quit", "sure")
    assert (ran.status, ran.out.count("CHANGED")) == (0, 4)
    assert 'the prompt "why> " has gone' in ran.out
    for file, old in typed.items():
        assert file.read_text() == old + ("" if "waiting" in file.name else "sure\n")
    assert suite.run("coverage", PIG, "--impl", "interp", "--fail-under", "100").status == 0

    (empty := tmp_path / "empty").mkdir()
    words = ("-o", empty / "hog.json", "--case", "[ow]*", "--check")
    assert suite.run("export", PIG, *words).status == 0
    exported = json.loads((empty / "hog.json").read_bytes())["sessions"]
    assert [each["interpreter"] for each in exported] == ["equal"] * 3
    checked = check("hog.json", cwd=empty)
    assert (checked.status, list(checked.verdicts.values())) == (0, ["equal"] * 9)
