"""A bundle: the JSON form in which the EML project publishes a program."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from eml_interp import files

LARGEST = 128 * 2**20


class BundleError(Exception):
    """Names the file, the place and the cause. A slip in the JSON itself is its `__cause__`."""


class BundleSources(NamedTuple):
    entry: str
    texts: dict[str, str]
    """Each module's EML, by the name of its file."""


def read_json(file: Path) -> Any:
    """Return the content of a bundle, or of another JSON file, within the same limits."""
    try:
        return json.loads(files.read(file, LARGEST), object_pairs_hook=_without_duplicates)
    except OSError as error:
        raise BundleError(f"{file}: {error.strerror}") from None
    except RecursionError:
        raise BundleError(f"{file}: nested too deeply to be read") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BundleError(f"{file}:{line}: not UTF-8; save the file as UTF-8") from None
    except ValueError as error:
        raise BundleError(f"{file}: not valid JSON: {error}") from error


def is_bundle(document: object) -> bool:
    """Say whether JSON is meant to be a bundle, be it sound or not."""
    return isinstance(document, dict) and ("slug" in document or "modules" in document)


def sources(document: Any, file: Path) -> BundleSources:
    """Return the modules of what `read_json` found in `file`."""
    if not is_bundle(document):
        raise BundleError(f"{file}: not an EML bundle; it has no 'slug' and no 'modules'")
    if not isinstance(modules := document.get("modules", []), list):
        raise BundleError(f"{file}: modules: expected a list, not {modules!r:.60}")
    texts: dict[str, str] = {}
    for index, module in enumerate(modules):
        place = f"{file}: modules[{index}]"
        if not isinstance(module, dict):
            raise BundleError(f"{place}: expected a table, not {module!r:.60}")
        name = _string(module, "name", place)
        if not name.endswith(".eml"):
            raise BundleError(f"{place}.name: {name!r:.120} does not end in .eml")
        if "/" in name or any(character < " " for character in name):
            raise BundleError(f"{place}.name: {name!r:.120} is not a plain file name")
        if name in texts:
            raise BundleError(f"{place}.name: there is already a module {name!r:.120}")
        texts[name] = _string(module, "eml", place)
    entry = document.get("entry", "main.eml")
    if not isinstance(entry, str) or entry not in texts:
        raise BundleError(f"{file}: entry: the bundle has no module {entry!r:.120}")
    return BundleSources(entry, texts)


def _string(module: dict[str, object], key: str, place: str) -> str:
    if key not in module:
        raise BundleError(f"{place}.{key}: missing; expected a string")
    if not isinstance(value := module[key], str):
        raise BundleError(f"{place}.{key}: expected a string, not {value!r:.60}")
    return value


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a repeated key, which `json` would let hide the earlier one."""
    if len(fields := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"an object has the key {key!r:.60} twice")
    return fields
