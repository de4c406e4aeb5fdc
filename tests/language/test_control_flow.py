"""The interpreter folds and fuses statements; in no nesting of them may that show."""

import io
import random

import pytest

SIMPLE = ["n^0", "n^+1", "n + k => n", "n => m", "m^0", "s + str(n) => s", "s += 'a'", "pass"]
TESTS = ["n % 2", "n % 3 == k", "not n < 4", "k", "not k", "n > limit", "k or n > 2", "False"]


def block(chance, depth, in_loop):
    count = chance.choice([1, 1, 2, 3, 4] if depth < 2 else [2, 4, 11])
    return [f" {line}" for _ in range(count) for line in statement(chance, depth - 1, in_loop)]


def statement(chance, depth, in_loop):
    def clause(header, in_loop=in_loop):
        return [f"{header}:", *block(chance, depth, in_loop)]

    exits = ["return n", "return", "return 7", "return s + '!'", "raise KeyError(n)"]
    match chance.randrange(9 if depth > 0 else 4):
        case 0 if chance.random() < 0.4:
            return [chance.choice(exits + ["break", "continue"] * 3 * in_loop)]
        case 4 | 5:
            words = ["if", *["elif"] * chance.choice([0, 0, 0, 1, 10 if depth == 1 else 2])]
            headers = [f"{word} {chance.choice(TESTS)}" for word in words]
            headers += ["else"] * chance.randrange(2)
            return [line for header in headers for line in clause(header)]
        case 6:
            return clause(chance.choice(["for k in [0:2]", "while next(fuel, 0)"]), True)
        case 7:
            endings = chance.choice([["except Exception"], ["finally"], ["except", "finally"]])
            return [line for header in ["try", *endings] for line in clause(header)]
        case 8:
            return clause("with contextlib.suppress(KeyError)")
    return [chance.choice(SIMPLE)]


def program(seed):
    chance = random.Random(seed)
    lines = ["import contextlib", "5 => limit"]
    for _ in range(12):
        lines += ["def f(n, k, s, fuel):", *block(chance, chance.randint(2, 3), in_loop=False)]
        lines += ["for i in [0:5]:", " try:", "  f(i, i % 3, '', iter([1:4]))^0"]
        lines += [" except Exception as error:", "  type(error).__name__^0"]
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(2))
def test_nested_statements_do_what_their_expansion_does(run, seed):
    expected = run(text := program(seed), engine="cpython")
    assert expected.status == 0
    assert run(text) == expected
    assert run(text, max_steps=10**9) == expected
    assert run(text, trace=io.StringIO()) == expected


@pytest.mark.parametrize("arm", ["elif n == -1:\n        pass", "if n == -1:\n        return"])
def test_a_long_function_recurses_as_deep_as_a_short_one(run, arm):
    arms = f"    {arm}\n" * 300
    text = f"def f(n):\n    if n == 0:\n        return 0\n{arms}    elif True:\n"
    assert run(f"{text}        return f(n - 1) + 1\nf(990)^0") == (0, "990\n", "")


def test_adding_to_a_variable_changes_a_list_only_in_place(run):
    text = "def f(a, b):\n    a + [1] => a\n    b += [2]\n[] => xs\nf(xs, xs)\nxs^0"
    assert run(text).out == "[2]\n"


def test_a_failed_addition_leaves_a_string_as_it_was(run):
    attempts = "".join(
        f"    try:\n        {addition}\n    except TypeError:\n        s^0\n"
        for addition in ("s += x", "s + x => s")
    )
    assert run(f"def f(s, x):\n{attempts}f('kept', 1)").out == "kept\nkept\n"


@pytest.mark.parametrize("operator", ["<", ">", "<=", ">=", "==", "!="])
def test_every_shape_of_a_test_decides_as_in_python(run, operator):
    tests = [
        "a OP 1",
        "a OP b",
        "a OP 1 or b OP 1",
        "a OP 1 and b OP 1",
        "not (a in [b] or a OP b)",
    ]
    answers = ", ".join(f"{test} ? 1 : 0".replace("OP", operator) for test in tests)
    text = f"def f(a, b):\n    return [{answers}]\n[[f(a, b) for a in [0:2]] for b in [0:2]]^0"
    ran = run(text)
    assert ran.status == 0
    assert ran == run(text, engine="cpython")
