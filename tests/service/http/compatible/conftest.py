import pytest

from tests.harness.processes import Server
from tonle.storage.data_folder import open_data_folder
from tonle.storage.keys import Keys


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    data = open_data_folder(tmp_path_factory.mktemp("keyed"))
    return data, Keys(data)


@pytest.fixture
def new_key(keys):
    return lambda rate=None, characters=None: keys[1].add("", rate, characters)[1]


@pytest.fixture(scope="session")
def keyed(standin, keys):
    """It has no cache, which would hide repeated work."""
    keys[1].add("", None, None)
    with Server("--model", standin, "--data", keys[0], "--cache-bytes", 0, "--batch-tokens", 1) as server:
        yield server
