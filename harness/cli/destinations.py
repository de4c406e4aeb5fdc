"""The files that a command is told to write its report to."""

import json
import os
import re
import sys
from contextlib import AbstractContextManager, nullcontext, redirect_stdout, suppress
from pathlib import Path

import eml_interp
from harness.suite.errors import SuiteError

# How each kind of output begins, in this release and the earlier ones.
_KINDS = {
    "json": ("a JSON report", rb'\{\s*"version": \d+,\s*"(conforms|causes)"'),
    "junit": ("a JUnit report", rb'<\?xml [^>]*>\s*<testsuites name="eml-harness"'),
    "html": ("an HTML report", rb"(?is)\s*<!doctype html>.{,2000}<title>[^<]*conformance report"),
    "markdown": ("a Markdown report", rb"## Conformance: (PASS|FAIL)\n"),
    "lcov": ("an LCOV file", rb"TN:\nSF:"),
    "program": ("a finding of fuzz", None),
}


def vet(file: Path, kind: str, slug: str = "") -> None:
    """Refuse a destination that holds anything but an earlier output of this kind.

    Commands call this before their runs, so that a slip such as `--json BUNDLE` costs no time.
    """
    of_program = rb'(?s)\s*\{.*"slug":\s*' + re.escape(
        json.dumps(slug, ensure_ascii=False).encode()
    )
    words, start = (f"a bundle of {slug}", of_program) if kind == "bundle" else _KINDS[kind]
    if not is_standard_output(file):
        eml_interp.files.require_replaceable(
            file, words, re.compile(start).match if start else None
        )
    if not file.parent.is_dir():
        raise SuiteError(f"{file}: the folder {file.parent} does not exist")


def deliver(file: Path, text: str, *, is_noted: bool = False) -> None:
    """Write atomically, unless `file` is standard output, a pipe or a device."""
    content = text.encode(errors="backslashreplace")
    if is_standard_output(file):
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
    elif is_noted:
        eml_interp.files.write_noted(file, content)
    else:
        eml_interp.files.write(file, content)


def is_standard_output(file: Path) -> bool:
    """Say whether `file` is `-`, or another name for standard output, such as /dev/stdout."""
    with suppress(OSError, ValueError):
        if str(file) not in ("-", os.devnull):
            return os.path.samestat(file.stat(), os.fstat(1))
    return str(file) == "-"


def console_beside(*reports: Path | None) -> AbstractContextManager[object]:
    """Send what is printed to standard error, if one of the reports takes standard output."""
    is_taken = any(is_standard_output(each) for each in reports if each)
    return redirect_stdout(sys.stderr) if is_taken else nullcontext()
