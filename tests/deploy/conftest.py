import pytest

from tests.deploy.stack import Stack


@pytest.fixture
def stack(tmp_path):
    with Stack(tmp_path) as stack:
        yield stack
