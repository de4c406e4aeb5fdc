"""Runs a Python port inside the fork server, as `python main.py` would."""

import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

import eml_interp
from harness.run.model import PortCompiler


def run_script(
    script: Path, args: tuple[str, ...], compiler: PortCompiler | None
) -> eml_interp.Ending:
    folder = script.resolve().parent
    sys.path.insert(0, str(folder))
    sys.argv = [str(script), *args]
    sys.modules["__main__"] = main = ModuleType("__main__")
    main.__file__ = str(script)
    if compiler:
        place = sys.meta_path.index(PathFinder)
        sys.meta_path.insert(place, _Finder(folder, compiler))
    try:
        source = script.read_bytes()
        if compiler:
            code = compiler.compile(source, str(script))
        else:
            code = compile(source, script, "exec", dont_inherit=True)
        exec(code, vars(main))
    except SystemExit as request:
        if request.code is None or isinstance(request.code, int):
            return eml_interp.Ending(request.code or 0, None, None)
        flush_streams()
        print(request.code, file=sys.stderr)
        return eml_interp.Ending(1, None, None)
    except BaseException as error:
        flush_streams()
        traceback.print_exc()
        return eml_interp.Ending(1, error, None)
    return eml_interp.Ending(0, None, None)


def flush_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()


class _Finder:
    """Finds modules as Python does, and has the compiler compile those in the port's folder."""

    def __init__(self, folder: Path, compiler: PortCompiler) -> None:
        self._folder = folder
        self._compiler = compiler

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        own = self._folder.joinpath(*name.split("."))  # A virtual environment may lie there too.
        if spec and spec.origin and spec.origin in (f"{own}.py", str(own / "__init__.py")):
            spec.loader = _Loader(name, spec.origin, self._compiler)
        return spec


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, compiler: PortCompiler) -> None:
        super().__init__(name, path)
        self._compiler = compiler

    def get_code(self, fullname: str) -> CodeType:
        return self._compiler.compile(self.get_data(self.path), self.path)
