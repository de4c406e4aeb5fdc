"""The files that an implementation is made of, if it is EML or a Python script."""

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import decode_source
from pathlib import Path

import eml_interp
from eml_interp import nodes
from harness.source.eml import eml_tree
from harness.source.python import parsed, python_tree
from harness.source.tree import Tree
from harness.suite.documents import read_bytes
from harness.suite.errors import SuiteError, compiling
from harness.suite.model import Implementation, Kind, Program
from harness.suite.selection import chosen


@dataclass(frozen=True)
class SourceFile:
    path: Path
    name: str
    """The path by which reports name it. A bundle's path stands in for its modules' folder."""
    text: str

    @property
    def is_eml(self) -> bool:
        return self.path.suffix == ".eml"

    @property
    def tree(self) -> Tree:
        return _tree(self.text, self.is_eml)

    @property
    def python(self) -> str:
        """The text itself, or its expansion."""
        return _expansion(self.text) if self.is_eml else self.text

    @property
    def python_tree(self) -> Tree:
        return _tree(self.python, False)

    def line_of(self, python_line: int) -> int:
        """Return the line of the text from which a statement of `python` comes, or else 0."""
        return _lines(self.text).get(python_line, 0) if self.is_eml else python_line

    @property
    def eml_statements(self) -> int:
        return len(_lines(self.text))

    def line_text(self, line: int) -> str:
        return "".join(self.text.split("\n")[line - 1 : line]).strip()


@dataclass(frozen=True)
class Subject:
    """An implementation whose source can be measured and edited."""

    implementation: Implementation
    files: tuple[SourceFile, ...]
    """The entry, the modules that it can import, and then those that merely lie beside it."""

    @property
    def name(self) -> str:
        return self.implementation.name

    @property
    def entry(self) -> Path:
        return self.files[0].path

    @property
    def is_eml(self) -> bool:
        return self.implementation.kind is Kind.EML


def subject_of(program: Program, implementation: Implementation) -> Subject:
    """Raises `SuiteError` if it is another kind of command, or does not compile."""
    if not (entry := implementation.source):
        cause = "only EML, and a script that the command gives to Python, can be measured"
        raise SuiteError(f"--impl {implementation.name}: {cause}")
    is_eml = implementation.kind is Kind.EML
    texts = list(_eml_modules(entry) if is_eml else _python_modules(entry))
    shown_in, root = texts[0][0].parent, program.suite.absolute()
    bundle = program.bundle if implementation.is_in_bundle else None
    if shown_in.is_relative_to(root):
        shown_in = program.suite / shown_in.relative_to(root)
    files = (
        SourceFile(path, str((bundle or shown_in) / path.relative_to(texts[0][0].parent)), text)
        for path, text in texts
    )
    return Subject(implementation, tuple(files))


def principal(program: Program, names: Sequence[str]) -> list[str]:
    """Return the names that decide the exit status: those given, or the EML, or else the ports."""
    interpreters = [each.name for each in program.implementations if each.engine == "interp"]
    found = list(dict.fromkeys(names)) or interpreters or _ports(program)
    if not found:
        raise SuiteError(
            f"{program.name} has no EML and no Python port; there is neither "
            f"corpus/{program.name}/main.eml nor reference/{program.name}/main.py"
        )
    return found


def subjects_of(
    program: Program, names: Sequence[str], warn: Callable[[str], None], *, with_ports: bool
) -> list[Subject]:
    """Return the principal subjects, and perhaps the ports that were not asked for by name."""
    implementations = [chosen(program, name) for name in principal(program, names)]
    for each in implementations:
        if each.engine == "cpython":
            cause = "EML is measured on the interpreter; use --impl interp"
            raise SuiteError(f"--impl {each.name}: {cause}")
    subjects = [subject_of(program, each) for each in implementations]
    for name in _ports(program) if with_ports and program.entry and not names else ():
        try:
            subjects.append(subject_of(program, program.implementation(name)))
        except SuiteError as error:
            warn(f"{name} is left out: {error}")
    return subjects


def _ports(program: Program) -> list[str]:
    return [each.name for each in program.implementations if each.kind is Kind.PYTHON]


def _eml_modules(entry: Path) -> Iterator[tuple[Path, str]]:
    with compiling():
        modules = list(eml_interp.load(entry).modules)
    imported = {Path(module.file).name for module in modules}
    for file in sorted(entry.parent.glob("[!.]*.eml")):
        if file.name not in imported:
            with suppress(eml_interp.CompileError, OSError):  # Then it is no part of any program.
                modules.append(eml_interp.load(file).modules[0])
    return ((entry.absolute().with_name(Path(each.file).name), each.text) for each in modules)


def _python_modules(entry: Path) -> Iterator[tuple[Path, str]]:
    """A `main.py` has the folder to itself, so the modules that merely lie beside it count too."""
    entry = entry.resolve() if entry.is_symlink() else entry.absolute()
    beside = sorted(entry.parent.glob("[!.]*.py")) if entry.name == "main.py" else []
    paths = list(dict.fromkeys([entry, *beside]))
    for path in paths:
        try:
            tree = parsed(text := decode_source(read_bytes(path)))
        except SyntaxError as error:
            raise SuiteError(f"{path}:{error.lineno or 1}: not valid Python: {error.msg}") from None
        except (ValueError, RecursionError, MemoryError) as error:
            raise SuiteError(f"{path}: not valid Python: {error}") from None
        for name in sorted(_imported(tree)):
            found = [*entry.parent.glob(f"{name}.py"), *entry.parent.glob(f"{name}/**/[!.]*.py")]
            paths += sorted(set(found) - set(paths))
        yield path, text


def _imported(tree: ast.Module) -> set[str]:
    """Return the top-level names of the modules and packages that a module imports."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.add(node.module)
    return {name.partition(".")[0] for name in names}


@lru_cache(maxsize=64)
def _tree(text: str, is_eml: bool) -> Tree:
    return eml_tree(text) if is_eml else python_tree(text)


@lru_cache(maxsize=64)
def _expansion(text: str) -> str:
    return eml_interp.transpile(text)


@lru_cache(maxsize=64)
def _lines(text: str) -> dict[int, int]:
    """Both trees have the same statements in the same order, after what the expansion needs."""
    python = _expansion(text)
    kinds = (nodes.Stmt, nodes.Arm, nodes.Handler)
    ours = [n for n in nodes.walk(eml_interp.parse(text)) if isinstance(n, kinds)]
    lines = [each.at.line for each in ours if not isinstance(each, nodes.If)]
    theirs = (n for n in ast.walk(parsed(python)) if isinstance(n, ast.stmt | ast.ExceptHandler))
    python_lines = sorted(each.lineno for each in theirs)
    return dict(zip(reversed(python_lines), reversed(lines), strict=False))
