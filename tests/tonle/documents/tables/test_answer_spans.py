"""Answers that are a stretch of their passage. The fake model numbers each stretch, so that offsets must move."""

import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tonle.documents.tables.translating import translated

CONTEXT = 'The "answer_start": 4 is no key. A small bird can fly.'
QUESTION = "Who can fly there?"


def row_with(*answers):
    spans = {"text": list(answers), "answer_start": [CONTEXT.index(answer) for answer in answers]}
    return {"id": "7", "context": CONTEXT, "question": QUESTION, "answers": spans}


def through_jsonl(folder, rows, **options):
    result, document = translated(folder / "a.jsonl", "\n".join(map(json.dumps, rows)), numbered=True, **options)
    return [json.loads(line) for line in result.splitlines()], document


def through_parquet(folder, rows, **options):
    table = pa.Table.from_pylist(rows)
    pq.write_table(table, folder / "a.parquet")
    result, document = translated(folder / "a.parquet", numbered=True, **options)
    after = pq.read_table(io.BytesIO(result))
    assert options or after.schema == pq.read_schema(folder / "a.parquet")
    return after.to_pylist(), document


@pytest.mark.parametrize("through", [through_jsonl, through_parquet])
def test_overlapping_answers_are_found_at_their_new_offsets(tmp_path, through):
    rows = [row_with("small bird", "A small", "bird"), row_with(), row_with("fly") | {"answers": None}]
    (first, unanswered, null), document = through(tmp_path, rows)
    assert first["answers"]["text"] == ["SMALL1 1BIRD1", "A 1SMALL1", "BIRD1"]
    for text, start in zip(first["answers"]["text"], first["answers"]["answer_start"], strict=True):
        assert first["context"].startswith(text, start)
    assert (unanswered["answers"], null["answers"]) == ({"text": [], "answer_start": []}, None)
    assert list(document.warnings) == []


@pytest.mark.parametrize("through", [through_jsonl, through_parquet])
def test_each_answer_of_a_nested_article_has_its_own_passage(tmp_path, through):
    def paragraph(context, text):
        answers = [{"answer_start": context.index(text), "text": text}]
        return {"context": context, "qas": [{"question": QUESTION, "answers": answers}]}

    article = {"paragraphs": [paragraph("A bird can fly.", "bird"), paragraph("The bats fly as well.", "bats")]}
    ((after,), _) = through(tmp_path, [article])
    for each, word in zip(after["paragraphs"], ["BIRD", "BATS"], strict=True):
        (answer,) = each["qas"][0]["answers"]
        assert answer["text"].startswith(word)
        assert each["context"].index(answer["text"]) == answer["answer_start"]


@pytest.mark.parametrize("through", [through_jsonl, through_parquet])
def test_beside_keeps_the_originals_offset(tmp_path, through):
    ((after,), document) = through(tmp_path, [row_with("bird")], beside=True)
    assert after["answers"] == row_with("bird")["answers"] | {"text_de": ["BIRD1"]}
    assert "BIRD1" in after["context_de"]
    assert list(document.warnings) == []


def test_an_offset_in_quotes_stays_a_string(tmp_path):
    row = {"context": "A bird can fly.", "question": QUESTION, "answer": "bird", "answer_start": "2"}
    ((after,), _) = through_jsonl(tmp_path, [row])
    assert (after["answer"], after["answer_start"]) == ("BIRD1", "3")


@pytest.mark.parametrize(("before", "after"), [("2", "3"), ("2.0", "3.0")])
def test_a_flat_table(tmp_path, before, after):
    table = f"Context,Question,Answer_Start,Text\nA bird can fly.,{QUESTION},{before},bird\nNo one.,{QUESTION},,\n"
    result, _ = translated(tmp_path / "a.csv", table, numbered=True)
    first, second = csv.DictReader(io.StringIO(result.decode()))
    assert (first["Context"], first["Answer_Start"], first["Text"]) == ("A 1BIRD1 CAN FLY.1", after, "BIRD1")
    assert second["Answer_Start"] == ""


@pytest.mark.parametrize(("start", "options"), [(1, {}), (CONTEXT.index("bird"), {"columns": ["context"]})])
def test_an_offset_that_cannot_be_moved_is_reported(tmp_path, start, options):
    row = row_with("bird") | {"answers": {"text": ["bird"], "answer_start": [start]}}
    ((after,), document) = through_jsonl(tmp_path, [row], **options)
    assert (after["answers"]["answer_start"], document.warnings.codes) == ([start], ["check_file"])


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, len(CONTEXT) - 3), st.integers(2, 30)), min_size=1, max_size=4))
def test_any_stretches_are_found_again(tmp_path_factory, stretches):
    spans = {"text": [CONTEXT[start : start + length] for start, length in stretches]}
    spans["answer_start"] = [start for start, _ in stretches]
    ((after,), _) = through_jsonl(tmp_path_factory.mktemp("spans"), [row_with() | {"answers": spans}])
    for text, start in zip(after["answers"]["text"], after["answers"]["answer_start"], strict=True):
        assert text
        assert after["context"].startswith(text, start)
