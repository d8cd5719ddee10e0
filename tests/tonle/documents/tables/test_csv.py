import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonle.documents.document import Document
from tonle.documents.tables.csv import rewrite
from tonle.errors import Unreadable


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path = tmp_path_factory.mktemp("csv") / "table"

    def run(source, change=str.upper, name="a.csv", **options):
        """Both calls, as a job makes them. Gives the result, the document and the places."""
        path.write_bytes(source.encode() if isinstance(source, str) else source)
        document, out, first, second = Document(path, name, "km", **options), io.BytesIO(), [], []
        rewrite(document, io.BytesIO(), lambda unit, where: first.append((unit, where)) or unit)
        document.warnings.clear()

        def translate(unit, where):
            second.append((unit, where))
            return [change(part) if isinstance(part, str) else part for part in unit]

        rewrite(document, out, translate)
        assert first == second
        return out.getvalue().decode(), document, [where for _, where in first]

    return run


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('id,text\r\n"1", Go on. \r\n\r\n2\r\n3, "A, ""b""." ', 'id,text\r\n"1", GO ON. \r\n\r\n2\r\n3, "A, ""B""." '),
        ('sep=;\nMy list\nid;text\n1;"Go\non."\n2;Stop.\n', 'sep=;\nMy list\nid;text\n1;"GO\nON."\n2;STOP.\n'),
        ("Notes, all\n\nid,text\n1,Go on.\n", "Notes, all\n\nid,text\n1,GO ON.\n"),
        ("1,Go on.\n2,Stop it.\n", "1,GO ON.\n2,STOP IT.\n"),
        ("1,Go on.\n", "1,GO ON.\n"),
        ("Go on.\nStop it.\n", "GO ON.\nSTOP IT.\n"),
        ("Why The Bus Is Late\nIt rained.\n", "WHY THE BUS IS LATE\nIT RAINED.\n"),
        ("Good morning\nThank you\n", "GOOD MORNING\nTHANK YOU\n"),
        ("Yes, go on.\nNo, stop.\n", '"YES, GO ON."\n"NO, STOP."\n'),
        ("When,How was it?\n2024-01-02,It was good.\n", "When,How was it?\n2024-01-02,IT WAS GOOD.\n"),
        ("0,1\n7,Go on.\n8,Stop it.\n", "0,1\n7,GO ON.\n8,STOP IT.\n"),
        ("text,text\nGo on.,7\n", "text,text\nGO ON.,7\n"),
        ("id,text\n1,<p class=a>Go <b>on</b>.</p>\n", "id,text\n1,<p class=a>GO <b>ON</b>.</p>\n"),
        ("id,text\n1,- go on\n2,=SUM(a1:a2)\n3,= is equal\n", "id,text\n1,'- GO ON\n2,=SUM(a1:a2)\n3,'= IS EQUAL\n"),
    ],
)
def test_only_the_prose_changes(run, source, expected):
    assert run(source)[0] == expected
    assert run(source, str)[0] == source


@pytest.mark.parametrize("rows", ['1\t"Go," he said.\n2\tA 5" nail.\n', '1\t"Go on.\n2\tStop."\n', '1\t"Go on.\n'])
def test_a_tsv_may_have_bare_quotation_marks(run, rows):
    result, _, places = run("id\ttext\n" + rows, name="a.tsv")
    assert result == "id\ttext\n" + rows.upper()
    assert len(places) == rows.count("\n")


def test_a_tsv_may_quote(run):
    assert run('id\ttext\n1\t"Go\n""on""."\n', name="a.tsv")[::2] == (
        'id\ttext\n1\t"GO\n""ON""."\n',
        ["row 2, column text"],
    )


def test_rows_are_numbered_as_a_spreadsheet_shows_them(run):
    places = run('sep=,\nTitle\nid,text\n1,"Go\non."\n\n2,Stop.\n')[2]
    assert places == ["row 3, column text", "row 5, column text"]


@pytest.mark.parametrize("asked", [["FIRST  name", "3"], ["first_name, a"], ["2,3"]])
def test_columns_are_named_loosely(run, asked):
    assert run("id,First Name,a\n1,x,y\n", columns=asked)[0] == "id,First Name,a\n1,X,Y\n"


