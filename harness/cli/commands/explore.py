import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click
from rich.text import Text

from harness.cli import options
from harness.cli.opening import open_suite, selected
from harness.cli.outcome import NONCONFORMING
from harness.rehearsing.crew import Crew
from harness.report.printing import print_lines
from harness.search import limits
from harness.search.display import meter
from harness.search.exploration import saving
from harness.search.exploration.campaign import Campaign, Limits
from harness.search.exploration.comparing import Cast
from harness.search.exploration.report import report
from harness.search.exploration.vocabulary import vocabulary_of
from harness.search.sources import Sources, sources_of
from harness.suite import selection
from harness.suite.model import Program, SuiteError
from harness.suite.saving import add_case
from harness.text import listed, visible

_DEFAULT_SECONDS = 60


@click.command("explore")
@click.argument("target")
@options.suite
@options.implementations
@options.jobs
@limits.seed
@limits.seconds
@click.option(
    "--count", type=click.IntRange(min=1), metavar="N", help="Stop after this many new inputs."
)
@click.option(
    "--findings",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="Stop after this many different findings. Default: 1.",
)
@click.option("--eof", is_flag=True, help="Type end of file too. Default: if it is expected.")
@click.option("--save", is_flag=True, help="Keep findings, and inputs that add coverage, as cases.")
@click.option(
    "--trust",
    metavar="NAME",
    help="Whose screen a saved finding gets. Default: the one that most implementations show.",
)
def command(
    target: str,
    root: Path | None,
    names: Sequence[str],
    jobs: int,
    seed: int,
    seconds: float | None,
    count: int | None,
    findings: int,
    eof: bool,
    save: bool,
    trust: str | None,
) -> None:
    """Search for typed input on which the implementations disagree.

    TARGET is PROGRAM, PROGRAM/CASE or a bundle file; it needs no sessions. Without --seconds or
    --count the search takes a minute. To confirm and shrink a finding comes on top.
    """
    suite = open_suite(root, to_write=save)
    with selected(suite, [target], need_cases=False) as [program], Crew(jobs) as crew:
        cast = _cast(program, names, trust)
        if save and program.name not in suite.names:
            raise SuiteError(f"--save: the suite has no {program.name}; `import` the bundle")
        sources = sources_of(program) if program.entry else None
        vocabulary = vocabulary_of(sources.modules if sources else (), cast.implementations)
        eof = eof or any(case.end == "eof" for case in program.cases)
        bounds = Limits(
            seed, seconds or (None if count else _DEFAULT_SECONDS), count, findings, eof
        )
        campaign = Campaign(crew, program, cast, vocabulary, bounds)
        with meter() as show:
            campaign.run(show)
        has_found = bool(campaign.findings or campaign.unsteady)
        if not (has_found or campaign.has_tried_anything):
            raise SuiteError(f"{program.name}: time ran out before any input was tried")
        try:
            print_lines(report(program, sources, campaign))
        finally:  # Nobody may be reading any more.
            if save:
                print_lines(_save(crew, program, sources, campaign, trust))
    sys.exit(NONCONFORMING if has_found else 0)


def _cast(program: Program, names: Sequence[str], trust: str | None) -> Cast:
    cast = Cast(program.implementations, program.redactions, program.entry)
    present = [each.name for each in program.implementations]
    named = [selection.chosen(program, name).name for name in names]
    chosen = [name for name in present if name in (named or present)]
    if len(chosen) < 2:
        has = f"only {chosen[0]}" if chosen else "none"
        raise SuiteError(
            f"{program.name}: it takes two implementations to disagree; there is {has}"
        )
    if trust is not None and trust not in chosen:
        raise SuiteError(f"--trust {trust}: the implementations are {listed(chosen)}")
    return cast.only(chosen)


def _save(
    crew: Crew, program: Program, sources: Sources | None, campaign: Campaign, trust: str | None
) -> list[Text]:
    found = [saving.for_finding(program, each, trust) for each in campaign.findings]
    lines = list(_saved(program, found))
    if sources and not campaign.unsteady:
        with meter() as show:
            lines += _saved(program, saving.for_coverage(crew, program, sources, campaign, show))
    return lines or [Text("Nothing to save")]


def _saved(program: Program, proposals: Iterable[saving.Proposal]) -> Iterator[Text]:
    for case, words in proposals:
        if case is None:
            yield Text(visible(f"Not saved: {words}"), "yellow")
        elif (program.suite / "sessions" / program.name / f"{case.name}.in").exists():
            yield Text(visible(f"{program.name}/{case.name} is saved already"))
        else:
            add_case(program.suite, program.name, case)
            yield Text(visible(f"Saved {program.name}/{case.name}, {words}"))
