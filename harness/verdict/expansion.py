"""Our expansion of a bundle's module against the Python that was published with it."""

from dataclasses import dataclass

import eml_interp
from harness.suite.errors import SuiteError
from harness.suite.model import Module
from harness.verdict.divergence import Divergence, first_divergence
from harness.verdict.judge import Verdict


@dataclass(frozen=True)
class ExpansionResult:
    module: str
    verdict: Verdict
    published: bytes
    ours: bytes = b""
    divergence: Divergence | None = None
    problems: tuple[str, ...] = ()


def compare_expansion(module: Module) -> ExpansionResult:
    published = module.python.encode()
    try:
        ours = eml_interp.transpile(module.eml, module.name).encode()
    except eml_interp.CompileError as error:
        problems = SuiteError.of(error).args
        return ExpansionResult(module.name, Verdict.ERROR, published, problems=problems)
    divergence = first_divergence(published, ours)
    verdict = Verdict.DIVERGED if divergence else Verdict.EQUAL
    return ExpansionResult(module.name, verdict, published, ours, divergence)
