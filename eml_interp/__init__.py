"""EML: parse it, check it, transpile it, run it. The names in `__all__` are the whole public API.

EML (Efficient New Language) is by Neo.K / EveMissLab.
"""

# The command starts once for every session, so a name's module is imported when it is first used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from eml_interp import bundles, files
    from eml_interp.api import check, execute, load, parse, run, spans, tokens, transpile
    from eml_interp.execution import Ending
    from eml_interp.execution.debugger import Debugger
    from eml_interp.execution.stack import Call, call_stack
    from eml_interp.folders import cache_folder
    from eml_interp.program import Program, ProgramModule
    from eml_interp.runtime.budgets import StepLimitExceeded
    from eml_interp.runtime.probes import Probes
    from eml_interp.syntax import nodes
    from eml_interp.syntax.diagnostics import CompileError, Diagnostic
    from eml_interp.syntax.tokens import Token
else:
    _NAMES_BY_MODULE = {
        "api": ("check", "execute", "load", "parse", "run", "spans", "tokens", "transpile"),
        "folders": ("cache_folder",),
        "syntax.diagnostics": ("CompileError", "Diagnostic"),
        "program": ("Program", "ProgramModule"),
        "execution": ("Ending",),
        "execution.debugger": ("Debugger",),
        "runtime.budgets": ("StepLimitExceeded",),
        "runtime.probes": ("Probes",),
        "execution.stack": ("Call", "call_stack"),
        "syntax": ("nodes",),
        "syntax.tokens": ("Token",),
    }

    def __getattr__(name):
        if name in ("bundles", "files"):
            return __import__(f"{__name__}.{name}", fromlist=["*"])
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                imported = __import__(f"{__name__}.{module}", fromlist=[name])
                globals()[name] = getattr(imported, name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__


__all__ = [
    "Call",
    "CompileError",
    "Debugger",
    "Diagnostic",
    "Ending",
    "Probes",
    "Program",
    "ProgramModule",
    "StepLimitExceeded",
    "Token",
    "bundles",
    "cache_folder",
    "call_stack",
    "check",
    "execute",
    "files",
    "load",
    "nodes",
    "parse",
    "run",
    "spans",
    "tokens",
    "transpile",
]
