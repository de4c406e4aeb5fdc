"""The report as JUnit XML. All text has been through `visible`, so XML can hold every character."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from harness.report.console import case_lines
from harness.report.failure import Failure
from harness.report.output import plain
from harness.report.view import View, caveats
from harness.suite.model import Program
from harness.text import visible
from harness.verdict.judge import Result, Verdict

_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render(view: View) -> str:
    root, report = Element("testsuites", name="eml-harness"), view.report
    suites: dict[int, Element] = {}

    def suite_of(program: Program) -> Element:
        if id(program) not in suites:
            name = visible(program.bundle.stem if program.bundle else program.name)
            suites[id(program)] = SubElement(root, "testsuite", name=name)
        return suites[id(program)]

    for case in view.cases:
        for result in case.row.results:
            name = f"{case.row.case.name}[{result.implementation}]"
            test = _test(suite_of(case.row.program), name, result.transcript.seconds)
            _describe(test, result, case.failures.get(result.implementation))
    for index, (program, expansion) in enumerate(report.expansions):
        test = _test(suite_of(program), f"expansion of {expansion.module}")
        if index in view.expansions:
            _fail(test, view.expansions[index])
    if report.errors:
        suite = SubElement(root, "testsuite", name="suite")
        for number, error in enumerate(map(visible, report.errors), start=1):
            test = _test(suite, f"mistake {number}")
            SubElement(test, "error", type="suite", message=error).text = error
    if warnings := list(map(visible, report.all_warnings)):
        suite, text = SubElement(root, "testsuite", name="warnings"), "\n".join(warnings)
        if report.is_strict:
            test = _test(suite, "--strict")
            SubElement(test, "failure", type="warning", message=warnings[0]).text = text
        SubElement(suite, "system-err").text = text
    for group in (root, *root):
        for attribute, tag in _COUNTED.items():
            group.set(attribute, str(sum(1 for _ in group.iter(tag))))
        group.set("time", f"{sum(float(t.attrib['time']) for t in group.iter('testcase')):.3f}")
    del root.attrib["skipped"]  # Jenkins's schema allows it only on a `testsuite`.
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _test(suite: Element, name: str, seconds: float = 0) -> Element:
    attributes = {
        "classname": suite.attrib["name"],
        "name": visible(name),
        "time": f"{seconds:.3f}",
    }
    return SubElement(suite, "testcase", attributes)


def _describe(test: Element, result: Result, failure: Failure | None) -> None:
    notes = "\n".join(caveats(result))
    if failure and failure.verdict is Verdict.KNOWN:
        SubElement(test, "skipped", message=notes).text = plain(case_lines([failure]))
    elif failure:
        _fail(test, failure)
    if notes:
        SubElement(test, "system-out").text = notes
    if result.warnings:
        SubElement(test, "system-err").text = "\n".join(map(visible, result.warnings))


def _fail(test: Element, failure: Failure) -> None:
    message, text = failure.headline, plain(case_lines([failure]))
    if failure.diagnosis and failure.diagnosis.causes:
        message += visible(f"; likeliest cause: {failure.diagnosis.causes[0].place}")
    if first := failure.first:
        text += f"\n  Start with {visible(first.label)}, which has the same {failure.likeness}."
    tag = "error" if failure.verdict in (Verdict.ERROR, Verdict.TIMEOUT) else "failure"
    SubElement(test, tag, type=failure.verdict.value, message=message).text = text
