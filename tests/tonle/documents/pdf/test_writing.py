"""What a translated PDF holds, as PDFium and pikepdf read it."""

import io
import zipfile
from dataclasses import replace

import pikepdf
import pytest
from pikepdf import Dictionary, Name

from tests.tonle.documents.pdf.drawing import box_of, pdf_of, shout, text, translated
from tonle.documents.document import Document
from tonle.documents.formats import check, rewrite
from tonle.documents.pdf import passes
from tonle.documents.pdf.typesetting.lines import SMALLEST_SIZE
from tonle.errors import TooLarge, Unreadable
from tonle.settings import DocumentLimits


def all_bytes(path):
    with pikepdf.open(path) as pdf:
        streams = [each.read_bytes() for each in pdf.objects if isinstance(each, pikepdf.Stream)]
        return b"".join(streams + [each.unparse(resolved=True) for each in pdf.objects if isinstance(each, Dictionary)])


def longer(unit):
    return ["NOW AND THEN ", *shout(unit)]


@pytest.mark.parametrize("shown", ["[(Price) -9000 (12.50)] TJ", '2 1 (Price) " [-9000 (12.50)] TJ'])
def test_the_source_is_removed_and_what_shares_its_operator_does_not_move(tmp_path, shown):
    result = translated(tmp_path, f"BT /F 10 Tf 12 TL 80 Tz 50 700 Td {shown} ET")
    assert "PRICE" in result.text()
    assert b"Price" not in all_bytes(result.path)
    assert result.box("12.50") == pytest.approx(box_of(tmp_path / "a.pdf", "12.50"), abs=0.01)


def test_an_unchanged_paragraph_is_left_as_it_was_drawn(tmp_path):
    content = text(50, 700, "Tonle Sap")
    assert content.encode() in all_bytes(translated(tmp_path, content, lambda unit: unit).path)


def test_a_state_that_the_page_leaves_open_does_not_move_the_translation(tmp_path):
    result = translated(tmp_path, "Q " + text(50, 700, "Old dogs") + "2 0 0 2 0 0 cm q 0 0 1 1 re W n")
    assert result.box("OLD")[:2] == pytest.approx((50, 700), abs=1.5)


def test_a_hidden_copy_of_the_source_goes_too(tmp_path):
    result = translated(tmp_path, text(50, 700, "Old dogs") + "3 Tr " + text(50, 700, "Old dogs"))
    assert (result.text(), result.warnings) == ("OLD DOGS", [])


def test_a_shared_form_is_right_on_every_page(tmp_path):
    pdf = pdf_of("/X Do", "1 0 0 1 0 -300 cm /X Do")
    content = f"/P <</MCID 0>> BDC {text(50, 700, 'Old dogs')} EMC"
    form = pdf.make_stream(content.encode(), Subtype=Name.Form, BBox=[0, 0, 612, 792], StructParents=0)
    form.Resources = Dictionary(Font=pdf.pages[0].Resources.Font)
    pdf.pages[0].Resources.XObject = Dictionary(X=form)
    element = pdf.make_indirect(Dictionary(S=Name.P, K=Dictionary(Stm=form, MCID=0)))
    pdf.Root.StructTreeRoot = Dictionary(K=element, ParentTree=pdf.make_indirect(Dictionary(Nums=[0, [element]])))
    result = translated(tmp_path, pdf)
    assert [result.text(0), result.text(1)] == ["OLD DOGS", "OLD DOGS"]
    assert result.box("OLD", 1)[1] == pytest.approx(400, abs=1)
    assert b"Old dogs" not in all_bytes(result.path)


def test_a_link_and_its_underline_follow_their_word(tmp_path):
    pdf = pdf_of(text(50, 700, "See the map today") + "87 698.2 19.5 0.5 re f")
    pdf.pages[0].Annots = [
        Dictionary(Subtype=Name.Link, Rect=[87, 697, 107, 709], A=Dictionary(URI="https://a.example"))
    ]
    result = translated(tmp_path, pdf, longer)
    assert result.units == ["See the <map> today"]
    assert b"698.2" not in all_bytes(result.path)
    with pikepdf.open(result.path) as saved:
        (link,) = saved.pages[0].Annots
        assert [float(edge) for edge in link.Rect] == pytest.approx(result.box("MAP"), abs=4)


def test_code_in_a_sentence_moves_with_it(tmp_path):
    result = translated(
        tmp_path, "BT 50 700 Td /F 10 Tf (Now run ) Tj /C 10 Tf (make) Tj /F 10 Tf ( again) Tj ET", longer
    )
    assert result.box("RUN")[2] < result.box("make")[0] < result.box("make")[2] < result.box("AGAIN")[0]


