"""The implementations whose code the search can see into, and which therefore steer it."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import decode_source
from pathlib import Path

from harness.coverage.sources import sources_of
from harness.explore.features import SourcePoint
from harness.explore.probes import eml_lines, eml_points
from harness.explore.python_probes import python_lines, python_points
from harness.suite.model import Implementation, Program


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
    guides = [
        _python_guide(each, each.source.resolve().parent)
        for each in compared.implementations
        if each.source and not each.eml_entry
    ]
    if program.entry:
        sources = sources_of(program)
        guides.append(guide := Guide(sources.interpreter, list(eml_points(sources.modules))))
        for module in sources.modules:
            name = Path(module.file).name
            guide.lines |= {site: (name, line) for site, line in eml_lines(module).items()}
            guide.texts.append(module.text)
    return guides


def _python_guide(implementation: Implementation, folder: Path) -> Guide:
    guide = Guide(implementation)
    for file in _modules(folder):
        # A port that does not compile is for the runs to show.
        with suppress(OSError, SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            guide.texts.append(text := decode_source(file.read_bytes()))
            guide.points += python_points(text, str(file))
            guide.lines |= {site: (file.name, line) for site, line in python_lines(text).items()}
    return guide


def _modules(folder: Path) -> Iterator[Path]:
    """Yield the Python files in a folder and in the folders there that could be packages."""
    for path in sorted(folder.iterdir()):
        if path.suffix == ".py":
            yield path
        elif path.name.isidentifier() and path.is_dir() and not path.is_symlink():
            yield from _modules(path)
