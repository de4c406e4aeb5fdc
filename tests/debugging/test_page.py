"""The HTML report, in headless Chromium, and its basics in Firefox."""

import operator
import platform
import re
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from harness.report.html import fair_share, render
from harness.report.view import View
from harness.run.model import Ending, Transcript
from harness.suite.model import Case, Expected, Input, Program
from harness.suite.rules import Rules
from harness.verdict.checks import Field, Finding
from harness.verdict.judge import judge, with_findings
from harness.verdict.results import Report, Row
from tests.scaffolding import needs

pytestmark = needs("chromium")

COMPLAINTS = []
MARKUP = "</script></td></table><script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"


@pytest.fixture(scope="module")
def new_page():
    from playwright.sync_api import sync_playwright

    @cache  # A new page costs a process, so tests with the same options share one.
    def new_page(**options):
        page = browser.new_page(offline=True, **options)
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda event: COMPLAINTS.append(event))
        page.on("console", lambda event: COMPLAINTS.append(event))
        page.on("request", lambda r: r.is_navigation_request() or COMPLAINTS.append(r))
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield new_page


@pytest.fixture
def opened(new_page, tmp_path):
    """Open a page of rows, or a file. The page may load nothing else, and may log no error."""

    def opened(*rows, file=tmp_path / "report.html", **options):
        if rows:
            file.write_text(render(View.of(Report(rows, ()))), "utf-8")
        page = new_page(**options)
        page.mouse.move(0, 0)
        page.set_viewport_size({"width": 1200, "height": 800})
        page.goto(file.as_uri())
        return page

    COMPLAINTS.clear()
    yield opened
    assert not COMPLAINTS


def row(name, screen, output=None, *, typed=(), findings=(), status=0, redact=()):
    """The implementation `sound` prints the screen, and `port` the output."""
    program = Program("p", Path(), (), rules=Rules(tuple(map(re.compile, redact))))
    case = Case(name, Input().with_lines(typed), Expected(screen), f"{name}.screen")

    def result(implementation, output, findings=(), status=0):
        typed_at = tuple(output.index(b"> " + line) + 2 for line in typed)
        transcript = Transcript(
            output, Ending.EXITED, status, typed_at, implementation=implementation
        )
        return with_findings(judge(program, case, transcript), tuple(findings))

    return Row(
        program, case, (result("sound", screen), result("port", output or screen, findings, status))
    )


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
    assert texts(page, ".new .differs.invisible") == [r"\x1b", r"\xff·\r"]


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
    pane, mark = page.locator(".pane:visible"), page.locator("td.new .differs").bounding_box()
    assert pane.evaluate("pane => pane.scrollTop") > 0
    assert 0 < mark["y"] - pane.bounding_box()["y"] < pane.bounding_box()["height"] - mark["height"]


def test_a_finding_is_a_table(opened):
    fields = [Field("total", "7", "7", "7"), Field("most", "1", "5", "1")]
    page = opened(row("c", b"1\n", b"5\n", findings=[Finding("tallies", 1, ["wrong"], fields)]))
    cells = [text.split() for text in page.locator(".fields tr").all_inner_texts()]
    assert cells[:3] == [["total", "most"], ["recorded", "7", "1"], ["got", "7", "5"]]
    assert texts(page, ".fields .differs") == ["5"]


def test_the_keyboard_alone_filters_and_walks_the_failures(opened):
    page = opened(row("one", b"a\n", b"b\n"), row("two", b"a\n", b"c\n"), row("three", b"a\n"))
    walked = [page.keyboard.press(key) or focused(page) for key in "nnnp"]
    assert walked == ["p/one", "p/two", "p/one", "p/two"]
    page.keyboard.press("Enter")
    assert len(texts(page, ".pane")) == 1

    page.keyboard.type("/T")
    assert (texts(page, "#count"), len(texts(page, ".failing"))) == (["2 of 3 cases"], 1)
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
    same = b"same\n" * 20
    page = opened(
        row("c", same + b"a\n", same + b"b\n"), row("d", b"fine\n"), java_script_enabled=False
    )
    assert (texts(page, "td.new .differs"), texts(page, "#name")) == (["b"], [])
    assert texts(page, ".screens td").count("same") == 40
    page.click("[id='p/d'] > summary")
    assert texts(page, ".listing pre:not(.n)") == ["fine"]


