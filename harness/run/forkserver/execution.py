"""Runs a Python script in this process, as `python main.py` would."""

import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

import eml_interp


def run_script(
    script: Path, args: Sequence[str], modules: Mapping[Path, Callable[[], CodeType]] | None = None
) -> eml_interp.Ending:
    """`modules` gives the code for the script, and for other files of its folder, by path."""
    sys.path.insert(0, str(script.resolve().parent))
    sys.argv = [str(script), *args]
    sys.modules["__main__"] = main = ModuleType("__main__")
    main.__file__ = str(script)
    try:
        if modules:
            # An EML module comes before even a built-in one of its name.
            place = 0 if script.suffix == ".eml" else sys.meta_path.index(PathFinder)
            sys.meta_path.insert(place, _Importer(script.parent, modules))
            exec(modules[script](), vars(main))
        else:
            exec(compile(script.read_bytes(), script, "exec", dont_inherit=True), vars(main))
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


class _Importer:
    def __init__(self, folder: Path, modules: Mapping[Path, Callable[[], CodeType]]) -> None:
        self._modules = modules
        self._paths = {
            ".".join(path.relative_to(folder).with_suffix("").parts).removesuffix(".__init__"): path
            for path in modules
        }

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not (file := self._paths.get(name)):
            return None
        inside = [str(file.parent)] if file.stem == "__init__" else None
        return spec_from_file_location(name, file, loader=self, submodule_search_locations=inside)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(self._modules[self._paths[module.__name__]](), vars(module))
