import io
import zipfile

import pikepdf
import pytest
from lxml import etree

from tests.tonle.documents.pdf.drawing import pdf_of, shout, text
from tonle.documents.conversions import conversion_for
from tonle.documents.document import Document
from tonle.documents.formats import rewrite
from tonle.errors import BadRequest

NAMES = {"w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main"}
PROSE = text(72, 660, "The farmers plant their rice in the wet season and then", "wait for the rains to end.")


def converted(folder, pdf, change=shout, target="de"):
    """The XML parts of the result, and the names of its pictures."""
    (pdf_of(pdf) if isinstance(pdf, str) else pdf).save(folder / "a.pdf")
    out = io.BytesIO()
    rewrite(Document(folder / "a.pdf", "a.pdf", target, output_format="docx"), out, lambda unit, where: change(unit))
    with zipfile.ZipFile(out) as archive:
        pictures = [name for name in archive.namelist() if "/media/" in name]
        parts = {name: etree.fromstring(archive.read(name)) for name in archive.namelist() if name not in pictures}
    return parts, pictures


def texts(parts, path, part="word/document.xml"):
    return [each.xpath("string()") for each in parts[part].xpath(path, namespaces=NAMES)]


def test_headings_paragraphs_lists_and_pictures_come_in_order(tmp_path):
    bullets = text(72, 620, "•") + text(90, 620, "Sow early.") + text(72, 600, "•") + text(90, 600, "Weed often.")
    red = "1 0 0 rg " + text(72, 400, "Mind the floods.", font="B")
    figure = "100 450 m 200 550 l 300 450 l f\n"
    parts, pictures = converted(tmp_path, text(72, 700, "Rice", size=20) + PROSE + bullets + figure + red)
    assert texts(parts, "//w:p") == [
        "RICE",
        "THE FARMERS PLANT THEIR RICE IN THE WET SEASON AND THEN WAIT FOR THE RAINS TO END.",
        "SOW EARLY.",
        "WEED OFTEN.",
        "",
        "MIND THE FLOODS.",
    ]
    assert texts(parts, "//w:p[.//w:pStyle/@w:val='Heading1']") == ["RICE"]
    assert texts(parts, "//w:p[.//w:numPr]") == ["SOW EARLY.", "WEED OFTEN."]
    assert texts(parts, "//w:r[.//w:b][.//w:color/@w:val='FF0000']") == ["MIND THE FLOODS."]
    assert len(pictures) == 1


def test_a_ruled_table_keeps_each_number_in_its_cell(tmp_path):
    rules = "72 560 200 60 re 72 600 m 272 600 l 72 580 m 272 580 l 172 560 m 172 600 l S\n"
    cells = text(76, 606, "Prices") + text(76, 586, "Rice") + text(176, 586, "40") + text(162, 566, "1")
    parts, _ = converted(tmp_path, rules + cells + text(176, 566, "Each"))
    assert texts(parts, "//w:tc") == ["PRICES", "RICE", "40", "1", "EACH"]
    assert texts(parts, "//w:tc[.//w:gridSpan/@w:val='2']") == ["PRICES"]


def test_a_row_without_rules_stays_on_one_line(tmp_path):
    rows = [text(72, y, crop) + text(200, y, "140") + text(300, y, "215") for y, crop in ((700, "Rice"), (680, "Corn"))]
    parts, _ = converted(tmp_path, "".join(rows))
    assert texts(parts, "//w:p[count(w:r/w:tab)=2]") == ["RICE140215", "CORN140215"]


@pytest.mark.parametrize(("address", "is_kept"), [("https://example.org/?a=1&b", True), ("file:///a.exe", False)])
def test_a_link_to_the_web_is_kept(tmp_path, address, is_kept):
    pdf = pdf_of(text(72, 700, "Read more"))
    action = pikepdf.Dictionary(S=pikepdf.Name.URI, URI=address)
    pdf.pages[0].Annots = [pikepdf.Dictionary(Subtype=pikepdf.Name.Link, Rect=[70, 695, 130, 712], A=action)]
    parts, _ = converted(tmp_path, pdf)
    assert texts(parts, "//w:hyperlink") == ["READ MORE"] * is_kept
    assert (address in parts["word/_rels/document.xml.rels"].xpath("//@Target")) == is_kept


def test_khmer_gets_its_font_and_language_and_markup_in_a_translation_stays_text(tmp_path):
    parts, _ = converted(tmp_path, PROSE, lambda unit: ["ស្រូវ </w:t>&\0"], "km")
    assert texts(parts, "//w:p") == ["ស្រូវ </w:t>& "]
    assert texts(parts, "//w:r[.//w:cs]") == ["ស្រូវ"]
    assert parts["word/styles.xml"].xpath("//@w:cs | //@w:bidi", namespaces=NAMES) == ["Khmer UI", "km-KH"]


def test_a_word_file_needs_no_font_of_ours(tmp_path):
    parts, _ = converted(tmp_path, PROSE, lambda unit: ["أرز"], "ar")
    assert texts(parts, "//w:p[.//w:bidi]/w:r[.//w:rtl]") == ["أرز"]


def test_only_a_pdf_is_converted():
    assert conversion_for("a.PDF", ".DOCX") == "docx"
    assert conversion_for("a.pdf", "pdf") is conversion_for("a.docx", "docx") is conversion_for("a.txt", "") is None
    for name, wanted in (("a.txt", "docx"), ("a.docx", "pdf"), ("a.pdf", "odt")):
        with pytest.raises(BadRequest, match="output_format"):
            conversion_for(name, wanted)
