import os
import signal

import pytest
from hypothesis import settings

from converters.checkpoint import Checkpoint
from converters.sources import T5_SMALL, Source, fetch
from tests.harness.processes import Redis, Server
from tests.standin import RELEASE
from tonle.errors import ModelError
from workers.models.publishing import model_folder, publish

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

pytest_plugins = ["tests.harness.no_skips", "pytester"]

# A shell's background job ignores Ctrl-C, and the processes under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in os.environ.copy():
            if name.startswith("TONLE_"):
                patch.delenv(name)
        patch.setenv("TONLE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("TONLE_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def standin(tmp_path_factory):
    """The stand-in as an int8 model folder."""
    folder = tmp_path_factory.mktemp("models") / "standin"
    publish(Source("standin", RELEASE), Checkpoint.find(RELEASE), folder, "int8")
    return folder


@pytest.fixture(scope="session")
def t5(own_cache):
    try:
        fetch(T5_SMALL)
    except ModelError as error:
        pytest.skip(str(error))
    return model_folder(T5_SMALL, "int8")


@pytest.fixture(scope="session")
def server(standin):
    with Server("--model", standin) as server:
        yield server


@pytest.fixture(scope="session")
def german(t5):
    with Server("--model", "t5-small") as server:
        yield server


@pytest.fixture
def redis():
    with Redis() as redis:
        yield redis
