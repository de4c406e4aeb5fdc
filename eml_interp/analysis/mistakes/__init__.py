"""Hints for valid programs that are probably wrong. They are sought by `check`, never for a run."""

from collections.abc import Collection, Iterator, Mapping

from eml_interp.analysis import Analysed
from eml_interp.analysis.mistakes import callees, overlays, undefined
from eml_interp.analysis.mistakes.calls import find_wrong_calls
from eml_interp.analysis.mistakes.scopes import Folder
from eml_interp.syntax.diagnostics import Diagnostic


def find_mistakes(
    modules: Mapping[str, Analysed], files: Collection[str]
) -> Iterator[tuple[str, Diagnostic]]:
    """Yield the hints for the modules of one folder, which are given by their file names.

    `files` names everything in the folder, including what was not read or does not parse.
    """
    folder = Folder(modules)
    for file, scoped in folder.modules.items():
        totals = [*overlays.find_lost_totals(scoped.module)]
        updates = [] if scoped.is_dynamic else [*overlays.find_lost_updates(scoped)]
        # Where both apply, a start before the loop would not reach the outer variable.
        issues = [*{issue.at: issue for issue in (*totals, *updates)}.values()]
        issues += overlays.find_replaced_lists(scoped)
        issues += undefined.find_missing_modules(scoped, folder, files)
        if not scoped.is_dynamic:
            issues += undefined.find_undefined_names(scoped, folder)
            issues += undefined.find_missing_members(scoped, folder)
            issues += find_wrong_calls(scoped, folder)
            issues += callees.find_hidden_built_ins(scoped)
            issues += callees.find_called_data(scoped, folder)
        if not folder.is_dynamic:
            issues += undefined.find_missing_attributes(scoped, folder)
        yield from ((file, Diagnostic.at(scoped.module.source, *issue)) for issue in issues)
