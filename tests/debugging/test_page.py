"""The HTML report, in headless Chromium."""

import re
import shutil
from pathlib import Path

import pytest

from harness.finding import Field, Finding
from harness.report.as_html import as_html
from harness.run.model import Ending, Transcript
from harness.suite.model import Case, Expected, Input, Program
from harness.verdict.judge import judge, with_findings
from harness.verdict.results import Report, Row
from tests.scaffolding import needs

pytestmark = needs("chromium")

MARKUP = "</script></td></table><script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a page of rows, or a file. The page may ask for nothing else, and may not complain."""
    complaints = []

    def opened(*rows, file=tmp_path / "report.html", **options):
        if rows:
            file.write_text(as_html(Report(rows, ())), "utf-8")
        page = browser.new_page(offline=True, viewport={"width": 1200, "height": 800}, **options)
        page.set_default_timeout(120_000)
        page.on("pageerror", complaints.append)
        page.on("console", complaints.append)
        page.on("request", lambda r: r.is_navigation_request() or complaints.append(r))
        page.goto(file.as_uri())
        return page

    yield opened
    for context in browser.contexts:
        context.close()
    assert not complaints


def row(name, screen, output=None, *, typed=(), findings=()):
    """The implementation `sound` prints the screen, and `port` the output."""
    program = Program("p", Path(), (), ())
    case = Case(name, Input().with_lines(typed), Expected(screen), f"{name}.screen")

    def result(implementation, output, findings=()):
        typed_at = tuple(output.index(b"> " + line) + 2 for line in typed)
        transcript = Transcript(output, Ending.EXITED, 0, typed_at, implementation=implementation)
        return with_findings(judge(program, case, transcript), tuple(findings))

    return Row(program, case, (result("sound", screen), result("port", output or screen, findings)))


def texts(page, selector):
    found = page.locator(f"{selector}:visible").all_text_contents()
    return [text.strip("\n") for text in found]


def focused(page):
    return page.evaluate("document.activeElement.closest('details')?.dataset.case")


def test_markup_stays_text_wherever_it_comes_from(opened, suite, tmp_path):
    name = "\"><img src=x onerror='window.ran=1'>"
    finding = f"Finding({MARKUP!r}, 1, [{MARKUP!r}], [Field(*[{MARKUP!r}] * 3)])"
    suite.write(
        {
            "reference/p/main.py": "print(input('> '))",
            f"sessions/p/{name}.in": MARKUP,
            f"sessions/p/{name}.screen": f"> {MARKUP}\n{MARKUP.upper()}\n",
            "sessions/p/checks.py": f"from harness import *\ncheck = lambda *_: [{finding}]",
        }
    )
    file = tmp_path / "out.html"
    assert suite.run("check", "--html", file).status == 1
    page = opened(file=file, bypass_csp=True)  # The escaping must be enough by itself.
    traces = page.evaluate("[window.ran, document.scripts.length, document.images.length]")
    assert traces == [None, 1, 0]
    assert texts(page, "td.new:not(.n)") == [MARKUP]
    assert texts(page, "td.old:not(.n)") == [MARKUP.upper()]
    assert texts(page, ".matrix tbody th") == [f"p/{name}"]
    assert texts(page, ".problems li") == [MARKUP]


def test_typed_text_and_invisible_characters_are_set_apart(opened):
    page = opened(row("c", b"> Ann\nHi\n", b"> Ann\nHi\x1b\xff \r\n", typed=(b"Ann",)))
    assert texts(page, ".screens .typed") == ["Ann", "Ann"]
    assert texts(page, ".new .differs.invisible") == [r"\x1b\xff·\r"]


def test_equal_lines_are_folded_and_open_by_keyboard(opened):
    same = b"".join(b"line %d\n" % number for number in range(100))
    page = opened(row("c", same + b"a\n", same + b"b\n"))
    assert texts(page, ".fold button") == ["96 equal lines"]
    assert len(texts(page, ".screens td.n")) == 10
    page.locator(".fold button").press("Enter")
    assert len(texts(page, ".screens td.n")) == 202


