"""The report for programs. Fields may be added within a version, never changed or removed."""

import json
from dataclasses import asdict
from typing import Any

from harness.report.details import NO_DETAILS, Details
from harness.suite.model import Program
from harness.verdict.blame import Blame, blame
from harness.verdict.divergence import Divergence
from harness.verdict.expansion import ExpansionResult
from harness.verdict.judge import Result
from harness.verdict.results import Report, Row

_VERSION = 1


def as_json(report: Report, details: Details = NO_DETAILS) -> str:
    document = {
        "version": _VERSION,
        "conforms": report.conforms,
        "warnings": report.warnings,
        "verified": report.verified,
        "results": [result for row in report.rows for result in _results(row)],
        "expansions": [_expansion(program, result) for program, result in report.expansions],
    }
    return json.dumps(document, indent=2) + "\n"


def _results(row: Row) -> list[dict[str, Any]]:
    odd = blame(row)
    return [_result(row, result, odd) for result in row.results]


def _result(row: Row, result: Result, odd: Blame | None) -> dict[str, Any]:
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
        "problems": result.problems,
        "odd_ones_out": odd.odd_ones if odd else (),
        "explanation": odd and odd.explanation,
        "findings": [asdict(finding) for finding in result.findings],
        "known_reason": result.known_reason,
        "redactions": result.redactions,
        "normalizations": result.normalizations,
        "pacing": transcript.pacing,
        "seconds": round(transcript.seconds, 3),
    }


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
