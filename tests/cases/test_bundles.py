"""`import`, `export` and `init`."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

import eml_interp
from harness.suite.bundle import read_bundle
from harness.suite.errors import SuiteError
from tests.scaffolding import ROOT, Suite, harness

SMALL = {
    "slug": "greet",
    "title": "Greetings",
    "entry": "start.eml",
    "modules": [
        {"name": "words.eml", "eml": '"Hey" => hey\r\n', "python": "hey = 'Hey'"},
        {"name": "start.eml", "eml": "import words\nwords.hey^0", "python": "print('Hey')"},
    ],
    "sessions": [
        {"name": "z", "input": "", "screen": "Hey\n", "interpreter": "equal"},
        {"name": "a.b é", "input": "", "screen": "Hey\n", "settings": {"args": ["x"]}},
    ],
}


@pytest.fixture
def small(tmp_path):
    def small(**changes):
        (file := tmp_path / "small.json").write_text(json.dumps(SMALL | changes))
        return file

    return small


def exported(suite, name):
    ran = suite.run("export", name, "-o", "-")
    assert ran.status == 0, ran.err
    return json.loads(ran.out)


def test_the_original_pig_lives_in_a_suite_and_comes_back_to_the_byte(suite, bundle_file, tmp_path):
    assert suite.run("import", bundle_file).status == 0
    assert list(suite.check().verdicts.values()) == ["equal"] * 6
    assert suite.run("export", "pig-dice-game", "-o", tmp_path / "out.json").status == 0
    assert (tmp_path / "out.json").read_bytes() == bundle_file.read_bytes() + b"\n"


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"modules": [{"name": "start.eml", "eml": "\ufeff1^0"}], "sessions": []},
        {"sessions": [{"name": "a", "input": "\ufeffa\r\n\n b", "screen": "\x1b\0a\r\n"}]},
    ],
)
def test_export_is_the_inverse_of_import(suite, small, changes):
    assert suite.run("import", small(**changes)).status == 0
    assert exported(suite, "greet") == SMALL | changes


def test_what_was_said_of_a_text_goes_when_the_text_changes(suite, small):
    suite.run("import", small())
    assert set(suite.check().verdicts.values()) == {"equal"}
    suite.write({"corpus/greet/words.eml": "1 => hey\n", "sessions/greet/z.screen": "1\n"})
    bundle = exported(suite, "greet")
    assert bundle["modules"][0] == {"name": "words.eml", "eml": "1 => hey\n", "python": "hey = 1\n"}
    assert bundle["sessions"][0] == {"name": "z", "input": "", "screen": "1\n"}


def test_an_exported_program_conforms_as_a_bundle_settings_included(suite, tmp_path):
    target = "pig-dice-game"
    assert harness("export", target, "-o", tmp_path / "out.json").status == 0
    checked = suite.write({"conformance.toml": ""}).check(f"{tmp_path}/out.json/waiting-mid-turn")
    assert (checked.status, len(checked.verdicts), len(checked.report["expansions"])) == (0, 3, 4)


def test_export_warns_of_what_upstream_would_not_run_alike(greet):
    assert "warning" not in greet.run("export", "greet", "-o", "-").err
    ran = greet.write({"corpus/greet/more.eml": "x^+1 + 2\n7 * (5 % 3)\n"}).run(
        "export", "greet", "-o", "-"
    )
    assert (ran.status, len(json.loads(ran.out)["modules"])) == (0, 2)
    assert "more.eml:1:1: W_UPSTREAM_REJECTS" in ran.err
    assert "write `1 + 2 => x`" in ran.err
    assert "more.eml:2:6: W_UPSTREAM_DIFFERS" in ran.err


def test_only_force_replaces_and_never_a_reference(greet, small):
    greet.write({"sessions/greet/z.toml": "exit = 1", "corpus/greet/old.eml": ""})
    before = greet.files()
    ran = greet.run("import", small())
    assert (ran.status, greet.files()) == (2, before)
    assert "main.eml: exists" in ran.err
    assert "z.toml: exists" in ran.err

    ran = greet.run("import", small(), "--force")
    after = greet.files()
    assert (ran.status, after["corpus/greet/main.eml"]) == (0, b"import words\nwords.hey^0")
    assert [name for name in after if name.startswith("reference")] == ["reference/greet/main.py"]
    assert {name for name in before if before[name] != after.get(name)} == {
        "corpus/greet/main.eml",
        "sessions/greet/z.toml",
    }
    assert "old.eml is not from the bundle" in ran.err
    assert "0 files changed" in greet.run("import", small()).out


@pytest.mark.parametrize("name", ["../x", "/tmp/x", "a/b", "a\\b", "..", "", "a\n", "é" * 101])
@pytest.mark.parametrize("kind", ["slug", "modules", "sessions"])
def test_a_name_that_would_leave_the_suite_is_refused(small, kind, name):
    extra = {"name": f"{name}.eml", "eml": "", "python": ""}
    changes = {
        "slug": name,
        "modules": [*SMALL["modules"], extra],
        "sessions": [{"name": name, "input": "", "screen": ""}],
    }
    with pytest.raises(SuiteError, match=r"not a plain file name|longer than"):
        read_bundle(small(**{kind: changes[kind]}))


def test_nothing_is_written_before_a_refusal(suite, small, tmp_path):
    sessions = [*SMALL["sessions"], {"name": "../x", "input": "", "screen": ""}]
    assert suite.run("import", small(sessions=sessions), "--force").status == 2
    assert not suite.root.exists()

    (outside := tmp_path / "outside").mkdir()
    suite.write({"conformance.toml": ""})
    (suite.root / "sessions").symlink_to(outside)
    assert "nothing is written through" in suite.run("import", small(), "--force").err
    assert (list(suite.files()), list(outside.iterdir())) == (["conformance.toml"], [])


def test_neither_runs_any_code(suite, small, tmp_path):
    code = f'open("{tmp_path}/ran", "w")'
    suite.run("import", small(modules=[{"name": "start.eml", "eml": code, "python": code}]))
    exported(suite.write({"sessions/greet/checks.py": code}), "greet")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "files", "message"),
    [
        ("greet", {"sessions/greet/ann.screen": b"\n\xff"}, "ann.screen:2: not UTF-8"),
        ("greet", {"corpus/greet/more.eml": "("}, "more.eml:1:1"),
        ("port", {"reference/port/main.py": ""}, "a bundle is made of EML"),
    ],
)
def test_what_a_bundle_cannot_hold_is_refused(greet, tmp_path, name, files, message):
    ran = greet.write(files).run("export", name, "-o", tmp_path / "out.json")
    assert (ran.status, (tmp_path / "out.json").exists()) == (2, False)
    assert message in ran.err


def test_init_makes_a_suite_that_conforms_and_replaces_nothing(tmp_path):
    suite = Suite(tmp_path / "new" / "süite 1")
    assert harness("init", suite.root).status == 0
    checked = suite.check()
    assert (list(checked.verdicts.values()), checked.err) == (["equal"] * 6, "")
    before = suite.write({"conformance.toml": "# mine"}).files()
    assert (harness("init", suite.root).status, suite.files()) == (2, before)

    other = Suite(tmp_path / "other").write({"reference/greet/main.py": "mine"})
    assert harness("init", other.root).status == 2
    assert other.files() == {"reference/greet/main.py": b"mine"}

    edited = Suite(tmp_path / "edited").write({"sessions/.editorconfig": "mine"})
    assert harness("init", edited.root).status == 0
    assert edited.read("sessions/.editorconfig").startswith(b"mine\n")


class TestAnImportedBundle:
    def test_it_is_told_what_it_lacks_and_can_have_it(self, suite, bundle_file):
        assert "lacks the port and the checks" in suite.run("import", bundle_file).err
        assert suite.run("import", bundle_file, "--with-port").err == ""
        port = {file.name: file.read_bytes() for file in ROOT.glob("reference/pig-dice-game/*.py")}
        copied = (suite.root / "reference/pig-dice-game").iterdir()
        assert {file.name: file.read_bytes() for file in copied} == port
        assert suite.check("--impl", "reference").report["verified"] == {"tallies": 4}

    def test_update_says_how_to_renew_the_bundles_own_python(self, greet, tmp_path):
        greet.run("export", "greet", "-o", tmp_path / "greet.json")
        (copy := Suite(tmp_path / "copy")).run("import", tmp_path / "greet.json")
        copy.replace("corpus/greet/main.eml", b"Hello", b"Hi")
        out = copy.run("update", "--yes").out
        assert "is no port, but the bundle's own Python" in out
        shutil.rmtree(copy.root / "reference/greet")
        _, *words = shlex.split(out.partition("and run: ")[2].splitlines()[0])
        subprocess.run([sys.executable, "-m", "eml_interp", *words], check=True)
        assert copy.run("update", "--yes").status == 0


def test_a_bundle_is_compared_with_the_suites_commands(greet, tmp_path):
    greet.run("export", "greet", "-o", tmp_path / "greet.json")
    config = "implementations.sh = {command = ['echo', 'no'], programs = ['greet']}"
    checked = (
        Suite(tmp_path / "ports").write({"conformance.toml": config}).check(tmp_path / "greet.json")
    )
    assert checked.result("sh")["verdict"] == "diverged"


def claims(suite, *words):
    ran = suite.run("export", "greet", "-o", "-", *words)
    return {each["name"]: each.get("interpreter") for each in json.loads(ran.out)["sessions"]}


def test_an_edit_takes_away_the_claim_and_only_check_gives_it_back(suite, small, tmp_path):
    suite.run("import", small())
    suite.replace("corpus/greet/words.eml", b'"Hey"', b'"H" + "ey"')
    assert claims(suite, "--case", "z") == {"z": None}
    assert claims(suite, "--check") == {"z": "equal", "a.b é": "equal"}
    suite.replace("corpus/greet/words.eml", b'"ey"', b'"o"')
    ran = suite.run("export", "greet", "-o", tmp_path / "out.json", "--check")
    assert (ran.status, (tmp_path / "out.json").exists()) == (1, False)


def test_the_description_and_the_title_are_plain_files(suite, small):
    suite.run("import", small(readme="# Hey\n", id="P1"))
    assert suite.read("corpus/greet/README.md") == b"# Hey\n"
    metadata = json.loads(suite.read(file := "corpus/greet/bundle.meta.json"))
    assert metadata == {"title": "Greetings", "entry": "start.eml", "id": "P1"}
    suite.write({file: json.dumps(metadata | {"summary": "S"}), "corpus/greet/README.md": "New"})
    assert exported(suite, "greet") == SMALL | {"readme": "New", "id": "P1", "summary": "S"}


def test_a_bundle_keeps_the_rules_and_the_shared_files_that_its_cases_need(greet, tmp_path):
    rules = "redact = [{pattern = 'Hello|Hi'}, {pattern = 'unused'}]"
    shared = {"sessions/greet/ann.toml": "from = 'all'", "sessions/greet/all.before/n": "1"}
    greet.write({"conformance.toml": rules, **shared}).replace(
        "corpus/greet/main.eml", b"ello", b"i"
    )
    file = tmp_path / "out.json"
    assert greet.run("export", "greet", "-o", file, "--check").status == 0
    bundle = json.loads(file.read_bytes())
    assert bundle["redact"] == [{"pattern": "Hello|Hi"}]
    [session] = bundle["sessions"]
    assert (session["settings"], "interpreter" in session) == (
        {"before": {"n": {"text": "1"}}},
        False,
    )
    (copy := Suite(tmp_path / "copy")).run("import", file)
    assert copy.check().status == 0


def test_several_bundles_are_checked_in_one_table_and_imported_all_or_none(suite, tmp_path):
    folder = Suite(tmp_path / "bundles").write({"other.json": "{}"})
    modules = [{"name": "start.eml", "eml": '"Hey"^0'}]
    for slug in "ab":
        folder.write({f"{slug}.json": json.dumps(SMALL | {"slug": slug, "modules": modules})})
    ran = harness("check", "bundles", cwd=tmp_path)
    table = ran.out.partition("\n\n")[0]
    assert (ran.status, table.count("interp"), table.count(".json/z")) == (0, 1, 2)

    before = suite.write({"corpus/b/main.eml": "mine"}).files()
    files = sorted(folder.root.glob("?.json"))
    assert (suite.run("import", *files).status, suite.files()) == (2, before)
    assert suite.run("import", *files, "--force").status == 0
    assert {"sessions/a/z.screen", "sessions/b/z.screen"} < suite.files().keys()


def test_import_protects_the_recordings_as_init_does(suite, small, tmp_path):
    harness("init", (started := Suite(tmp_path / "started")).root)
    suite.run("import", small())
    names = [name for name in started.files() if "/." in f"/{name}"]
    assert {"sessions/.gitattributes", "sessions/.editorconfig"} < set(names)
    assert [suite.read(name) for name in names] == [started.read(name) for name in names]


def test_both_commands_read_a_bundle_within_one_limit(small, interp):
    os.truncate(file := small(), eml_interp.bundles.LARGEST + 1)
    for ran in (harness("check", file), interp(file)):
        assert (ran.status, "larger than the limit of 128 MiB" in ran.err) == (2, True)
