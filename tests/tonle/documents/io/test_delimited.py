import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonle.documents.io.delimited import records, sniff
from tonle.errors import BadRequest


@pytest.mark.parametrize(
    ("sample", "layout"),
    [
        ("", (",", 0, 1)),
        ("a,b", (",", 0, 2)),
        ("a, b\nc, d\n", (",", 0, 2)),
        ("name;price\ntea;1,50\nrice;2,10\n", (";", 0, 2)),
        ("a, b\tc, d\re, f\tg, h\r", ("\t", 0, 2)),
        ('a|b\n"c\nd"|e\n', ("|", 0, 2)),
        ('"a;b",c\n"d;e",f\n', (",", 0, 2)),
        ("\ufeffsep=;\r\na,b;c\r\n", (";", 1, 2)),
        ("Terms\n\na,b\nc,d\n", (",", 2, 2)),
        ("Terms, 2024;;\n;;\na;b;c\nd;e;f\n", (";", 2, 3)),
        ("Exported:,today,,\na,b,c,d\n1,2,3,4\n", (",", 1, 4)),
        (",text\n0,hello\n1,bye\n", (",", 0, 2)),
        ("id,text,note\n1,hello\n2,bye\n3,hi,short\n", (",", 0, 3)),
        ('a,b\n1,2\n3,"cut in the mid', (",", 0, 2)),
        ("\ntext\nHello\nYes, please\nBye\n", (",", 1, 1)),
        ("text\nYes, please.\nNo, thanks.\n", (",", 0, 1)),
    ],
)
def test_the_layout_is_recognised(sample, layout):
    assert sniff(sample) == layout


def test_an_unclosed_quote_is_refused_with_its_line():
    with pytest.raises(BadRequest, match="line 2"):
        list(records(["a,b\n", '"c,d\n', "e,f\n"], ","))


@given(st.sampled_from(",;\t|"), st.lists(st.lists(st.text('ab ,;|"\n'), min_size=3, max_size=3), max_size=6))
def test_what_the_csv_module_writes_is_recognised(delimiter, rows):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([["id", "text", "note"], *rows])
    assert sniff(file.getvalue()) == (delimiter, 0, 3)
