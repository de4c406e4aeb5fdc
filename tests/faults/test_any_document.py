"""Whatever a bundle or a TOML file holds, it is read, or refused with a `SuiteError`."""

import copy
import json
import tempfile
from contextlib import suppress
from pathlib import Path

import tomlkit
from hypothesis import example, given
from hypothesis import strategies as st

from harness.suite import lint
from harness.suite.bundle import read_bundle, unpack
from harness.suite.bundle_export import as_bundle
from harness.suite.bundle_import import lay_out
from harness.suite.errors import SuiteError
from harness.suite.folder import Suite
from tests import scaffolding

CASE = {"version": 1, "args": ["a"], "env": {"A": "b"}, "exit": 1, "timeout": 2, "end": "eof"}
CASE |= {"size": [24, 80], "input": "keys", "ignore": ["*.x"], "settle": 1, "typed_at": [0]}
FOLDERS = {"before": {"a/b": {"text": "c"}}, "after": {"d": {"base64": "/w=="}, "e/": {"text": ""}}}
CONFIG = {
    "version": 1,
    "implementations": {
        "sh": {"command": ["sh", "{suite}/{program}"], "programs": ["greet"]},
        "c": {"build": ["cc"], "commands": {"greet": ["{build}/a"]}, "env": {"A": "b"}},
    },
    "known": [{"case": "greet/ann", "implementation": "sh", "python": "<4", "reason": "r"}],
    "home": "fresh",
    "pass_env": ["A_*"],
    "normalize": [{"implementation": "sh", "pattern": "(a)", "replace": r"\1"}],
    "redact": [{"program": "greet", "pattern": r"(?P<n>\d{1,2})+:[a-z]"}],
}
BUNDLE = {
    "slug": "new",
    "entry": "a.eml",
    "modules": [{"name": name, "eml": "1^0\n", "python": ""} for name in ("a.eml", "b.eml")],
    "sessions": [{"name": "s", "input": "a\n", "screen": "a\n1\n", "settings": CASE | FOLDERS}],
}
AWKWARD = [
    "",
    ".",
    "..",
    "/",
    "\0",
    "\r",
    "\x04",
    "\ud800",
    "\udc80",
    "é" * 150,
    "main.eml",
    "9" * 5000,
]

texts = (
    st.sampled_from(AWKWARD) | st.text(max_size=4) | st.text("(){}[]?*+<>=!~.,\\19ai", max_size=8)
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.just(10**400) | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)


def places(node):
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from places(node[key])


@st.composite
def damaged(draw, document, dumps):
    """In its values and keys, and then perhaps in its bytes."""
    document = copy.deepcopy(document)
    for _ in range(draw(st.integers(0, 2))):
        node, key = draw(st.sampled_from(list(places(document))))
        old = node.pop(key)
        new = draw(values | st.just(old))
        if isinstance(old, str) and isinstance(new, str):
            new = draw(st.sampled_from([new, old + new, new + old]))
        if isinstance(node, list):
            node += [new] * draw(st.integers(0, 2))
        elif draw(st.integers(0, 5)):
            node[draw(st.sampled_from([key, key, key, draw(texts)]))] = new
    content = b""
    with suppress(TypeError):  # TOML has no null.
        content = dumps(document).encode(errors="surrogatepass")
    if draw(st.integers(0, 3)) == 3:
        start = draw(st.integers(0, len(content)))
        end = start + draw(st.integers(0, 4))
        content = content[:start] + draw(st.binary(max_size=4)) + content[end:]
    return content


def refusal(name, content, read):
    with tempfile.TemporaryDirectory() as folder:
        suite = scaffolding.greeter(scaffolding.Suite(Path(folder))).write({name: content})
        try:
            read(suite.root)
        except SuiteError as error:
            return error.args[0].replace(folder, "SUITE")
    return None


def read_suite(root):
    suite = Suite.open(root)
    for find in (lint.slips, lint.warnings):
        list(find(suite, [suite.selection("greet")], is_whole=True))


def read_import_and_export(root):
    bundle = read_bundle(root / "bundle.json")
    unpack(root / "bundle.json", Suite.open(root), Path(tempfile.mkdtemp(dir=root)))
    lay_out([bundle], root, force=True)
    as_bundle(suite := Suite.open(root), suite.selection(bundle.slug))


def test_the_undamaged_documents_are_read():
    assert refusal("conformance.toml", tomlkit.dumps(CONFIG), read_suite) is None
    assert refusal("sessions/greet/ann.toml", tomlkit.dumps(CASE), read_suite) is None
    assert refusal("bundle.json", json.dumps(BUNDLE), read_import_and_export) is None


@given(damaged(CONFIG, tomlkit.dumps))
def test_any_configuration(content):
    message = refusal("conformance.toml", content, read_suite)
    assert message is None or message.startswith("SUITE/conformance.toml:")


@given(damaged(CASE, tomlkit.dumps))
def test_any_settings(content):
    message = refusal("sessions/greet/ann.toml", content, read_suite)
    assert message is None or message.startswith("SUITE/sessions/greet/ann.toml:")


@example(json.dumps(BUNDLE).replace('"A"', '"\\udc80"'))
@given(damaged(BUNDLE, json.dumps))
def test_any_bundle(content):
    message = refusal("bundle.json", content, read_import_and_export)
    assert message is None or message.startswith("SUITE/")
