import pytest

from tests.harness import no_skips

TESTS = """
import pytest

@pytest.fixture
def model():
    pytest.skip("no model")

def test_needs_a_model(model): ...

@pytest.mark.skipif(True, reason="no program")
def test_needs_a_program(): ...

@pytest.mark.gpu
def test_needs_a_gpu():
    pytest.skip("no GPU")
"""


@pytest.mark.parametrize(("ci", "outcomes"), [("true", {"skipped": 1, "errors": 3}), ("", {"skipped": 4})])
def test_a_skip_fails_only_in_ci(pytester, monkeypatch, ci, outcomes):
    monkeypatch.setenv("CI", ci)
    pytester.makeini("[pytest]\nmarkers = gpu")
    pytester.makepyfile(test_tests=TESTS, test_module="import pytest; pytest.importorskip('no_such_library')")
    result = pytester.runpytest("--continue-on-collection-errors", "-p", "no:asyncio", plugins=[no_skips])
    result.assert_outcomes(**outcomes)
