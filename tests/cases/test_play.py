import json

import pytest

from tests.scaffolding import harness, status_of


def test_the_shipped_pig_from_an_empty_folder(tmp_path):
    ran = harness("play", "pig-dice-game", cwd=tmp_path, typed=b"6\n")
    assert (ran.status, ran.out.endswith("choice> Bye.\n")) == (0, True)
    assert not list(tmp_path.iterdir())


def test_a_bundle_gets_its_arguments_and_keeps_its_status(greet):
    module = {"name": "main.eml", "eml": "import sys\nsys.argv[1:]^0\nsys.exit(7)\n"}
    greet.write({"b.json": json.dumps({"slug": "b", "modules": [module]})})
    assert greet.run("play", greet.root / "b.json", "--", "-a", "b") == (7, "['-a', 'b']\n", "")


@pytest.mark.parametrize("engine", ["interp", "cpython"])
def test_an_eml_file_needs_no_suite(tmp_path, engine):
    (tmp_path / "other.eml").write_text("7 => status\n")
    text = "import sys\nimport other\n[input(), sys.argv[1]]^0\nsys.exit(other.status)\n"
    (tmp_path / "my game.eml").write_text(text)
    ran = harness("play", "my game.eml", "--impl", engine, "--", "-a", cwd=tmp_path, typed=b"x\n")
    assert ran == (7, "['x', '-a']\n", "")


def test_a_missing_eml_file_is_named(tmp_path):
    ran = harness("play", "absent.eml", cwd=tmp_path)
    assert (ran.status, "absent.eml: No such file" in ran.err) == (2, True)


def test_ctrl_c_is_for_the_program(greet):
    port = "import time\ntry:\n    print('name? ')\n    while True: time.sleep(0.01)\n"
    port += "except KeyboardInterrupt:\n    exit(5)"
    greet.write({"reference/greet/main.py": port})
    with greet.at_a_terminal("play", "greet", "--impl", "reference") as child:
        child.expect_exact("name? ")
        child.sendintr()
        assert status_of(child) == 5
