import pytest

ECHO = """\
import os, sys, time
while (line := input("> ")) != "quit":
    if "17" in line:
        print("got", line)  # fault
    else:
        print("got", line)
"""
TYPED = ["one", "a 17 b", "three", "quit"]


@pytest.fixture
def echo(suite):
    """Makes the case echo/c, whose port runs `fault` at its second line. `twin` does not."""

    def echo(fault, settings=""):
        screen = "".join(f"> {line}\ngot {line}\n" for line in TYPED).removesuffix("got quit\n")
        twin = '[implementations.twin]\ncommand = ["{python}", "{suite}/twin.py"]\n'
        return suite.write(
            {
                "reference/echo/main.py": ECHO.replace('print("got", line)  # fault', fault),
                "twin.py": ECHO,
                "sessions/echo/c.in": "\n".join(TYPED),
                "sessions/echo/c.screen": screen,
                "conformance.toml": twin + settings,
            }
        )

    return echo
