"""`check`, `update`, `shrink` and `explore` give one answer to "do these two runs agree?"."""

import pytest

from tests.scaffolding import linux_only

pytestmark = linux_only

# What two implementations do after their first line, and whether that is the same.
SITUATIONS = {
    "the same bytes": ("print('x')", "print('x')", True),
    "other bytes": ("print('x')", "print('y')", False),
    "other redacted text": ("print('pid', os.getpid())", "print('pid', 1)", True),
    "more than redacted text": ("print('pid 1 x')", "print('pid 2 y')", False),
    "another status": ("exit(3)", "exit(4)", False),
    "the same exception": ("1 / 0", "(lambda: 1 // 0)()", True),
    "another exception": ("1 / 0", "{}[0]", False),
    "the same exception after other bytes": ("print('x'); 1 / 0", "print('y'); 1 / 0", False),
    "one asks again": ("input()", "pass", False),
}


def pair(suite, first, second):
    """The recording fits neither, so that every command has to compare the two."""
    commands = "".join(
        f'implementations.{name}.command = ["{{python}}", "-S", "{{suite}}/{name}.py"]\n'
        for name in "ab"
    )
    start = "import os; from sys import exit; input('? ')\n"
    return suite.write(
        {
            "a.py": start + first,
            "b.py": start + second,
            "conformance.toml": commands + "[[redact]]\nprogram = 'p'\npattern = 'pid \\d+'",
            "sessions/p/c.in": "1\n",
            "sessions/p/c.screen": "? 1\nstale\n",
        }
    )


@pytest.mark.parametrize("situation", SITUATIONS)
def test_every_command_gives_the_same_answer(suite, situation):
    *programs, are_same = SITUATIONS[situation]
    pair(suite, *programs)
    answers = {
        "check": suite.check().result("a")["odd_ones_out"] == ["recording"],
        "shrink": "agree with each other" in suite.run("shrink", "p/c", "--seconds", "1e-9").out,
        "explore": suite.run("explore", "p", "--count", 1, "--seed", 1).status == 0,
        "update": "implementations disagree" not in suite.run("update", "--yes").out,
    }
    assert answers == dict.fromkeys(answers, are_same)


@pytest.mark.parametrize("command", ["shrink", "explore", "update"])
def test_a_redacted_line_is_not_the_flaky_one(suite, command):
    flaky = "print('pid', os.getpid()); print(os.urandom(8).hex())"
    pair(suite, flaky, flaky)
    assert "a disagrees with itself from run to run, at line 3" in suite.run(command, "p/c").out
