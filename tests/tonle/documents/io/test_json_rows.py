import json

import pytest

from tests.tonle.documents.wrappers.passes import translated
from tonle.documents.io.json_rows import count_rows

ROW = b'{"id": "Ab", "text": "The dog is old and the river is wide."}\r\n'


def test_json_lines_that_are_named_json_are_a_table(tmp_path):
    result = translated(tmp_path, "a.json", b"\xef\xbb\xbf" + ROW * 2, columns=["text"])
    assert [json.loads(line)["text"][:7] for line in result.content.splitlines()] == ["THE DOG"] * 2


@pytest.mark.parametrize("text", ['{"a": {}\n}', '[{"a": 1}\n,{"a": 2}]', "[[1]\n]", '[\n{"a": 1},\n{"a": 2}\n]'])
def test_no_json_is_taken_for_json_lines(text):
    assert count_rows(text.encode()) is None
