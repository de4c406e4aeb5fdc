"""The report as JUnit XML. All text has been through `visible`, so XML can hold every character."""

from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from harness.report.details import NO_DETAILS, Details
from harness.report.failures import (
    explain_expansion,
    explain_known,
    explain_run,
    headline,
    other_cases,
)
from harness.report.grouping import FailureGroup, failure_groups
from harness.report.printing import plain
from harness.report.summary import caveats
from harness.suite.model import Program
from harness.text import visible
from harness.verdict.expansion import ExpansionResult
from harness.verdict.judge import Result, Verdict
from harness.verdict.results import Report, Row


def as_junit(report: Report, details: Details = NO_DETAILS) -> str:
    groups = {
        id(result): group
        for group in failure_groups(report.rows, details)
        for failure in group.failures
        for result in failure.results
    }
    root = Element("testsuites", name="eml-harness")
    for _, grouped in groupby(report.rows, key=lambda row: id(row.program)):
        rows = list(grouped)
        program = rows[0].program
        suite = SubElement(root, "testsuite", name=_name(program))
        for row in rows:
            suite.extend([_run(row, each, groups.get(id(each)), details) for each in row.results])
        expansions = (result for owner, result in report.expansions if owner is program)
        suite.extend([_expansion(program, result, details) for result in expansions])
        _count(suite)
    if report.errors:
        suite = SubElement(root, "testsuite", name="suite")
        for number, error in enumerate(map(visible, report.errors), start=1):
            test = SubElement(
                suite, "testcase", classname="suite", name=f"mistake {number}", time="0.000"
            )
            SubElement(test, "error", type="suite", message=error).text = error
        _count(suite)
    if report.all_warnings:
        root.append(_warnings(report))
    _count(root)
    del root.attrib["skipped"]  # Jenkins's schema allows it only on a `testsuite`.
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _warnings(report: Report) -> Element:
    suite = Element("testsuite", name="warnings")
    text = "\n".join(map(visible, report.all_warnings))
    if report.is_strict:
        test = SubElement(suite, "testcase", classname="warnings", name="--strict", time="0.000")
        SubElement(test, "failure", type="warning", message=text.partition("\n")[0]).text = text
    SubElement(suite, "system-err").text = text
    _count(suite)
    return suite


def _name(program: Program) -> str:
    return visible(program.bundle.stem if program.bundle else program.name)


def _run(row: Row, result: Result, group: FailureGroup | None, details: Details) -> Element:
    name = f"{row.case.name}[{result.implementation}]"
    test = _test(row.program, name, result.transcript.seconds)
    notes = "\n".join(caveats(result))
    if group:
        failure = _fail(test, result)
        failure.text = plain(explain_run(row, result, details))
        if group.first.row is not row:
            first = visible(group.first.row.label)
            failure.text += f"\n  Start with {first}, which has the same {group.likeness}."
        elif group.others:
            failure.text += f"\n  {other_cases(group, details)}"
        if (diagnosis := details.diagnosis(row, result)) and diagnosis.causes:
            failure.attrib["message"] += visible(f"; likeliest cause: {diagnosis.causes[0].place}")
    elif result.verdict is Verdict.KNOWN:
        excused = plain(explain_known(row, [result], details))
        SubElement(test, "skipped", message=notes).text = excused
    if notes:
        SubElement(test, "system-out").text = notes
    if result.warnings:
        SubElement(test, "system-err").text = "\n".join(map(visible, result.warnings))
    return test


def _expansion(program: Program, result: ExpansionResult, details: Details) -> Element:
    test = _test(program, f"expansion of {result.module}", 0)
    if result.verdict.is_failure:
        _fail(test, result).text = plain(explain_expansion(program, result, details))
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
