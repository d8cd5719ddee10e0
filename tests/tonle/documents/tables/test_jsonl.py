import io

import pytest

from tonle.documents.document import Document
from tonle.documents.tables.nested.jsonl import rewrite
from tonle.errors import Unreadable


@pytest.fixture
def run(tmp_path):
    def run(source, **options):
        (tmp_path / "a").write_bytes(source.encode())
        document, out, first, second = Document(tmp_path / "a", "a.jsonl", "km", **options), io.BytesIO(), [], []
        rewrite(document, io.BytesIO(), lambda unit, where: first.append(where) or unit)
        rewrite(document, out, lambda unit, where: second.append(where) or [unit[0].upper()])
        assert first == second
        return out.getvalue().decode(), document.chosen_columns, first

    return run


def test_all_but_the_prose_stays_as_written(run):
    source = '\ufeff{"n":1.50 , "text" : "Go.","text":"Stop.","id":"\\u0061"}\r\n\r\n"Wait."'
    assert run(source) == (
        '{"n":1.50 , "text" : "GO.","text":"STOP.","id":"\\u0061"}\r\n\r\n"WAIT."',
        ["text"],
        ["row 1, text", "row 1, text", "row 3, text"],
    )


@pytest.mark.parametrize("asked", [[], ["messages.content"], ["Content"]])
def test_paths_pass_through_arrays(run, asked):
    source = '{"messages": [{"role": "user", "content": "Go on."}]}\n'
    assert run(source, columns=asked)[0] == source.replace("Go on", "GO ON")


def test_translations_can_stand_beside(run):
    source = '{"a": "x", "b": ["y", 1], "a_km": 2}\n{"a":"z"}\n"w"\n'
    assert run(source, columns=["a,b,text"], beside=True)[0].splitlines() == [
        '{"a": "x", "a_km_2": "X", "b": ["y", 1], "b_km": ["Y", 1], "a_km": 2}',
        '{"a":"z","a_km":"Z"}',
        '{"text": "w", "text_km": "W"}',
    ]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ('{"a": "Go."}\n{"a": \n', {}, "line 2, is not JSON"),
        ('\n{"a": "\\ud83d"}', {}, "line 2, has half of a surrogate"),
        ("[" * 257 + "]" * 257, {}, "256 levels"),
        ("[" * 100_000, {}, "256 levels"),
        ('{"a": {"b": "x"}}', {"columns": ["c"]}, "no column 'c'.*'a.b'"),
        ('["Go on."]', {"beside": True}, "is an array"),
    ],
    ids=range(6),
)
def test_refusals_name_the_cause(run, source, options, message):
    with pytest.raises(Unreadable, match=message):
        run(source, **options)
