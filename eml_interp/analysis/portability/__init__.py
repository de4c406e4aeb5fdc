"""The places in a module that EML's upstream transpiler would reject or run differently.

The rules describe upstream's commit ee4c222. Each gives a spelling that works there and here.
"""

from collections.abc import Iterator

from eml_interp.analysis import Analysed
from eml_interp.analysis.issue import Issue
from eml_interp.analysis.portability.grouping import find_lost_grouping
from eml_interp.analysis.portability.meaning import find_other_meanings
from eml_interp.analysis.portability.rejections import find_rejections
from eml_interp.syntax import nodes as n
from eml_interp.syntax.spelling import Spelling

REJECTS, DIFFERS = "W_UPSTREAM_REJECTS", "W_UPSTREAM_DIFFERS"


def check_portability(module: Analysed, spelling: Spelling) -> Iterator[Issue]:
    nodes = list(n.walk(module.tree))
    for code, places in (
        (REJECTS, find_rejections(module, nodes, spelling)),
        (DIFFERS, find_lost_grouping(nodes, spelling)),
        (DIFFERS, find_other_meanings(module, nodes, spelling)),
    ):
        yield from (Issue(at, code, message, hint) for at, message, hint in places)
