"""Hints for valid programs that are probably wrong. They are sought by `check`, never for a run."""

from collections.abc import Iterator, Mapping

from eml_interp.analysis import Analysed
from eml_interp.analysis.mistakes.accumulators import find_lost_totals
from eml_interp.analysis.mistakes.calls import find_wrong_calls
from eml_interp.analysis.mistakes.scopes import Folder
from eml_interp.analysis.mistakes.undefined import find_missing_members, find_undefined_names
from eml_interp.syntax.diagnostics import Diagnostic


def find_mistakes(modules: Mapping[str, Analysed]) -> Iterator[tuple[str, Diagnostic]]:
    """Yield the hints for the modules of one folder, which are given by their file names."""
    folder = Folder(modules)
    for file, scoped in folder.modules.items():
        issues = [*find_lost_totals(scoped.module)]
        if not scoped.is_dynamic:
            issues += find_undefined_names(scoped, folder)
            issues += find_missing_members(scoped, folder)
            issues += find_wrong_calls(scoped, folder)
        yield from ((file, Diagnostic.at(scoped.module.source, *issue)) for issue in issues)
