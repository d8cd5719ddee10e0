import json

import pytest

from tests.tonle.documents.tables.translating import translated
from tonle.errors import Unreadable


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize("choices", [["Bird", "Dog"], ["It flies; it sings.", "It barks."], ["12", "14"]])
def test_shards_choose_alike_and_the_answer_matches(tmp_path, choices):
    row = {"question": "Which is it?", "choices": choices, "answer": choices[0], "label": "not toxic"}
    row["subject"] = "high school biology"
    result, document = translated(tmp_path / "a.jsonl", lines(row), numbered=True)
    after = json.loads(result)
    assert set(document.chosen_columns) - {"answer"} == {"question", "choices"}
    assert after["answer"] == after["choices"][0]
    assert after["choices"][1].startswith(choices[1].upper())
    assert (after["label"], after["subject"]) == (row["label"], row["subject"])


@pytest.mark.parametrize("others", [["yes"] * 9, ["12"] * 9, ["A long river"] * 9])
def test_a_free_answer_does_not_depend_on_the_rest_of_its_shard(tmp_path, others):
    rows = [{"question": "Which is it?", "answer": answer} for answer in ("Rice", "no", *others)]
    result, _ = translated(tmp_path / "a.jsonl", lines(*rows))
    assert [json.loads(line)["answer"] for line in result.splitlines()[:2]] == ["RICE", "no"]


def test_the_letters_of_choices_stay(tmp_path):
    row = {"question": "Which?", "options": ["(a) one", "B) two"], "choices": {"label": ["a"], "text": ["red"]}}
    after = json.loads(translated(tmp_path / "a.jsonl", lines(row | {"answer": "b"}), numbered=True)[0])
    assert (after["options"][1], after["choices"], after["answer"]) == (
        "B) TWO3",
        {"label": ["a"], "text": ["RED4"]},
        "b",
    )


@pytest.mark.parametrize(
    ("names", "cells", "expected"),
    [
        ("A,B", "Bird,Dog", "BIRD2,DOG3"),
        ("option1,option2", "Bird,Dog", "BIRD2,DOG3"),
        ("choices", "Bird | Dog", "BIRD2 | DOG3"),
        ("choices", "\"['Bird', 'Dog']\"", "\"['BIRD2', 'DOG3']\""),
        ("choices", '"[""Bird"", ""Dog""]"', '"[""BIRD2"", ""DOG3""]"'),
    ],
)
def test_choices_in_csv(tmp_path, names, cells, expected):
    result, _ = translated(tmp_path / "a.csv", f"question,{names},gold\nWho flies?,{cells},Bird\n", numbered=True)
    assert result.decode().splitlines()[1] == f"WHO FLIES?1,{expected},BIRD2"


def test_choices_with_no_header(tmp_path):
    result, _ = translated(tmp_path / "a.csv", "Who can fly?,Bird,Dog,Cow,Cat,A\nWho can bark?,Bird,Dog,Cow,Cat,B\n")
    assert result.endswith(b"WHO CAN BARK?,BIRD,DOG,COW,CAT,B\n")


def test_choices_that_run_together_are_refused(tmp_path):
    with pytest.raises(Unreadable, match="choose `columns`"):
        translated(tmp_path / "a.csv", "question,choices,answer\nWho flies?,1) Bird 2) Dog,Bird\n")


def test_the_metadata_of_a_chat_stays(tmp_path):
    row = {"messages": [{"role": "user", "content": "Write a poem."}], "source": "open assistant"}
    row["meta"] = {"style": "very formal"}
    assert translated(tmp_path / "a.jsonl", lines(row))[1].chosen_columns == ["messages.content"]


@pytest.mark.parametrize(
    "row", [{"id": "a", "label": "Save the file"}, {"subject": "Late bus", "text": "It was late."}]
)
def test_labels_and_subjects_of_other_tables_are_prose(tmp_path, row):
    assert translated(tmp_path / "a.jsonl", lines(row))[1].chosen_columns == [key for key in row if key != "id"]


def test_labels_that_never_repeat_are_prose(tmp_path):
    rows = [{"label": f"Open door {number}", "text": "It is shut."} for number in range(10)]
    assert translated(tmp_path / "a.jsonl", lines(*rows))[1].chosen_columns == ["label", "text"]


def test_choices_in_a_structure_stay_whole(tmp_path):
    cell = "\"{'text': ['Bird', 'Dog'], 'label': ['A', 'B']}\""
    result, document = translated(tmp_path / "a.csv", f"question,choices,answerKey\nWho flies?,{cell},A\n")
    assert result.decode().endswith(f"WHO FLIES?,{cell},A\n")
    assert document.warnings.codes == ["part_not_translated"]
