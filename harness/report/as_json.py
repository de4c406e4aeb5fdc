"""The report for programs. Fields may be added within a version, never changed or removed."""

import json
from dataclasses import asdict
from typing import Any

from harness.report.details import NO_DETAILS, Details
from harness.report.diff import LINES_SHOWN, diff
from harness.report.file_diff import file_diff
from harness.report.printing import plain
from harness.report.summary import counts
from harness.suite.model import Program
from harness.verdict.blame import Blame, blame
from harness.verdict.divergence import Divergence
from harness.verdict.expansion import ExpansionResult
from harness.verdict.file_differences import FileDifference
from harness.verdict.judge import Result
from harness.verdict.results import Report, Row

_VERSION = 1


def as_json(report: Report, details: Details = NO_DETAILS) -> str:
    document = {
        "version": _VERSION,
        "conforms": report.conforms,
        "warnings": report.all_warnings,
        "errors": report.errors,
        "counts": counts(report),
        "verified": report.verified,
        "results": [result for row in report.rows for result in _results(row, details)],
        "expansions": [_expansion(program, result) for program, result in report.expansions],
    }
    return json.dumps(document, indent=2) + "\n"


def _results(row: Row, details: Details) -> list[dict[str, Any]]:
    odd = blame(row)
    return [
        _result(row, result, odd, details) | _diagnosis(row, result, details)
        for result in row.results
    ]


def _result(row: Row, result: Result, odd: Blame | None, details: Details) -> dict[str, Any]:
    transcript = result.transcript
    return {
        "program": row.program.name,
        "case": row.case.name,
        "implementation": result.implementation,
        "verdict": result.verdict.value,
        "bundle": row.program.bundle and str(row.program.bundle),
        "ending": transcript.ending.value,
        "status": transcript.status,
        "divergence": _divergence(result.divergence),
        "diff": _screen_diff(result, details),
        "problems": result.problems,
        "odd_ones_out": odd.odd_ones if odd else (),
        "explanation": odd and odd.explanation,
        "findings": [asdict(finding) for finding in result.findings],
        "known_reason": result.known_reason,
        "redactions": result.redactions,
        "normalizations": result.normalizations,
        "files": [_file(difference, details) for difference in result.file_differences],
        "warnings": result.warnings,
        "build_output": transcript.build_output.decode("utf-8", "backslashreplace") or None,
        "pacing": transcript.pacing,
        "seconds": round(transcript.seconds, 3),
    }


def _diagnosis(row: Row, result: Result, details: Details) -> dict[str, Any]:
    if not (diagnosis := details.diagnosis(row, result)):
        return {}
    return {
        "printed_by": diagnosis.printed_by and diagnosis.printed_by._asdict(),
        "causes": [asdict(cause) for cause in diagnosis.causes],
        "notes": diagnosis.notes,
    }


def _screen_diff(result: Result, details: Details) -> str | None:
    if not (found := result.divergence):
        return None
    shown = details.limit(LINES_SHOWN)
    return plain(diff(result.expected, result.transcript.output, found.line, shown))


def _file(difference: FileDifference, details: Details) -> dict[str, Any]:
    lines = file_diff(difference, details.limit(LINES_SHOWN))
    text = "\n".join(line.plain.removeprefix("    ") for line in lines)
    return {"name": difference.name, "kind": difference.kind, "diff": text}


def _expansion(program: Program, result: ExpansionResult) -> dict[str, Any]:
    return {
        "program": program.name,
        "module": result.module,
        "verdict": result.verdict.value,
        "divergence": _divergence(result.divergence),
        "problems": result.problems,
    }


def _divergence(divergence: Divergence | None) -> dict[str, Any] | None:
    if divergence is None:
        return None
    typed = divergence.typed_line
    text = None if typed is None else typed.decode("utf-8", "backslashreplace")
    return asdict(divergence) | {"typed_line": text}
