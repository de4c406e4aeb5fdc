import json

from tests.scaffolding import status_of

PORT = "reference/greet/main.py"


def test_a_saved_file_reruns_what_it_affects_and_no_more(greet):
    config = (
        'implementations.sh = {command = ["sh", "{suite}/ports/main.sh"], programs = ["other"]}'
    )
    files = {"sessions/other/a.in": "", "sessions/other/a.screen": "1\n", "ports/main.sh": "echo 1"}
    greet.write({"conformance.toml": config, **files})
    report = greet.root / "report.json"
    sound = greet.read(PORT)

    with greet.at_a_terminal(
        "check", "--watch", "--json", str(report), env={"NO_COLOR": "1"}
    ) as child:

        def after_saving(files):
            greet.write(files)
            child.expect_exact("Watching for saved files")
            return child.before.decode()

        assert "PASS 4 runs" in after_saving({})

        said = after_saving({PORT: "input()"})
        assert "Rerunning 1 run." in said
        assert "Odd one out: reference" in said
        assert "other/a" not in said

        said = after_saving({"ports/library.sh": ""})
        assert "Rerunning 1 run." in said
        assert "FAIL 4 runs: 3 equal, 1 diverged\r\nFailing: greet/ann" in said

        assert "Rerunning 2 runs." in after_saving({"corpus/greet/more.eml": ""})
        assert "bo.screen: missing" in after_saving({"sessions/greet/bo.in": "Ann"})
        screen = greet.read("sessions/greet/ann.screen")
        assert "Rerunning 3 runs." in after_saving({"sessions/greet/bo.screen": screen})
        assert "PASS 7 runs" in after_saving({PORT: sound})
        assert len(json.loads(report.read_bytes())["results"]) == 7

        child.sendintr()
        assert status_of(child) == 130


def test_a_module_outside_a_ports_own_folder_reruns_it(greet):
    port = "import sys; sys.path[:0] = [sys.path[0] + '/..', sys.path[0] + '/../../lib']\n"
    port += "from near import A; from far import B; print(A + input('name? ') + B)"
    greet.write({PORT: port, "reference/near.py": "A = 'Hello, '", "lib/far.py": "B = '!'"})
    with greet.at_a_terminal("check", "--watch", env={"NO_COLOR": "1"}) as child:
        for files, summary in (
            ({}, "PASS"),
            ({"reference/near.py": "A = 'Hi, '"}, "FAIL"),
            ({"reference/near.py": "A = 'Hello, '"}, "PASS"),
            ({"lib/far.py": "B = '?'", "corpus/greet/unused.eml": ""}, "FAIL"),
        ):
            greet.write(files)
            child.expect_exact("Watching for saved files")
            assert f"{summary} 3 runs" in child.before.decode()
