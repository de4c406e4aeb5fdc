"""The implementations whose code the search can see into, and which therefore steer it."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.coverage.port_modules import port_modules
from harness.coverage.sources import sources_of
from harness.explore.features import SourcePoint
from harness.explore.probes import eml_lines, eml_points
from harness.explore.python_probes import python_lines, python_points
from harness.suite.errors import SuiteError
from harness.suite.model import Implementation, Program

_LARGEST_SOURCE = 2**18


@dataclass(eq=False)
class Guide:
    implementation: Implementation
    points: list[tuple[SourcePoint, frozenset[int]]] = field(default_factory=list)
    """Its statements and branches, each with the features of which any shows that it ran."""
    lines: dict[int, tuple[str, int]] = field(default_factory=dict)
    """For each site, the name of its file and its line."""
    texts: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.implementation.name


def guides_of(program: Program, compared: Program) -> list[Guide]:
    """Return the Python ports that are compared, then the EML, even if neither engine is.

    The first one makes the inputs, and a port does that fastest.
    """
    ports = (each for each in compared.implementations if not each.eml_entry)
    guides = [_python_guide(each, each.source) for each in ports if each.source]
    if program.entry:
        sources = sources_of(program)
        guides.append(guide := Guide(sources.interpreter, list(eml_points(sources.modules))))
        for module in sources.modules:
            name = Path(module.file).name
            guide.lines |= {site: (name, line) for site, line in eml_lines(module).items()}
            guide.texts.append(module.text)
    return guides


def as_port(implementation: Implementation) -> Implementation:
    """Treat a command that only gives a script to our own Python as any other Python port."""
    match implementation.command:
        case (sys.executable, script) if not (implementation.source or implementation.env):
            file = Path(script)
            is_script = file.is_absolute() and file.suffix == ".py" and file.is_file()
            if is_script and not implementation.build:
                return replace(implementation, source=file)
    return implementation


def source_texts(
    guides: Iterable[Guide], implementations: Iterable[Implementation]
) -> Iterator[str]:
    """Yield the guides' modules, and the text files that the other commands name."""
    yield from (text for guide in guides for text in guide.texts)
    for each in implementations:
        for word in () if each.source else each.command:
            with suppress(OSError, ValueError):
                file = Path(word)
                if file.is_absolute() and file.is_file() and file.stat().st_size <= _LARGEST_SOURCE:
                    yield file.read_text("utf-8")


def _python_guide(implementation: Implementation, entry: Path) -> Guide:
    guide = Guide(implementation)
    with suppress(SuiteError):  # A port that does not compile is for the runs to show.
        for file, text, tree in port_modules(entry):
            guide.texts.append(text)
            guide.points += python_points(tree, text, str(file))
            lines = python_lines(tree, text)
            guide.lines |= {site: (file.name, line) for site, line in lines.items()}
    return guide
