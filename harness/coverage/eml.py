"""Measuring a program's EML, under the counting interpreter."""

import sys
import tempfile
from array import array
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from eml_interp import nodes as n
from harness.coverage import points
from harness.coverage.model import Item, SourceFile, Subject
from harness.coverage.sources import Sources
from harness.run.model import Job, Transcript
from harness.run.runner import Runner


def source_files(sources: Sources) -> Iterator[SourceFile]:
    counters = points.numbered(sources.modules)
    for module in sources.modules:
        path = sources.entry.with_name(Path(module.file).name)
        items = sorted(_items(module.tree, counters), key=lambda item: item.line)
        yield SourceFile(path, sources.shown(module), module.text, tuple(items))


def run(subject: Subject, job: Job, runner: Runner) -> tuple[Transcript, list[list[int]] | None]:
    """Run a job, and return for each file how often each item ran, or `None` without any data."""
    with tempfile.TemporaryDirectory(prefix="eml-counts-") as scratch:
        file = Path(scratch, "counts")
        counting = (sys.executable, "-P", "-m", f"{__package__}.counting")
        command = (*counting, str(file), str(subject.entry))
        interpreter = replace(job.implementation, command=command)
        transcript = runner.run(replace(job, implementation=interpreter, writable=(Path(scratch),)))
        if not file.exists():
            return transcript, None
        counts = dict(enumerate(array("Q", file.read_bytes())))
    return transcript, [
        [sum(counts.get(counter, 0) for counter in item.key) for item in each.items]
        for each in subject.files
    ]


def _items(tree: n.Module, counters: points.Counters) -> Iterator[Item]:
    for point in points.statements(tree, counters):
        last_line = max(node.at.line for node in n.walk(point.node))
        yield Item(point.node.at.line, last_line, point.counters)
    for point in points.branches(tree, counters):
        line = point.node.at.line
        yield Item(line, line, point.counters, point.missed, decision=counters[point.node])
