"""Coverage on the console."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from eml_interp import nodes as n
from harness.coverage.measuring import Coverage, ModuleCoverage, Session
from harness.report.printing import table
from harness.suite.model import Program
from harness.text import counted, percentage, visible

_WIDTH = 100


def coverage_report(program: Program, coverage: Coverage) -> Iterator[Text]:
    yield from _table(coverage.modules)
    if missed := [line for module in coverage.modules for line in _missed(module)]:
        yield from (Text(), *missed)
    yield Text()
    yield from left_out(program, coverage.sessions)
    sessions = counted(sum(session.conforms for session in coverage.sessions), "session")
    statements, branches = coverage.statements, coverage.branches
    yield Text(
        f"{sessions} ran {_share(statements, 'statements')} and {_share(branches, 'branches')}",
        "bold",
    )


def left_out(program: Program, sessions: Sequence[Session]) -> Iterator[Text]:
    for session in sessions:
        if session.conforms:
            continue
        if session.result is None:
            reason = "time ran out before it ended"
        elif session.fails:
            reason = f"it fails on the interpreter ({session.result.verdict.value}); run `check`"
        else:
            reason = "it is a known divergence of the interpreter"
        line = visible(f"not counted: {program.target(session.case)}: {reason}")
        yield Text(line, "bold red" if session.fails else "yellow")


def _share(counts: Sequence[int], noun: str) -> str:
    hit = sum(map(bool, counts))
    return f"{hit:,} of {len(counts):,} {noun} ({percentage(hit, len(counts))})"


def _table(modules: Sequence[ModuleCoverage]) -> Iterator[Text]:
    rows = [("module", "statements", " branches", "missed lines")]
    for module in modules:
        statements, branches = (
            f"{sum(count > 0 for _, count in each)}/{len(each)}"
            for each in (module.statements, module.branches)
        )
        name = visible(module.name.rpartition("/")[2])
        rows.append((name, f"{statements:>10}", f"{branches:>9}", ", ".join(_missed_lines(module))))
    return table([[Text(cell, "" if n else "bold") for cell in row] for n, row in enumerate(rows)])


def _missed_lines(module: ModuleCoverage) -> Iterator[str]:
    """A span runs over statements that were all missed."""
    span: list[int] = []
    for line, count in [*sorted((p.node.at.line, c) for p, c in module.statements), (0, 1)]:
        if not count:
            span.append(line)
        elif span:
            yield f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0])
            span = []


def _missed(module: ModuleCoverage) -> Iterator[Text]:
    """What lies inside a statement that never ran goes without saying."""
    if module.statements and not any(count for _, count in module.statements):
        yield Text.assemble((visible(module.name), "bold"), ": never imported")
        return
    lines = module.module.text.split("\n")
    unrun = [point for point, count in module.statements if not count]
    implied = {inner for point in unrun for inner in n.walk(*n.children(point.node))}
    missed = [point for point in unrun if point.node not in implied]
    implied |= {point.node for point in unrun}
    missed += [p for p, count in module.branches if not count and p.node not in implied]
    for point in sorted(missed, key=lambda point: point.node.at):
        line = point.node.at.line
        text = visible(lines[line - 1].strip())
        text = text if len(text) <= _WIDTH else f"{text[:_WIDTH]}..."
        place = visible(f"{module.name}:{line}")
        yield Text.assemble((place, "bold"), f": {point.missed}: ", (text, "dim"))
