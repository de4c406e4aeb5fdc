import pytest

LOOP = "while True:\n        pass"


def test_a_step_is_a_statement_or_a_pass_of_a_comprehension_or_sum(run):
    text = "for i in [1:2]:\n    i^0\n[x for x in [1:3] if False]\nΣ(x, x in [1:4])"
    assert run(text, max_steps=12) == (0, "1\n2\n", "")
    assert run(text, max_steps=11).status == 1


@pytest.mark.parametrize(
    "text",
    [
        f"try:\n    {LOOP}\nexcept:\n    1^0",
        f"try:\n    {LOOP}\nexcept BaseException:\n    raise SystemExit(0)",
        f"try:\n    {LOOP}\nfinally:\n    1^0",
        f"import contextlib\nwith contextlib.suppress(BaseException):\n    {LOOP}",
        f"async def f():\n    {LOOP}\nrun_temporal(f)",
        "Σ(i, i in [1:10^15])",
    ],
)
def test_the_limit_cannot_be_caught(run, text):
    ran = run(text, max_steps=100)
    assert (ran.status, ran.out) == (1, "")
    assert ran.err.endswith("StepLimitExceeded: stopped after 100 steps (--max-steps)\n")


def test_the_limit_says_where_the_program_was(run):
    ran = run(f"try:\n    {LOOP}\nexcept:\n    1^0", max_steps=100)
    assert [line for line in ran.err.splitlines() if "File" in line] == [
        '  File "main.eml", line 3, in <module>'
    ]