def test_code_in_a_sentence_is_copied_in_its_place(tmp_path):
    first_line = "BT 50 700 Td /F 10 Tf (To build the program for the lake, run ) Tj /C 10 Tf (make) Tj ET "
    result = translated(
        tmp_path,
        first_line
        + text(50, 688, "and wait until it says that it is", "done with all of it.")
        + "300 600 m 300 750 l S",
    )
    assert "RUN make AND WAIT" in result.text()


def sizes_in(path):
    with pikepdf.open(path) as pdf:
        fonts = pikepdf.parse_content_stream(pdf.pages[0], "Tf")
        return [float(size) for (name, size), _ in fonts if str(name).startswith("/T")]


def test_no_translation_shrinks_below_the_typesetters_floor(tmp_path):
    result = translated(tmp_path, "45 595 80 13 re S " + text(50, 599, "Tight", size=8), lambda unit: ["word " * 40])
    assert min(sizes_in(result.path)) == pytest.approx(SMALLEST_SIZE)


def test_a_stack_that_is_too_tall_for_its_row_is_flattened_and_stays_between_its_rules(tmp_path):
    row = "45 597.5 200 8.5 re S " + text(50, 599.7, "Tight", size=8)
    result = translated(tmp_path, row, lambda unit: ["ខ្ញុំឆ្នូតប៉ុស្តិ៍"])
    assert (result.text(), result.warnings) == ("ខ្ញុំឆ្នូតប៉ុស្តិ៍", [])
    _, bottom, _, top = result.box("ខ")
    assert 597.5 < bottom < top < 606


def test_a_tall_line_takes_what_its_neighbours_leave(tmp_path):
    lines = text(50, 700, "One dog.") + text(50, 689.5, "Two cats.") + text(50, 679, "Six hens.")
    result = translated(tmp_path, lines, lambda unit: ["ខ្ញុំឆ្នូតប៉ុស្តិ៍" if "cats" in unit[0] else "ការ"])
    assert sizes_in(result.path) == [8, 8, 8]


@pytest.mark.parametrize(("title", "translation"), [("Old dogs", "OLD DOGS"), ("old dogs.docx", "old dogs.docx")])
def test_the_title_is_translated_in_both_its_places(tmp_path, title, translation):
    pdf = pdf_of("")
    with pdf.open_metadata() as metadata:
        metadata["dc:title"] = title
    with pikepdf.open(translated(tmp_path, pdf).path) as saved:
        assert saved.docinfo.Title == saved.open_metadata()["dc:title"] == translation


def test_damaged_metadata_stays_as_it_is(tmp_path):
    pdf = pdf_of(text(50, 700, "Old dogs"))
    pdf.Root.Metadata = pdf.make_stream(b"<x:xmpmeta><title>")
    with pikepdf.open(translated(tmp_path, pdf, fix_metadata_version=False).path) as saved:
        assert saved.Root.Metadata.read_bytes() == b"<x:xmpmeta><title>"


def test_alignment_is_kept(tmp_path):
    content = text(285, 700, "Old dogs") + text(50, 600, "Left") + text(541, 500, "Right")
    result = translated(tmp_path, content, longer)
    left, _, right, _ = result.box("NOW AND THEN OLD DOGS")
    assert (left + right) / 2 == pytest.approx(305, abs=2)
    assert result.box("RIGHT")[2] == pytest.approx(564, abs=2)


def test_longer_text_stays_in_its_cell_and_what_cannot_fit_is_in_a_note(tmp_path):
    cells = "45 660 100 55 re S 45 595 40 15 re S " + text(50, 700, "Roomy") + text(50, 600, "Tight")
    words = "one two three four five six seven eight nine ten last"
    result = translated(tmp_path, cells, lambda unit: [words])
    _, bottom, right, _ = result.box("last")
    assert bottom > 660
    assert right < 145
    assert len(result.warnings) == 1
    assert result.warnings[0].startswith('Page 1: the translation of "Tight" does not fit')
    with pikepdf.open(result.path) as saved:
        assert [note.Contents for note in saved.pages[0].Annots] == [words]


def test_tags_lead_to_the_translation_and_keep_none_of_the_source(tmp_path):
    pdf = pdf_of("/P <</MCID 0 /ActualText (Old dogs) /Lang (en)>> BDC " + text(50, 700, "Old dogs") + "EMC")
    element = pdf.make_indirect(Dictionary(S=Name.P, K=0, Pg=pdf.pages[0].obj, ActualText="Old dogs"))
    pdf.Root.StructTreeRoot = Dictionary(K=element, ParentTree=pdf.make_indirect(Dictionary(Nums=[0, [element]])))
    pdf.pages[0].StructParents = 0
    result = translated(tmp_path, pdf)
    assert b"Old dogs" not in all_bytes(result.path)
    with pikepdf.open(result.path) as saved:
        assert saved.Root.Lang == "de"
        assert saved.Root.StructTreeRoot.K.K[1].MCID == 1
        assert b"/MCID 1" in saved.pages[0].Contents.read_bytes()


