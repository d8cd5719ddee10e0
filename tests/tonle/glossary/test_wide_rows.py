import pytest

from tonle.errors import BadRequest
from tonle.glossary.importing import read_text


def test_a_row_may_be_as_wide_as_a_spreadsheet_and_no_wider():
    assert read_text("en,de\ndog,Hund" + "," * 16_382, "en", "de").entries == {"dog": "Hund"}
    with pytest.raises(BadRequest, match="Row 2 has more than 16384 cells"):
        read_text("en,de\ndog,Hund" + "," * 16_383, "en", "de")
