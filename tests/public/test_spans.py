"""The spans of the nodes of EML's public programs."""

import eml_interp
from tests.language.spans import assert_spans_parse_to_their_nodes


def test_the_spans_of_public_programs_parse_to_their_nodes(shared):
    """Parsing the text of every node takes minutes, so this takes a sample."""
    files = sorted(shared.glob("eml-suite/corpus/*/main.eml"))
    assert len(files) == 406
    for index, file in enumerate(files[::9]):
        text = file.read_text(encoding="utf-8")
        if index % 2:
            text = "\ufeff" + text.replace("\n", "\r\n")
        assert_spans_parse_to_their_nodes(text, eml_interp.parse(text), every=23)
