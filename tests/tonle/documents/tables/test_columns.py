import json

from tests.tonle.documents.rewriting import rewritten
from tonle.documents.tables.columns import names_beside


def test_columns_of_one_name_each_get_a_free_name():
    taken = ["text", "text_de_2", "note"]
    assert names_beside(["text", "note", "text", "text"], "de", taken) == [
        "text_de",
        "note_de",
        "text_de_3",
        "text_de_4",
    ]


def test_a_long_name_is_not_carried_by_every_cell(tmp_path):
    name = "What did you see? " * 1000
    sentence = "The old dog went to the river."
    table = f"id,{name}\n1,{sentence}\n2,{sentence}\n"
    for file, content in [("a.csv", table), ("a.jsonl", json.dumps({name: [sentence, sentence]}))]:
        result, units = rewritten(tmp_path, file, content)
        assert result == content.replace(sentence, sentence.upper())
        assert max(len(where) for _, where in units) < 250
