import io
import re
import zipfile

import pytest

from benchmarks.samples.odt import part, save
from tests.tonle.documents.rewriting import shout
from tonle.documents.document import Document
from tonle.documents.formats import rewrite
from tonle.text.units.unit import Tag


def translated(path, change=shout, target="de"):
    out, units = io.BytesIO(), []
    rewrite(Document(path, path.name, target), out, lambda unit, where: units.append(unit) or change(unit))
    with zipfile.ZipFile(out) as file:
        return {name: file.read(name).decode() for name in file.namelist()}, units


@pytest.fixture
def run(tmp_path):
    def body(source, change=shout, styles=""):
        save(tmp_path / "a.odt", source, styles)
        parts, units = translated(tmp_path / "a.odt", change)
        return re.search("<office:text>(.*)</office:text>", parts["content.xml"])[1], units

    return body


@pytest.mark.parametrize(
    "source",
    [
        '<text:p>«See the» <text:span text:style-name="B">«new»</text:span> <text:a>«page»</text:a>.</text:p>',
        '<text:h>«One» <text:s text:c="2"/>«two»<text:tab/>«six»<text:line-break/><text:date>May</text:date></text:h>',
        "<text:p>«Word»<text:note><text:note-citation>i</text:note-citation><text:note-body><text:p>«Note»</text:p>"
        "</text:note-body></text:note> «after»</text:p>",
        "<text:p><draw:frame><draw:text-box><text:p>«Box»</text:p></draw:text-box><svg:desc>«Alt»</svg:desc>"
        "</draw:frame>«Text»</text:p>",
        "<text:tracked-changes><text:deletion><text:p>Cut</text:p></text:deletion></text:tracked-changes><text:p>«Old» "
        '<text:change-start text:change-id="a"/>«new»<text:change-end text:change-id="a"/> «words»</text:p>',
        '<table:table-cell office:value-type="date"><text:p>First of May</text:p></table:table-cell>',
    ],
)
def test_only_prose_changes(run, source):
    assert run(re.sub("[«»]", "", source))[0] == re.sub("«(.*?)»", lambda match: match[1].upper(), source)


def test_spans_that_look_alike_do_not_cut_a_word(run):
    style = '<style:style style:name="T"><style:text-properties fo:language="en"/></style:style>'
    assert run('<text:p>Who<text:span text:style-name="T">le wo</text:span>rd</text:p>', shout, style)[1] == [
        ["Whole word"]
    ]


def test_a_range_starts_before_it_ends(run):
    start, end = '<text:bookmark-start text:name="a"/>', '<text:bookmark-end text:name="a"/>'
    source = f"<text:p>One{start}<text:a>two</text:a>{end}</text:p>"

    def reorder(unit):
        return ["eins", Tag("anchor", 2), Tag("open", 1), "zwei", Tag("close", 1), Tag("anchor", 0), "drei"]

    assert run(source, reorder)[0] == f"<text:p>eins{start}<text:a>zwei</text:a>{end}drei</text:p>"


def test_headers_and_charts_are_translated_and_khmer_headings_stay_large(tmp_path):
    chart = part(
        "office:document-content", "<office:body><office:chart><text:p>Sales</text:p></office:chart></office:body>"
    )
    header = "<style:header><text:p>Top</text:p></style:header>"
    save(tmp_path / "a.odt", "<text:p>Text</text:p>", masters=header, more={"Object 1/content.xml": chart})
    parts, _ = translated(tmp_path / "a.odt", target="km")
    assert ">SALES<" in parts["Object 1/content.xml"]
    for expected in (">TOP<", 'language-complex="km"', 'size-complex="20pt"', 'weight-complex="bold"', "Khmer UI"):
        assert expected in parts["styles.xml"]