def test_a_thousand_results_make_a_page_of_bounded_size(opened):
    page = opened(*(row(f"c{n}", b"a\n" * 200, b"%d\n" % n * 200) for n in range(500)))
    assert page.inner_text("#summary") == "1,000 runs: 500 equal, 500 diverged"
    assert page.evaluate("document.querySelectorAll('*').length") < 150_000
    assert page.locator(".case[open]").count() == 5
    page.fill("#name", "c499")
    page.click(".matrix a:visible")
    assert (focused(page), texts(page, "#count")) == ("p/c499", ["1 of 500 cases"])


def test_a_thousand_passing_results_make_a_page_of_bounded_size(opened):
    screen, typed = b"> x\n" + b"line\n" * 2000, (b"x",)
    page = opened(*(row(f"c{n}", screen, typed=typed) for n in range(500)))
    assert Path(page.url.removeprefix("file://")).stat().st_size < 2_000_000
    page.click("a[href='#p/c7']")
    page.wait_for_selector(".case[open]")
    assert texts(page, ".case p.aside") == ["This page holds lines 1 to 119 of 2,001."]


def test_short_transcripts_leave_their_room_to_long_ones():
    assert [fair_share([1, 1, 50, 90], total) for total in (2, 62, 122, 999)] == [0, 30, 70, 90]


def test_a_passing_case_opens_on_its_transcript_typed_lines_and_verified_findings(opened):
    finding = Finding("tallies", 3, [], [Field("total", "7", "7")])
    both = row("c", b"\n> Ann\ntotal  7\n", typed=(b"Ann",), findings=[finding])
    page = opened(replace(both, results=both.results[1:]))
    page.click(".matrix a")
    page.click(".typing summary")
    assert texts(page, ".listing pre") == ["1\n2\n3", "> Ann\ntotal  7", "1", "Ann"]
    assert page.locator(".listing pre").nth(1).text_content().startswith("\n")
    assert texts(page, ".listing .typed") == ["Ann"]
    assert page.inner_text(".verified").split() == ["line", "total", "3", "7"]


def test_the_head_says_what_was_checked_and_with_what(opened, greet, tmp_path):
    file = tmp_path / "out.html"
    greet.run("check", "--impl=reference", "--html", file)
    suite, command, time, versions = texts(opened(file=file), "#about dd")
    assert suite == str(greet.root.resolve())
    assert command == f"eml-harness check --suite '{greet.root}' --impl=reference --html {file}"
    assert re.match(r"\d{4}-\d\d-\d\d \d\d:\d\d", time)
    assert re.fullmatch(rf"eml-conformance \d\S+, CPython {platform.python_version()}", versions)


def three_failures():
    outputs = {"one": b"b\n", "two": b"c\n", "é (3)": b"d\n"}
    return [*(row(name, b"a\n", output) for name, output in outputs.items()), row("fine", b"a\n")]


def filtered(page):
    """Return the cases that are shown, having checked that the whole page agrees on them."""
    names = texts(page, ".matrix a")
    cases = [each.get_attribute("data-case") for each in page.locator(".case:visible").all()]
    assert sorted(cases) == sorted(names)
    assert page.inner_text("#count").startswith(f"{len(names)} of ")
    assert page.is_visible("#nothing") == (not names)
    return names


def test_an_implementation_that_is_equal_everywhere_shows_no_failure(opened):
    page = opened(*three_failures())
    assert page.inner_text("option[value=diverged]") == "diverged (3 cases)"
    page.select_option("#implementation", "sound")
    page.keyboard.press("n")
    assert (texts(page, ".bad:not(h1 *)"), texts(page, ".fails"), focused(page)) == ([], [], None)
    assert page.inner_text("option[value=diverged]") == "diverged (0 cases)"
    assert len(filtered(page)) == 4
    page.click("a[href='#p/two']")
    page.wait_for_selector(".listing:visible")
    assert texts(page, "[id='p/two'] h3") == ["sound equal"]
    assert texts(page, ".listing pre") == ["1", "a"]


