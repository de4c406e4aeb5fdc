"""Faults around a check end in no false "equal", and leave no process and no folder behind."""

import json
import os
import subprocess

from tests.scaffolding import HARNESS, eventually, is_alive, linux_only

PORT = "reference/greet/main.py"


@linux_only
def test_a_killed_worker(greet, tmp_path, notes):
    pids, scratch = notes / "pids", tmp_path / "scratch"
    scratch.mkdir()
    port = f"""import os, signal, time
signal.signal(signal.SIGHUP, signal.SIG_IGN)
name = input("name? ")
print("Hello, " + name + "!", flush=True)
if name == "Ann":
    print(os.getpid(), file=open({str(pids)!r}, "w"), flush=True)
    worker = open(f"/proc/{{os.getppid()}}/stat").read().split()[3]  # Above the session leader.
    os.kill(int(worker), signal.SIGKILL)
    time.sleep(99)"""
    later = {"sessions/greet/bo.in": "Bo\n", "sessions/greet/bo.screen": "name? Bo\nHello, Bo!\n"}
    greet.write({PORT: port, **later})
    ran = greet.run("check", "--impl", "reference", "-j1", env={"TMPDIR": str(scratch)})
    assert ran.status == 1
    assert "worker process died" in ran.out
    assert "2 runs: 1 equal, 1 error" in ran.out
    eventually(lambda: not is_alive(int(pids.read_text())))
    assert not list(scratch.iterdir())


def test_two_checks_at_once_share_a_cold_cache_and_a_report(greet, tmp_path):
    report, before = tmp_path / "out" / "report.json", greet.files()
    report.parent.mkdir()
    command = [*HARNESS, "check", "--suite", greet.root, "--json", report]
    env = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache")}
    both = [subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [each.wait() for each in both] == [0, 0]
    assert [each["verdict"] for each in json.loads(report.read_bytes())["results"]] == ["equal"] * 3
    assert (list(report.parent.iterdir()), greet.files()) == ([report], before)


def test_an_import_that_does_not_fit_leaves_no_file_and_no_folder(greet, tmp_path):
    modules = [{"name": "a.eml", "eml": ""}, {"name": "main.eml", "eml": "#" * 50_000}]
    (tmp_path / "b.json").write_text(json.dumps({"slug": "b", "modules": modules}))
    before = set(greet.root.rglob("*"))
    command = ["sh", "-c", 'ulimit -f 8; exec "$@"', "sh", *HARNESS, "import", tmp_path / "b.json"]
    done = subprocess.run(command, cwd=greet.root, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, "eml-harness: corpus/b/main.eml: File too large\n")
    assert set(greet.root.rglob("*")) == before


def test_a_disk_that_takes_no_byte(greet):
    before = greet.write({PORT: 'print("Hi, " + input("name? ") + "!")'}).files()
    for words in (["check"], ["record", "greet/bo"]):
        command = ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh", *HARNESS, *words]
        done = subprocess.run(command, cwd=greet.root, input=b"Bo\n", capture_output=True)
        assert done.returncode == 2
        assert b"No usable temporary directory" in done.stderr
        assert (b"equal" in done.stdout, greet.files()) == (False, before)
