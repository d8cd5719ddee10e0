import pytest

from tests.harness.processes import keep_clear_of_turn
from tonle.storage.ledger import DAY


@pytest.fixture(autouse=True)
def one_day():
    """No test crosses midnight, when the servers' counts of characters start again."""
    keep_clear_of_turn(DAY, 60)
