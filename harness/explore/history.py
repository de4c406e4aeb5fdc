"""What the earlier searches of a program have left in the cache."""

import pickle
from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass

from harness import cache
from harness.explore.corpus import Corpus
from harness.explore.guide import Guide, source_texts
from harness.run.model import BoundedInput
from harness.suite.model import Program


@dataclass(frozen=True)
class SearchHistory:
    searches: int
    sources: str
    """A digest of the code from which the corpus was learnt, and of how sessions start it."""
    corpus: Corpus
    failing: Sequence[BoundedInput]
    """The inputs of the latest findings, so that a fault is reported for as long as it is there."""
    due: Sequence[BoundedInput]
    """Inputs from before the code last changed, which no search has had the time to try again."""


def load_history(program: Program) -> SearchHistory | None:
    content = cache.read(_key(program))
    history = content and pickle.loads(b64decode(content))
    return history if isinstance(history, SearchHistory) else None


def store_history(program: Program, history: SearchHistory) -> None:
    cache.write(_key(program), b64encode(pickle.dumps(history)).decode())


def sources_digest(program: Program, guides: Sequence[Guide]) -> str:
    settings = {cache.fingerprint(case.input.with_lines((), eof=False)) for case in program.cases}
    return cache.fingerprint(settings, *source_texts(guides, program.implementations))


def _key(program: Program) -> str:
    names = [each.name for each in program.implementations]
    return ascii(("explore", (program.bundle or program.suite).resolve(), program.name, names))
