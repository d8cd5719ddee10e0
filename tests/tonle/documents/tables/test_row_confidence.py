import io

import pytest

from benchmarks import samples
from tonle.documents import formats
from tonle.documents.document import Document
from tonle.errors import Unreadable

CONFIDENCES = {"Go on.": 0.9, "Stop it.": 0.25}


def run(path, content=None, **options):
    if content is not None:
        path.write_bytes(content.encode())
    document, out = Document(path, path.name, "de", confidence=True, **options), io.BytesIO()

    def translate(unit, where):
        document.confidences.note(CONFIDENCES[unit[0]])
        return [unit[0].upper()]

    formats.check(document)
    formats.rewrite(document, out, translate)
    return out.getvalue().decode()


@pytest.mark.parametrize(("name", "comma"), [("a.csv", ","), ("a.tsv", "\t")])
def test_a_row_has_its_weakest_cells(tmp_path, name, comma):
    source = "title,text,Confidence\nStop it.,Go on.,a\nGo on.\n\n1,,b\n".replace(",", comma)
    expected = "title,text,Confidence,confidence_2\nSTOP IT.,GO ON.,a,0.25\nGO ON.,,,0.9\n\n1,,b,\n"
    assert run(tmp_path / name, source, columns=["title", "text"]) == expected.replace(",", comma)


def test_a_lone_columns_commas_get_quoted(tmp_path):
    source = "text\nGo on.\n1,5\nGo on.\nGo on.\n"
    assert run(tmp_path / "a.csv", source, beside=True).splitlines()[:3] == [
        "text,text_de,confidence",
        "Go on.,GO ON.,0.9",
        '"1,5","1,5",',
    ]


def test_the_key_collides_with_no_lines(tmp_path):
    source = '{"text":"Go on."}\r\n\n"Stop it."\n{ }\n{"confidence": 3}'
    assert run(tmp_path / "a.jsonl", source) == (
        '{"text":"GO ON.","confidence_2":0.9}\r\n\n{"text": "STOP IT.", "confidence_2": 0.25}\n'
        '{"confidence_2":null}\n{"confidence": 3, "confidence_2": null}'
    )


def test_a_line_that_is_an_array_is_refused(tmp_path):
    with pytest.raises(Unreadable, match="line 1, is no object"):
        run(tmp_path / "a.jsonl", '["Go on."]\n')


@pytest.mark.parametrize("sample", ["txt", "xlsx", "csv_form"])
def test_other_files_are_refused(tmp_path, sample):
    with pytest.raises(Unreadable, match="`confidence` adds a column"):
        run(samples.write(sample, tmp_path, ["Go on."]))