def test_the_first_difference_is_scrolled_into_view(opened):
    wide = (b"word " * 47 + b"\n") * 7
    page = opened(row("c", wide + b"a\n" + wide, wide + b"b\n" + wide))
    page.set_viewport_size({"width": 600, "height": 400})
    page.reload()
    pane, mark = page.locator(".pane"), page.locator(".new .differs").bounding_box()
    assert pane.evaluate("pane => pane.scrollTop") > 0
    assert 0 < mark["y"] - pane.bounding_box()["y"] < pane.bounding_box()["height"] - mark["height"]


def test_a_finding_is_a_table(opened):
    fields = [Field("total", "7", "7", "7"), Field("most", "1", "5", "1")]
    page = opened(row("c", b"1\n", b"5\n", findings=[Finding("tallies", 1, ["wrong"], fields)]))
    cells = [text.split() for text in page.locator(".fields tr").all_inner_texts()]
    assert cells[:3] == [["total", "most"], ["recorded", "7", "1"], ["got", "7", "5"]]
    assert texts(page, ".fields .differs") == ["5"]


def test_the_keyboard_alone_filters_and_walks_the_failures(opened):
    page = opened(*(row(name, b"a\n", b"b\n") for name in ("one", "two")), row("three", b"a\n"))
    walked = [page.keyboard.press(key) or focused(page) for key in "nnnp"]
    assert walked == ["p/one", "p/two", "p/one", "p/two"]
    page.keyboard.press("Enter")
    assert len(texts(page, ".pane")) == 1

    page.keyboard.type("/T")
    assert (texts(page, "#count"), len(texts(page, "details"))) == (["2 of 3 cases"], 1)
    for key in ("Tab", "ArrowDown"):
        page.keyboard.press(key)
    assert texts(page, ".matrix tbody th") == ["p/two"]
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert (focused(page), len(texts(page, ".pane"))) == ("p/two", 1)
    page.select_option("#implementation", "sound")
    assert texts(page, "#count") == ["0 of 3 cases"]


def luminance(colour):
    shares = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    red, green, blue = (s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


COLOURS = """() => [...document.querySelectorAll("body *")]
  .filter((each) => each.checkVisibility() && [...each.childNodes].some((n) => n.data?.trim()))
  .map((each) => {
    const behind = (element) => {
      const colour = getComputedStyle(element).backgroundColor;
      return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
    };
    return [getComputedStyle(each).color, behind(each), each.className];
  })"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_either_scheme_is_readable_and_can_be_switched(opened, scheme):
    def is_dark():
        return luminance(page.evaluate("getComputedStyle(document.body).backgroundColor")) < 0.5

    screens = (b"a\t> Ann\n\tb\n", b"a\t\t> Ann\n\x1b\n")
    page = opened(row("c", *screens, typed=(b"Ann",)), row("d", b"a"), color_scheme=scheme)
    for text, behind, kind in page.evaluate(COLOURS):
        darker, lighter = sorted(map(luminance, (text, behind)))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, kind  # WCAG's level AA.
    assert is_dark() == (scheme == "dark")
    page.locator("#theme").press("Enter")
    assert is_dark() == (scheme == "light")


def test_without_scripts_it_can_still_be_read(opened):
    page = opened(row("c", b"a\n", b"b\n"), java_script_enabled=False)
    assert (texts(page, ".new .differs"), texts(page, "#name")) == (["b"], [])


def test_a_thousand_results_make_a_page_of_bounded_size(opened):
    """benchmarks/debugging.py times it."""
    old, new = b"a\n" * 200, b"b\n" * 200
    page = opened(*(row(f"c{number}", old, new) for number in range(500)))
    assert page.inner_text("#summary") == "1,000 runs: 500 equal, 500 diverged"
    assert page.evaluate("document.querySelectorAll('*').length") < 150_000
    assert page.locator("details[open]").count() == 5
    page.fill("#name", "c499")
    page.click(".matrix a:visible")
    assert (focused(page), texts(page, "#count")) == ("p/c499", ["1 of 500 cases"])
