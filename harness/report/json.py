"""The report for programs. Fields may be added within a version, never changed or removed."""

import json
from dataclasses import asdict
from typing import Any

from harness.report.console import ROWS_SHOWN, diff_lines
from harness.report.failure import Failure
from harness.report.output import plain
from harness.report.view import CaseView, View
from harness.run.model import Usage
from harness.suite.model import Program
from harness.verdict.differences import Divergence
from harness.verdict.judge import Result
from harness.verdict.results import ExpansionResult

_VERSION = 1


def render(view: View) -> str:
    report = view.report
    document = {
        "version": _VERSION,
        "conforms": report.conforms,
        "warnings": report.all_warnings,
        "errors": report.errors,
        "counts": view.counts,
        "verified": report.verified,
        "results": [_result(case, result) for case in view.cases for result in case.row.results],
        "expansions": [_expansion(program, result) for program, result in report.expansions],
    }
    return json.dumps(document, indent=2) + "\n"


def _result(case: CaseView, result: Result) -> dict[str, Any]:
    row, transcript = case.row, result.transcript
    failure = case.failures.get(result.implementation)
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
        "odd_ones_out": case.blame.odd_ones if case.blame else (),
        "explanation": case.blame and case.blame.explanation,
        "findings": [asdict(finding) for finding in result.findings],
        "known_reason": result.known_reason,
        "redactions": result.redactions,
        "normalizations": result.normalizations,
        "warnings": result.warnings,
        "build_output": transcript.build_output.decode("utf-8", "backslashreplace") or None,
        "pacing": transcript.pacing,
        **(_usage(transcript.usage) if transcript.usage else {}),
        "seconds": round(transcript.seconds, 3),
        **(_failure(failure) if failure else {"diff": None, "files": [], "same_as": None}),
    }


def _usage(usage: Usage) -> dict[str, Any]:
    clock = usage.clock and usage.clock.isoformat()
    return {"seed": usage.seed, "clock": clock, "drawn": usage.drawn, "covered": usage.is_covered}


def _failure(failure: Failure) -> dict[str, Any]:
    most, same = failure.limit(ROWS_SHOWN), failure.same_as
    fields: dict[str, Any] = {
        "diff": failure.diff and plain(diff_lines(failure.diff, most)),
        "files": [
            {"name": name, "kind": kind, "diff": plain(diff_lines(diff, most))}
            for name, kind, _, diff in failure.files
        ],
        "same_as": same and {"target": same[0], "implementation": same[1]},
        "notes": failure.notes,
    }
    if found := failure.diagnosis:
        fields["printed_by"] = found.printed_by and found.printed_by._asdict()
        fields["causes"] = [asdict(cause) for cause in found.causes]
    return fields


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