def test_one_filter_holds_for_the_table_the_causes_the_cases_and_the_count(opened):
    page = opened(*three_failures(), row("twin", b"a\n", b"b\n"))
    assert texts(page, "#causes a") == ["p/one", "p/twin", "p/two", "p/é (3)"]
    page.fill("#name", "tw")
    assert (filtered(page), texts(page, "#causes a")) == (["p/two", "p/twin"], ["p/twin", "p/two"])
    assert len(texts(page, "#causes li")) == 2
    page.select_option("#verdict", "equal")
    assert (filtered(page), texts(page, "#causes")) == ([], [])
    page.fill("#name", "")
    assert filtered(page) == ["p/fine"]
    page.select_option("#implementation", "sound")
    assert (len(filtered(page)), texts(page, "#causes")) == (5, [])
    page.select_option("#verdict", "failing")
    assert filtered(page) == []
    page.click("#nothing a")
    page.wait_for_selector("#count:text('5 of 5')")


def test_the_filter_is_kept_in_the_address(opened):
    page = opened(*three_failures(), row("twin & co", b"a\n", b"b\n"))
    page.fill("#name", "n &")
    page.select_option("#verdict", "failing")
    page.click("#causes a:visible")
    page.wait_for_selector("[data-case='p/twin & co'][open]")
    assert page.url.endswith("#p/twin%20%26%20co?name=n+%26&verdict=failing")
    page.click(".same-as a")  # It leads to a case that the filter hides.
    page.wait_for_selector("#count:text('5 of 5')")
    assert focused(page) == "p/one"
    for step in (page.go_back, page.go_back, page.reload):
        step()
        page.wait_for_selector("#count:text('1 of 5')")
        assert (filtered(page), page.input_value("#name")) == (["p/twin & co"], "n &")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_selector("#count:text('1 of 5')")


def test_letters_typed_in_a_menu_are_not_shortcuts(opened):
    page = opened(*three_failures())
    page.press("#implementation", "p")
    assert (page.input_value("#implementation"), focused(page)) == ("port", None)


def test_the_address_names_the_case_and_follows_the_reader(opened):
    page = opened(*three_failures())
    page.keyboard.press("n")
    assert page.evaluate("location.hash") == "#p/one"
    page.click("[id='p/two'] .place")
    page.keyboard.press("n")
    assert (focused(page), page.evaluate("location.hash")) == ("p/é (3)", "#p/%C3%A9%20%283%29")
    for name in ("p/fine", "p/é (3)"):
        page.evaluate("name => { location.hash = name }", name)
        page.wait_for_selector(f"[data-case='{name}'][open] > summary:focus")


@pytest.mark.parametrize("key", ["Enter", "Escape"])
def test_a_key_leaves_the_filter_as_it_is(opened, key):
    page = opened(*three_failures())
    page.keyboard.type("/tw")
    page.keyboard.press(key)
    page.keyboard.press("n")
    assert (focused(page), page.input_value("#name")) == ("p/two", "tw")


def test_only_what_no_redaction_excuses_is_marked_as_wrong(opened):
    screen, redact = b"at 12:00\nat 12:01 got 10 at 12:02\n", [r"\d+:\d\d"]
    wrong = row("wrong", screen, b"at 9:30\nat 9:31 got 11 at 109:32\n", redact=redact)
    right = row("right", screen, b"at 9:30\nat 9:31 got 10 at 12:02\n", redact=redact)
    page = opened(wrong, right, row("plain", screen))
    assert texts(page, "td.old:not(.n)") == ["at 12:01 got 10 at 12:02"]
    assert texts(page, "td.new:not(.n)") == ["at **** got 11 at ******"]
    assert texts(page, "td .differs") == texts(page, "td .first") == ["0", "1"]
    assert page.locator("[id='p/wrong'] .excused").count() == 0
    assert page.inner_text("#summary").endswith("; 2 runs redacted")

    page.select_option("#verdict", "redacted")
    assert filtered(page) == ["p/wrong", "p/right"]
    page.click("[id='p/right'] > summary")
    assert texts(page, "td.excused:not(.n)")[:2] == ["at 12:00", "at ****"]


def test_a_variation_selector_is_spelled_out(opened):
    page = opened(row("c", "\u2714 done\n".encode(), "\u2714\ufe0f done\n".encode()))
    assert texts(page, "td .differs") == [r"\ufe0f"]


