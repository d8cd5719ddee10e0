import pytest

from service.http.receipts import Earlier, Receipts
from tonle.options import Options

TEXT = "The children go to school in the morning with their dog."


def paid_for(data, text, owner="a", **options):
    return Earlier(text, Receipts(data, owner, Options(**{"target": "km"} | options)).issue(text) or "")


@pytest.mark.parametrize(
    ("text", "cost"), [(TEXT + " Yes.", 5), (TEXT.replace("school", "work"), 4), (TEXT, 1), (TEXT * 2, len(TEXT))]
)
def test_only_what_has_changed_is_charged(tmp_path, text, cost):
    prepaid = Receipts(tmp_path, "a", Options(target="km")).prepaid(text, paid_for(tmp_path, TEXT))
    assert len(text) - prepaid == cost


def test_a_receipt_is_for_one_key_text_and_direction(tmp_path):
    receipts = Receipts(tmp_path, "a", Options(target="km"))
    others = [
        paid_for(tmp_path, TEXT, owner="b"),
        paid_for(tmp_path, TEXT, target="de"),
        paid_for(tmp_path, TEXT, mode="sample"),
        paid_for(tmp_path, TEXT, cache=False),
        Earlier(TEXT, paid_for(tmp_path, "The").receipt),
    ]
    assert [receipts.prepaid(TEXT, earlier) for earlier in others] == [0] * 5
