"""The cache makes a second start quick, and is otherwise never noticed."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import eml_interp
from eml_interp import cache
from harness.suite.commands import engines


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "eml-conformance"


def kept(key, value):
    return cache.cached(key, lambda: value, bytes, bytes)


def test_a_warm_run_imports_nothing_that_it_does_not_need(tmp_path, engine):
    (tmp_path / "a.eml").write_text("import sys\n' '.join(sys.modules)^0")
    (tmp_path / "a.py").write_text("import sys\nprint(*sys.modules)")
    [command] = [each.command for each in engines(tmp_path / "a.eml") if each.name == engine]
    bare = subprocess.check_output([sys.executable, tmp_path / "a.py"], text=True)
    *_, warm = [subprocess.check_output(command, text=True) for _ in range(2)]
    loaded = set(warm.split()) - set(bare.split())
    assert "eml_interp.cache" in loaded
    unneeded = {"lark", "argparse", "dataclasses", "pathlib", "typing", "re", "ast", "threading"}
    unneeded |= {"asyncio", "greenlet", "numpy", "harness", "eml_interp.execution.tracebacks"}
    unneeded |= {"collections", "contextlib", "functools", "importlib", "_pickle", "warnings"}
    unneeded.add("eml_interp.python" if engine == "interp" else "eml_interp.runtime.statements")
    assert not loaded & unneeded


def test_a_copy_of_a_cached_program_keeps_its_own_name(interp, tmp_path, engine):
    for name in ("first.eml", "second.eml"):
        (tmp_path / name).write_text("def f():\n    x = 1\nf()")
        err = interp("run", "--engine", engine, name).err
        assert err.count(f'File "{name}"') == 2
        assert "hint" in err
        assert interp("check", name).out.startswith(f"{name}:2:5: HINT")


def test_an_edit_that_keeps_size_and_time_is_seen(run, engine):
    assert run("1^0", engine=engine).out == "1\n"
    before = Path("main.eml").stat()
    Path("main.eml").write_text("2^0")
    os.utime("main.eml", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert eml_interp.load("main.eml").modules[0].tree.body[0].value.value == 2


def test_an_edit_to_this_package_is_seen(interp, tmp_path, folder):
    package = Path(eml_interp.__file__).parent
    shutil.copytree(package, tmp_path / "eml_interp", ignore=lambda *_: ["__pycache__"])
    (tmp_path / "a.eml").write_text("True^0")
    env = {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONPATH": str(tmp_path)}
    assert interp("run", "a.eml", env=env).out == "True\n"
    builder = tmp_path / "eml_interp/syntax/builder.py"
    before = builder.stat()
    builder.write_bytes(builder.read_bytes().replace(b'"True": True', b'"True": 1234'))
    os.utime(builder, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert interp("run", "a.eml", env=env).out == "1234\n"


def test_many_cold_starts_at_once_agree_and_leave_private_entries(tmp_path, folder):
    (tmp_path / "a.eml").write_text("1^0")
    command = [sys.executable, "-m", "eml_interp", "run", tmp_path / "a.eml"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    runs = [subprocess.Popen(command, **pipes, umask=0) for _ in range(4)]
    assert [run.communicate()[0] for run in runs] == [b"1\n"] * 4
    assert len(list(folder.glob("*/*"))) == 2
    assert not [path for path in (folder, *folder.rglob("*")) if path.stat().st_mode & 0o077]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(file.read_bytes()[:-1]),
        lambda file: file.write_bytes(file.read_bytes()[:-3] + b"odd"),
        lambda file: file.chmod(0o666),
    ],
    ids=["empty", "cut", "changed", "open to others"],
)
def test_a_spoilt_entry_is_made_again(folder, spoil):
    assert [kept("key", b"old"), kept("key", b"new")] == [b"old", b"old"]
    [file] = folder.glob("*/*")
    spoil(file)
    assert [kept("key", b"new"), kept("key", b"newer")] == [b"new", b"new"]


def test_another_users_entry_is_neither_read_nor_replaced(folder, monkeypatch):
    kept("key", b"theirs")
    with monkeypatch.context() as patch:
        patch.setattr(os, "geteuid", lambda: os.getuid() + 1)
        assert kept("key", b"ours") == b"ours"
    assert kept("key", b"new") == b"theirs"


def test_nothing_is_written_to_a_folder_that_others_can_change(folder):
    folder.mkdir(parents=True)
    folder.chmod(0o777)
    assert kept("key", b"value") == b"value"
    assert not list(folder.iterdir())


def test_a_write_that_fails_half_way_leaves_nothing(folder, monkeypatch):
    def half(path, content):
        with path.open("wb") as file:
            file.write(content[:10])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", half)
    assert kept("key", b"value") == b"value"
    assert [len(list(bucket.iterdir())) for bucket in folder.iterdir()] == [0]


def test_keys_that_share_a_file_do_not_share_a_result(folder, monkeypatch):
    monkeypatch.setattr(cache, "_file", lambda label: str(folder / "0" / "same"))
    assert [kept("a", b"1"), kept("b", b"2"), kept("b", b"3")] == [b"1", b"2", b"2"]


def test_an_unwritable_cache_is_skipped(interp, tmp_path):
    (tmp_path / "a.eml").write_text("1^0")
    assert interp("run", "a.eml", env={"XDG_CACHE_HOME": str(tmp_path / "a.eml")}) == (0, "1\n", "")


@pytest.mark.parametrize(
    ("bound", "value"), [("ENTRIES_PER_BUCKET", 2), ("BYTES_PER_BUCKET", 50_000)]
)
def test_the_cache_does_not_grow_without_bound(folder, monkeypatch, bound, value):
    monkeypatch.setattr(cache, bound, value)
    for number in range(200):
        kept(str(number), bytes(15_000))
    assert cache.BUCKETS <= len(list(folder.glob("*/*"))) <= 2 * cache.BUCKETS
