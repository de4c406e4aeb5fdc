import shutil

import pytest

from tests.scaffolding import ROOT


@pytest.fixture
def pig(suite):
    """A copy of the project's suite, to plant faults in."""
    for part in ("corpus", "reference", "sessions"):
        shutil.copytree(
            ROOT / part, suite.root / part, ignore=shutil.ignore_patterns("__pycache__")
        )
    return suite
