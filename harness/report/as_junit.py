"""The report as JUnit XML. All text has been through `visible`, so XML can hold every character."""

from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from harness.report.details import NO_DETAILS, Details
from harness.report.failures import explain_expansion, explain_row, headline
from harness.report.printing import plain
from harness.report.summary import caveats
from harness.suite.model import Program
from harness.text import visible
from harness.verdict.expansion import ExpansionResult
from harness.verdict.judge import Result, Verdict
from harness.verdict.results import Report, Row


def as_junit(report: Report, details: Details = NO_DETAILS) -> str:
    root = Element("testsuites", name="eml-harness")
    for _, grouped in groupby(report.rows, key=lambda row: id(row.program)):
        rows = list(grouped)
        program = rows[0].program
        suite = SubElement(root, "testsuite", name=_name(program))
        suite.extend([_run(row, result) for row in rows for result in row.results])
        suite.extend([_expansion(*each) for each in report.expansions if each[0] is program])
        _count(suite)
    if report.warnings:
        root.append(_warnings(report))
    _count(root)
    del root.attrib["skipped"]  # Jenkins's schema allows it only on a `testsuite`.
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _warnings(report: Report) -> Element:
    suite = Element("testsuite", name="warnings")
    text = "\n".join(map(visible, report.warnings))
    if report.is_strict:
        test = SubElement(suite, "testcase", classname="warnings", name="--strict", time="0.000")
        SubElement(test, "failure", type="warning", message=text.partition("\n")[0]).text = text
    SubElement(suite, "system-err").text = text
    _count(suite)
    return suite


def _name(program: Program) -> str:
    return visible(program.bundle.stem if program.bundle else program.name)


def _run(row: Row, result: Result) -> Element:
    name = f"{row.case.name}[{result.implementation}]"
    test = _test(row.program, name, result.transcript.seconds)
    notes = "\n".join(caveats(result))
    if result.verdict.is_failure:
        _fail(test, result).text = plain(explain_row(row, result))
    elif result.verdict is Verdict.KNOWN:
        SubElement(test, "skipped", message=notes)
    if notes:
        SubElement(test, "system-out").text = notes
    return test


def _expansion(program: Program, result: ExpansionResult) -> Element:
    test = _test(program, f"expansion of {result.module}", 0)
    if result.verdict.is_failure:
        _fail(test, result).text = plain(explain_expansion(program, result))
    return test


def _test(program: Program, name: str, seconds: float) -> Element:
    return Element("testcase", classname=_name(program), name=visible(name), time=f"{seconds:.3f}")


def _fail(test: Element, result: Result | ExpansionResult) -> Element:
    tag = "error" if result.verdict in (Verdict.ERROR, Verdict.TIMEOUT) else "failure"
    return SubElement(test, tag, type=result.verdict.value, message=headline(result))


def _count(group: Element) -> None:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for attribute, tag in tags.items():
        group.set(attribute, str(sum(1 for _ in group.iter(tag))))
    group.set("time", f"{sum(float(test.attrib['time']) for test in group.iter('testcase')):.3f}")
