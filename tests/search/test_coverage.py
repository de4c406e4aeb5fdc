import pytest

SIGN = """\
import words
def sign(n):
    if n < 0:
        return "negative"
    elif n == 0:
        return "zero"
    return n > 99 ? "large" : "small"

while True:
    try:
        sign(int(input("> ")))^0
    except ValueError:
        words.sorry()
"""


@pytest.fixture
def sign(suite):
    return suite.write(
        {
            "corpus/sign/main.eml": SIGN,
            "corpus/sign/words.eml": 'def sorry():\n    "\x1b[31mno"^0\n',
            "corpus/sign/unused.eml": "1^0\n",
            "sessions/sign/some.in": "5\n0\n5\n",
            "sessions/sign/some.screen": "> 5\nsmall\n> 0\nzero\n> 5\nsmall\n> ",
            "sessions/sign/some.toml": 'end = "waiting"',
        }
    )


def test_the_missed_lines_and_branches_of_a_session_that_is_left_waiting(sign, tmp_path):
    ran = sign.run("coverage", "sign", "--lcov", tmp_path / "lcov.info")
    assert (ran.status, ran.out.replace(f"{sign.root}/corpus/sign/", "")) == (
        0,
        """\
module      statements   branches  missed lines
main.eml          9/11        4/7  4, 13
words.eml          1/2        0/0  2
unused.eml         0/1        0/0  1

main.eml:3: the test was never true: if n < 0:
main.eml:4: never ran: return "negative"
main.eml:7: the test of ?: was never true: return n > 99 ? "large" : "small"
main.eml:12: the handler never caught anything: except ValueError:
main.eml:13: never ran: words.sorry()
words.eml:2: never ran: "\\x1b[31mno"^0
unused.eml: never imported

1 session ran 10 of 14 statements (71.4%) and 4 of 7 branches (57.1%)
""",
    )
    record = (tmp_path / "lcov.info").read_text().split("end_of_record\n")[0].split("\n")
    assert record[1] == f"SF:{sign.root}/corpus/sign/main.eml"
    assert {"DA:3,3", "DA:4,0", "DA:7,2", "BRDA:3,0,0,0", "BRDA:3,0,1,3", "LH:9"} < set(record)


@pytest.mark.parametrize(("least", "status"), [("57.1", 0), ("57.2", 1), ("nan", 2), ("101", 2)])
def test_fail_under(sign, least, status):
    assert sign.run("coverage", "sign", "--fail-under", least).status == status


def test_a_failing_session_covers_nothing(sign):
    sign.replace("sessions/sign/some.screen", b"zero", b"nought")
    ran = sign.run("coverage", "sign")
    assert ran.status == 1
    assert "not counted: sign/some: it fails on the interpreter (diverged)" in ran.out
    assert "0 sessions ran 0 of 14 statements" in ran.out


@pytest.mark.parametrize("command", ["coverage", "mutate"])
def test_programs_that_cannot_be_measured(greet, command):
    greet.write({"corpus/lonely/main.eml": "1^0\n", "corpus/greet/main.eml": "1 // 2^0\n"})
    ran = greet.run(command, "lonely")
    assert (ran.status, "lonely has no sessions" in ran.err) == (2, True)
    ran = greet.run(command, "greet")
    assert (ran.status, "main.eml:1:4: E_PARSE" in ran.err) == (2, True)
    (greet.root / "corpus/greet/main.eml").unlink()
    ran = greet.run(command, "greet")
    assert (ran.status, "greet has no EML" in ran.err) == (2, True)