def test_bookmarks_are_translated_fields_and_attachments_stay_and_a_signature_is_named(tmp_path):
    pdf = pdf_of(text(50, 700, "Old dogs"))
    with pdf.open_outline() as outline:
        outline.root.append(pikepdf.OutlineItem("Rivers", 0))
    pdf.attachments["a.txt"] = b"Old cats"
    signature = Dictionary(FT=Name.Sig, T="s", V=Dictionary(ByteRange=[0, 1, 2, 3], Name="Dara"))
    pdf.Root.AcroForm = Dictionary(Fields=[Dictionary(FT=Name.Tx, T="name", V="Old owner"), signature])
    result = translated(tmp_path, pdf)
    assert ['"Dara"' in warning for warning in result.warnings] == [False, True]
    with pikepdf.open(result.path) as saved:
        assert saved.Root.Outlines.First.Title == "RIVERS"
        assert saved.Root.AcroForm.Fields[0].V == "Old owner"
        assert saved.attachments["a.txt"].get_file().read_bytes() == b"Old cats"


def test_an_owners_password_alone_opens(tmp_path):
    result = translated(tmp_path, text(50, 700, "Old dogs"), encryption=pikepdf.Encryption(owner="a", user="", R=4))
    assert result.text() == "OLD DOGS"


def test_a_password_damage_and_too_many_pages_are_refused(tmp_path):
    path = tmp_path / "a.pdf"
    document = Document(path, "a.pdf", "de", limits=DocumentLimits(max_pdf_pages=2))
    pdf_of("").save(path, encryption=pikepdf.Encryption(owner="a", user="b", R=4))
    with pytest.raises(Unreadable, match="password"):
        check(document)
    pdf_of("", "", "").save(path)
    with pytest.raises(TooLarge, match="3 pages"):
        check(document)
    pdf_of("", text(50, 700, "Old dogs")).save(path)
    check(document)
    lacks_a_page = path.read_bytes().replace(b"4 0 obj", b"       ")
    for content in (path.read_bytes()[:-300], lacks_a_page, b"<html>", b""):
        path.write_bytes(content)
        with pytest.raises(Unreadable, match="damaged"):
            check(document)


@pytest.mark.parametrize(
    "entries",
    [
        {"/Parent": {"/V": "Rice farmer"}},
        {"/V": "កសិករ"},
        {"/MK": {"/CA": "Send"}},
        {"/Opt": [["1", "Married"]]},
        {"/Subtype": Name.Stamp},
    ],
)
def test_the_words_of_fields_stamps_and_attachments_are_named(tmp_path, entries):
    pdf = pdf_of(text(72, 700, "The farmers plant rice."))
    pdf.pages[0].Annots = [pdf.make_indirect(Dictionary({"/Subtype": Name.Widget, "/Rect": [9, 9, 50, 20]} | entries))]
    pdf.Root.AcroForm = Dictionary(Fields=pdf.pages[0].Annots)
    pdf.attachments["a.txt"] = b"The annex"
    fields, attachments = translated(tmp_path, pdf).warnings
    assert fields.startswith("Page 1: Comments, stamps, and the contents of form fields")
    assert attachments.startswith("Attached files")


@pytest.mark.parametrize("output_format", [None, "docx"])
def test_a_short_file_is_read_once_with_the_result_of_reading_it_twice(tmp_path, monkeypatch, output_format):
    pdf_of(text(72, 700, "The farmers plant rice."), text(72, 700, "1234", "Old dogs")).save(tmp_path / "a.pdf")
    results = []
    for most_kept, is_kept in ((1000, True), (30, False)):
        monkeypatch.setattr(passes, "_MOST_KEPT", most_kept)
        document = Document(tmp_path / "a.pdf", "a.pdf", "de", output_format=output_format)
        rewrite(replace(document, collecting=True), io.BytesIO(), lambda unit, where: unit)
        assert bool(document.carried) == is_kept
        out = io.BytesIO()
        rewrite(document, out, lambda unit, where: shout(unit))
        assert not document.carried
        results.append(zipfile.ZipFile(out).read("word/document.xml") if output_format else out.getvalue())
    assert results[0] == results[1]
