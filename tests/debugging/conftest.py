import pytest

from harness.terminal.pool import Pool


@pytest.fixture(scope="module")
def pool():
    with Pool(2) as pool:
        yield pool
