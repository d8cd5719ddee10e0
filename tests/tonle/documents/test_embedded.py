"""What a document holds besides text is named, and so is a file with no text at all."""

import io
import re
from zipfile import ZipFile

import pytest

from benchmarks.samples import epub, odt
from benchmarks.samples._office import Part
from benchmarks.samples.pptx import deck
from benchmarks.samples.xlsx import workbook
from tests.tonle.documents.office.rewriting import Result
from tonle.documents.document import Document
from tonle.documents.formats import rewrite
from tonle.documents.sandbox import child

DOCUMENT = [Part("word/document.xml", "wordprocessingml.document.main", "<document/>")]


def counts(warnings):
    """The first word of each warning, with the number that it gives."""
    return {warning.split()[0]: int(re.search(r": (\d+)\.", warning)[1]) for warning in warnings}


@pytest.mark.parametrize(
    ("name", "parts"),
    [("a.docx", DOCUMENT), ("a.pptx", deck([""])), ("a.xlsx", workbook({"S": [["The door is open."]]}))],
)
def test_an_office_file_counts_each_kind_once(tmp_path, name, parts):
    embedded = [
        ("scan1.png", "image/png", "image"),
        ("scan2.png", "image/png", "image"),
        ("scan2.svg", "image/svg+xml", "image"),
        ("object.bin", "application/octet-stream", "oleObject"),
        ("preview.emf", "image/x-emf", "image"),
        ("chunk.html", "text/html", "aFChunk"),
        ("ink.xml", "application/inkml+xml", "customXml"),
        ("old.vml", "application/vnd.openxmlformats-officedocument.vmlDrawing", "vmlDrawing"),
    ]
    more = [Part(f"more/{file}", kind, "<o:ink />", parts[0].name, relation) for file, kind, relation in embedded]
    chart = Part("more/chart.xml", "drawingml.chart", "<x/>", parts[0].name, "chart")
    data = Part("more/data.xlsx", "application/zip", "<x/>", chart.name, "package")
    result = Result(tmp_path / name, [*parts, *more, chart, data])
    assert counts(result.warnings) == {"Pictures": 2, "Embedded": 1, "Imported": 1, "Handwritten": 2}


def warnings_of(path):
    document = Document(path, path.name, "de")
    rewrite(document, io.BytesIO(), lambda unit, where: unit)
    return document.warnings


def test_opendocument_text_counts_its_pictures_but_not_its_preview(tmp_path):
    odt.save(tmp_path / "a.odt", "", more={"Pictures/scan.png": "", "Thumbnails/thumbnail.png": ""})
    assert counts(warnings_of(tmp_path / "a.odt")) == {"Pictures": 1}


def test_a_book_counts_its_pictures(tmp_path):
    epub.make(tmp_path / "plain.epub", ["One sentence."])
    item = b'<item id="scan" href="../scan.png" media-type="image/png"/></manifest>'
    with ZipFile(tmp_path / "plain.epub") as plain, ZipFile(tmp_path / "a.epub", "w") as book:
        for name in plain.namelist():
            book.writestr(name, plain.read(name).replace(b"</manifest>", item))
        book.writestr("scan.png", b"")
    assert counts(warnings_of(tmp_path / "a.epub")) == {"Pictures": 1}


@pytest.mark.parametrize(
    ("name", "content", "previous", "times"),
    [
        ("a.txt", "", None, 1),
        ("a.md", "```\ncode\n```\n", None, 1),
        ("a.json", "{}", None, 1),
        ("a.csv", "id\n1\n", None, 1),  # the format says why
        ("a.json", '{"save": "Save it."}', '{"save": "Speichern."}', 0),
    ],
)
def test_a_file_that_gives_no_text_says_so_once(tmp_path, name, content, previous, times):
    document = Document(tmp_path / name, name, "de")
    document.path.write_text(content)
    if previous:
        document.previous = tmp_path / "previous"
        document.previous.write_text(previous)
    merged = child._merge(document, tmp_path, [], child._extract(document, tmp_path))
    assert merged.warning_codes.count("nothing_translated") == times