def test_a_header_may_hold_a_comma(run):
    assert run('a,b,"a,b"\nx,y,z\n', columns=["a,b"])[0] == 'a,b,"a,b"\nx,y,Z\n'


def test_a_column_that_starts_empty_is_chosen_and_reported(run):
    assert run("id,extra\n" + "1,\n" * 30_000 + "2,It came late.\n")[1].chosen_columns == ["extra"]


@pytest.mark.parametrize(
    ("source", "asked", "message"),
    [
        ("id,text\n1,Go.\n", ["txt"], "no column 'txt'.*'id', 'text'"),
        ('id,text\n1,"Go.\n2,Stop.\n', [], "a.csv.*line 2.*never closed"),
    ],
)
def test_refusals_name_the_cause(run, source, asked, message):
    with pytest.raises(Unreadable, match=message):
        run(source, columns=asked)


def test_translations_can_stand_beside(run):
    result = run("id,text,text_km\n1,Go.,7\n2\n\n3,-5,8\n", columns=["text"], beside=True)[0]
    assert result == "id,text,text_km_2,text_km\n1,Go.,GO.,7\n2,,,\n\n3,-5,-5,8\n"
    assert run("text\nYes, go.\nNo.\n", beside=True)[0] == 'text,text_km\n"Yes, go.","YES, GO."\nNo.,NO.\n'


@pytest.mark.parametrize("start", "=+-@\t\r")
@pytest.mark.parametrize("beside", [False, True])
def test_no_translation_is_a_formula(run, start, beside):
    result = run("id,text\n1,Go on.\n", lambda text: start + "x", beside=beside)[0]
    assert list(csv.reader(io.StringIO(result, newline="")))[1][-1] == f"'{start}x"


def test_cells_beyond_the_header_are_reported(run):
    assert run("id,text\n1,Go.\n2,Yes, go.\n3,Stop.\n")[1].warnings[0].startswith("Row 3 has more cells")


def test_a_cell_may_be_very_long(run):
    rows = '1,"' + "Go on.\n" * 40_000 + '"\n'
    assert run("id,text\n" + rows)[0] == "id,text\n" + rows.upper()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_any_encoding_gives_one_that_holds_khmer(run, encoding):
    result = run("id;text\r\n1;Le café est fermé.\r\n".encode(encoding), {"Le café est fermé.": "បិទ។"}.get)[0]
    assert result == "\ufeffid;text\r\n1;បិទ។\r\n"


# Tabs and line breaks in one cell can spell whole rows of a TSV that quotes nothing.
CELLS = (st.text('ab ,;"\n') | st.text('ab ,;"\t')).map(lambda text: f"a{text}b")


@given(st.sampled_from(",;\t"), st.lists(st.tuples(CELLS, CELLS), max_size=5), CELLS)
def test_the_csv_module_reads_the_result(run, delimiter, rows, translation):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([["id", "text", "note"], *(["1", *row] for row in rows)])
    result = run(file.getvalue(), lambda text: translation, columns=["text"])[0]
    read = list(csv.reader(io.StringIO(result, newline=""), delimiter=delimiter))
    assert read[1:] == [["1", translation, note] for _, note in rows]


def test_a_table_with_no_prose_is_unchanged_and_says_how_to_choose(run):
    result, document = run("id,name\n1,Sok Dara\n")[:2]
    assert (result, document.chosen_columns) == ("id,name\n1,Sok Dara\n", [])
    assert "Give `columns` to say which to translate: 'id', 'name'" in document.warnings[0]


def test_columns_given_in_one_string_are_reported_one_by_one(run):
    result, document, _ = run("id,name,text\n1,Al,Go on.\n", columns=["name, text"])
    assert (result, document.chosen_columns) == ("id,name,text\n1,AL,GO ON.\n", ["name", "text"])


def test_markup_that_hides_the_end_of_a_cell_is_reported(run):
    _, document, _ = run("id,text\n1,<p>Go on.</p>\n2,<p>Go <a href='x>on and on.</p>\n", columns=["text"])
    assert [warning[:28] for warning in document.warnings] == ["row 3, column text has a tag"]
