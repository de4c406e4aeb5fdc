"""Up to a limit a program runs on both engines, and past it both refuse it alike."""

import pytest

from eml_interp import CompileError, check
from eml_interp.syntax.source import MAX_CHARACTERS


def nested(count, *headers, after=()):
    lines = []
    for depth in range(count):
        lines += [" " * depth + header for header in headers]
    lines.append(" " * count + "7^0")
    for depth in reversed(range(count)):
        lines += [" " * depth + line for line in after]
    return "\n".join(lines)


def in_coroutine(text):
    return "async def f():\n " + text.replace("\n", "\n ") + "\nrun_temporal(f)"


# The largest size that runs, a program of any size that prints 7, and words of the refusal.
LIMITS = {
    "sum": (1398, lambda n: f"7{' + 0' * n}^0".replace("0^0", "0 ^0"), "1,400 operators"),
    "attributes": (1398, lambda n: f"(7){'.real' * n}^0", "1,400 operators"),
    "not": (1397, lambda n: f"{'not ' * n}0 ? 7 : 7^0", "1,400 operators"),
    "conditionals": (1398, lambda n: f"{'0 ? 0 : ' * n}7^0", "1,400 operators"),
    "elif": (1396, lambda n: "if 0:\n 0\n" + "elif 0:\n 0\n" * n + "else:\n 7^0", "`elif`s"),
    "brackets": (150, lambda n: f"{'(7,' * n}{')' * n}[0]^0", "150 deep"),
    "calls": (150, lambda n: f"{'abs(' * n}7{')' * n}^0", "150 deep"),
    "indents": (99, lambda n: nested(n, "if 1:"), "99 deep"),
    "loops": (20, lambda n: nested(n, "for i in [1:1]:"), "20 deep"),
    "async loops": (20, lambda n: in_coroutine(nested(n, "for i in [1:1]:")), "20 deep"),
    "comprehensions": (20, lambda n: f"{'[' * n}7{' for i in [1]][0]' * n}^0", "20 deep"),
    "handlers": (10, lambda n: nested(n, "try:", " 1 / 0", "except Exception as e:"), "20 deep"),
    "try": (19, lambda n: nested(n, "try:", after=("except Exception as e:", " 0")), "20 deep"),
    "finally": (10, lambda n: nested(n, "try:", " 0", "finally:"), "20 deep"),
    "transposes": (40, lambda n: f"<M>(7){'^T' * n}^0", "40 transposes"),
    "digits": (4000, lambda n: f"[7:{'9' * n}][0]^0", "4,000 digits"),
}


@pytest.mark.parametrize(("most", "program", "cause"), LIMITS.values(), ids=LIMITS)
def test_a_limit(run, engine, most, program, cause):
    assert run(program(most), engine=engine) == (0, "7\n", "")
    with pytest.raises(CompileError, match=cause):
        run(program(most + 1), engine=engine)


@pytest.mark.parametrize("link", ["1 + ", "x.", "not ", "1 ? 1 : "])
def test_an_endless_chain_is_refused_before_its_end_is_read(link):
    [diagnostic] = check(f"{link * 100_000}$")
    assert "1,400 operators" in diagnostic.message


def test_the_size_of_a_file(run):
    padded = "7^0 #".ljust(MAX_CHARACTERS, "é")
    assert run(padded) == (0, "7\n", "")
    with pytest.raises(CompileError, match=r"big\.eml:1:1: .* more than 4,000,000 characters"):
        run("import big", modules={"big": padded + "\n"})


def test_an_endless_file_is_refused(interp):
    ran = interp("run", "/dev/zero")
    assert ran.status == 2
    assert "more than 4,000,000 characters" in ran.err