def test_a_passing_page_says_what_was_shown_and_its_counts_add_up(opened):
    def verified(name, count):
        both = row(name, b"7\n", findings=[Finding("tallies", 1)] * count)
        findings = both.results[1].findings
        return replace(both, results=tuple(replace(r, findings=findings) for r in both.results))

    page = opened(verified("c", 1), verified("d", 4), row("e", b"", findings=[Finding("sums", 1)]))
    assert texts(page, "#conclusion") == [
        "In 3 cases, every run of sound and port matched its recording byte for byte. "
    ]
    assert texts(page, "#summary") == ["6 runs: 6 equal; 10 tallies verified; sums: 1 verified"]
    assert page.locator("summary:has(+ * > .verified)").all_text_contents() == [
        "2 tallies verified (1 in each of 2 runs)",
        "8 tallies verified (4 in each of 2 runs)",
        "sums: 1 verified",
    ]


def test_the_wrong_output_is_red_and_its_first_wrong_character_stands_out(opened):
    def red_and_green(selector):
        colour = page.eval_on_selector(selector, "each => getComputedStyle(each).backgroundColor")
        return [int(part) for part in re.findall(r"\d+", colour)[:2]]

    page = opened(row("c", b"hello 10000000\nx\n", "h\u0435llo 10000001\ny\n".encode()))
    assert texts(page, "td .first") == ["e", "\u0435"]
    assert "got U+0435 CYRILLIC SMALL LETTER IE" in page.inner_text(".case")
    assert operator.gt(*red_and_green("td.new"))
    assert operator.lt(*red_and_green("td.old"))
    assert red_and_green("td.new .first") != red_and_green("td.new .differs:not(.first)")


def test_a_failure_with_equal_bytes_shows_its_transcript_and_only_the_failing_table(opened):
    fields = [Field("total", "7", "7", "8")]
    findings = [Finding("tallies", line, ["a   b"] * (line == 90), fields) for line in (1, 2, 90)]
    page = opened(row("c", b"7\n" * 99, findings=findings), row("d", b"bye\n", status=3))
    assert texts(page, "caption") == ["tallies, line 90: 1 problem"]
    assert texts(page, ".verified") == []
    assert page.inner_text(".problems li") == "a   b"
    assert page.locator(".listing").first.evaluate("pane => pane.scrollTop") > 0
    assert texts(page, "[id='p/d'] .listing pre:not(.n)") == ["bye"]


def test_on_a_phone_the_names_of_cases_stay_in_view(opened):
    wide = row("c", b"a\n" * 60, b"b\n" * 60)
    equal = wide.results[0]
    more = [
        replace(equal, transcript=replace(equal.transcript, implementation=n * 9)) for n in "xyzw"
    ]
    page = opened(replace(wide, results=(*wide.results, *more)))
    page.set_viewport_size({"width": 360, "height": 400})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.eval_on_selector(".matrix", "m => (m.scrollLeft = 999, m.scrollLeft)") > 100
    assert page.locator(".matrix a").bounding_box()["x"] > 0
    mark = "name => getComputedStyle(name, '::before').content"
    assert "✗" in page.eval_on_selector(".matrix tbody th", mark)
    page.eval_on_selector(".case", "each => (each.scrollIntoView(), scrollBy(0, 150))")
    assert page.locator(".case").bounding_box()["y"] < 0 <= page.locator("h2").bounding_box()["y"]


@needs("firefox-esr")
@pytest.mark.filterwarnings("ignore:.telnetlib")
def test_the_basics_in_firefox(tmp_path):
    from marionette_driver import Wait
    from marionette_driver.keys import Keys
    from marionette_driver.marionette import Marionette

    def found(selector):
        return [each.text for each in firefox.find_elements("css selector", selector) if each.text]

    def press(keys):
        firefox.actions.sequence("key", "keyboard").send_keys(keys).perform()

    file = tmp_path / "report.html"
    file.write_text(render(View.of(Report(tuple(three_failures()), ()))), "utf-8")
    binary, log = shutil.which("firefox-esr"), str(tmp_path / "firefox.log")
    firefox = Marionette(bin=binary, headless=True, port=0, gecko_log=log)
    try:
        firefox.start_session()
        firefox.navigate(f"{file.as_uri()}#p/fine")
        assert found(".listing pre") == ["1", "a"]
        assert found("td .first") == [*"abacad"]
        press(f"/tw{Keys.ENTER}n")
        assert (found("#count"), firefox.get_url()) == (
            ["1 of 4 cases"],
            f"{file.as_uri()}#p/two?name=tw",
        )
        firefox.navigate("about:blank")
        firefox.go_back()
        Wait(firefox, timeout=60).until(lambda _: found(".matrix a") == ["p/two"])
    finally:
        firefox.cleanup()
