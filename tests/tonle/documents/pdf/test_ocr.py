import io
import re
import shutil
import signal
import subprocess
import zipfile
from dataclasses import replace
from difflib import SequenceMatcher
from types import SimpleNamespace

import numpy as np
import pikepdf
import pytest
from lxml import etree
from PIL import Image, ImageDraw, ImageFont

from tests.tonle.documents.pdf import drawing
from tests.tonle.documents.pdf.pages import ENGLISH, KHMER, copied, picture_of, saved, scan_of, typeset
from tonle.documents.document import Document
from tonle.documents.formats import check, rewrite
from tonle.documents.pdf.geometry import Box
from tonle.documents.pdf.model import Glyph, Look, Page
from tonle.documents.pdf.ocr import pages, tesseract
from tonle.documents.pdf.ocr.ink import Area
from tonle.documents.pdf.ocr.layers import Layers
from tonle.documents.pdf.ocr.reading import Reading, ReadLine
from tonle.documents.pdf.ocr.words import Placement, glyphs_of
from tonle.documents.pdf.typesetting.fonts import FACES
from tonle.errors import TooLarge, Unreadable
from tonle.settings import DocumentLimits
from tonle.text.units.unit import text_of

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")


class Run:
    """Both passes over a file, with one word as every translation."""

    def __init__(self, folder, pdf, **fields):
        (folder / "a.pdf").write_bytes(pdf)
        self.document = Document(folder / "a.pdf", "a.pdf", "de", progress=folder, **fields)
        self.texts = []
        self.confidences = []
        rewrite(replace(self.document, collecting=True), io.BytesIO(), lambda unit, where: unit)
        out = io.BytesIO()
        rewrite(self.document, out, self._translate)
        self.result = out.getvalue()

    def _translate(self, unit, where):
        self.texts.append(text_of(unit))
        self.confidences.append(self.document.confidences.reading)
        return ["Reis"]


@pytest.fixture
def no_tesseract(monkeypatch):
    monkeypatch.setattr(tesseract, "_installed", list)


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    """The tests' pages are a third of A4's side, and need not be enlarged to it."""
    monkeypatch.setattr(pages, "_SIDE_RANGE", (1200, 1200))


def likeness(first, second):
    return SequenceMatcher(None, first.replace(" ", ""), second.replace(" ", "")).ratio()


@needs_tesseract
def test_a_tilted_khmer_scan_is_read_and_its_words_are_erased_but_not_its_stamp_or_rule(tmp_path):
    picture = picture_of(typeset(KHMER)[0])
    ImageDraw.Draw(picture).ellipse((850, 480, 1130, 760), outline="red", width=10)
    ImageDraw.Draw(picture).line((100, 420, 1100, 420), fill="black", width=4)
    scan = scan_of(picture.rotate(2, fillcolor="white", resample=3), paper=(240, 230, 200))
    run = Run(tmp_path, scan)
    (text,) = run.texts
    assert likeness(text, KHMER) > 0.95
    assert 0.6 < run.confidences[0] < 1
    assert run.document.warnings.codes == ["read_by_ocr"]
    assert copied(run.result) == "Reis"
    with pikepdf.open(io.BytesIO(run.result)) as result:
        (image,) = result.pages[0].Resources.XObject.values()
        erased = np.asarray(pikepdf.PdfImage(image).as_pil_image().resize(picture.size)).astype(int)
    before = np.asarray(picture_of(scan)).astype(int)
    assert before[:350].min() < 60
    assert np.abs(erased[60:350, 60:-60] - (240, 230, 200)).max() < 45
    assert np.abs(erased[370:] - before[370:]).mean() < 3


@needs_tesseract
def test_a_page_on_its_side_is_read_once_and_its_hidden_layer_is_not_used(tmp_path, monkeypatch):
    picture = picture_of(typeset(ENGLISH)[0]).crop((0, 60, 1200, 340))
    with pikepdf.open(io.BytesIO(scan_of(picture.rotate(270, expand=True)))) as pdf:
        fonts = drawing.pdf_of("")
        pdf.pages[0].Resources.Font = pdf.copy_foreign(fonts.pages[0].Resources).Font
        pdf.pages[0].contents_add(("3 Tr " + drawing.text(20, 20, "Tlie fanners p1ant")).encode())
        scan = saved(pdf)
    run = Run(tmp_path, scan, source="en")
    assert run.texts == [ENGLISH]
    assert copied(run.result) == "Reis"
    monkeypatch.setattr(tesseract, "_installed", list)
    assert Run(tmp_path, scan, source="en").texts == [ENGLISH]
    with pytest.raises(Unreadable):  # another file of the same job has readings of its own
        Run(tmp_path, scan + b"\n", source="en")


@needs_tesseract
def test_a_broken_khmer_layer_is_read_from_its_picture_and_removed(tmp_path):
    with pikepdf.open(io.BytesIO(typeset(KHMER)[0])) as pdf:
        for font in pdf.pages[0].Resources.Font.values():
            font.ToUnicode.write(font.ToUnicode.read_bytes().replace(b"<179F>", b"<17C1>"))
        run = Run(tmp_path, saved(pdf))
    assert likeness("".join(run.texts), KHMER) > 0.95
    assert run.document.warnings.codes == ["read_by_ocr"]
    assert copied(run.result).strip() == "Reis"


def sheet(height):
    """A white picture, and a function that writes on it."""
    picture = Image.new("RGB", (1200, height), "white")
    font = ImageFont.truetype(FACES / "Arimo-Regular.ttf", 44)
    draw = ImageDraw.Draw(picture)
    return picture, draw, lambda x, y, text, colour="black": draw.text((x, y), text, colour, font)


@needs_tesseract
def test_words_in_any_shade_are_read_and_erased_and_markers_stay(tmp_path):
    picture, draw, write = sheet(620)
    draw.rectangle((0, 0, 1200, 110), "navy")
    write(100, 30, "Annual harvest report", "white")
    write(100, 150, "This pale note must be read.", (170, 170, 170))
    draw.rectangle((90, 255, 330, 320), "yellow")
    write(100, 260, "Marked words and a")
    write(520, 260, "blue link.", "blue")
    draw.ellipse((100, 390, 116, 406), "black")
    write(140, 370, "Sow early in the season.")
    draw.rectangle((100, 485, 136, 521), outline="black", width=3)
    write(156, 480, "I agree to the terms.")
    run = Run(tmp_path, scan_of(picture), source="en")
    assert [text.replace("@", "") for text in run.texts] == [
        "Annual harvest report",
        "This pale note must be read.",
        "Marked words and a blue link.",
        "Sow early in the season.",
        "I agree to the terms.",
    ]
    with pikepdf.open(io.BytesIO(run.result)) as result:
        (image,) = result.pages[0].Resources.XObject.values()
        red = np.asarray(pikepdf.PdfImage(image).as_pil_image().resize(picture.size))[..., 0]
    assert red[10:100].max() < 60
    assert red[130:350].min() > 190
    assert red[398, 108] < 60
    assert red[500, 100:104].min() < 100


@needs_tesseract
def test_a_word_file_has_a_scanned_row_on_one_line_with_its_lone_digits(tmp_path):
    picture, _, write = sheet(260)
    for y, row in ((40, ("Jasmine rice", "1", "(-2.5%)")), (150, ("Black pepper", "7", "40"))):
        for x, cell in zip((60, 600, 900), row, strict=True):
            write(x, y, cell)
    run = Run(tmp_path, scan_of(picture), source="en", output_format="docx")
    body = zipfile.ZipFile(io.BytesIO(run.result)).read("word/document.xml").decode()
    assert re.sub("(<[^>]*>)+", " ", body.replace("</w:p>", ";")).strip() == "Reis 1 (-2.5%) ; Reis 7 40 ;"


@needs_tesseract
def test_text_that_runs_up_the_page_is_named_and_stays_whole(tmp_path):
    picture, _, write = sheet(800)
    for y in (40, 100, 160):
        write(60, y, "The farmers plant rice in the wet season")
    margin, _, write = sheet(60)
    write(450, 0, "Copy for the customer, do not return")
    picture.paste(margin.rotate(90, expand=True), (1100, 20))
    run = Run(tmp_path, scan_of(picture), source="en")
    assert all("farmers" in text for text in run.texts)
    assert any("could not read" in warning for warning in run.document.warnings)


@needs_tesseract
def test_a_sheet_on_a_dark_table_is_read(tmp_path):
    picture, draw, write = sheet(400)
    draw.rectangle((0, 0, 1200, 400), outline=(50, 40, 35), width=120)
    write(200, 170, "The farmers plant rice in the wet season")
    assert Run(tmp_path, scan_of(picture), source="en").texts == ["The farmers plant rice in the wet season"]


@needs_tesseract
def test_a_line_that_crashes_tesseract_is_named_and_the_others_are_read(tmp_path, monkeypatch):
    def crashing(lines, languages):
        words = read(lines, languages)
        if any(word.text == "fishers" for line in words for word in line):
            raise subprocess.CalledProcessError(-signal.SIGFPE, "tesseract")
        return words

    read = tesseract._read_in_one_run
    monkeypatch.setattr(tesseract, "_read_in_one_run", crashing)
    picture, _, write = sheet(400)
    write(200, 100, "The farmers plant rice in the wet season")
    write(200, 250, "The fishers mend their nets at home")
    run = Run(tmp_path, scan_of(picture), source="en")
    assert run.texts == ["The farmers plant rice in the wet season"]
    assert "part_not_translated" in run.document.warnings.codes


@pytest.mark.parametrize("is_scan", [True, False])
def test_a_picture_under_a_long_notice_needs_ocr_only_if_it_has_letters(tmp_path, no_tesseract, is_scan):
    picture, draw, write = sheet(800)
    draw.ellipse((900, 300, 1100, 500), "green")
    for y in range(0, 700 * is_scan, 60):
        write(20, y, ENGLISH[:40])
    with pikepdf.open(io.BytesIO(scan_of(picture))) as pdf:
        fonts = drawing.pdf_of("")
        pdf.pages[0].Resources.Font = pdf.copy_foreign(fonts.pages[0].Resources).Font
        pdf.pages[0].contents_add(drawing.text(5, 20, ENGLISH, ENGLISH, ENGLISH, size=5).encode())
        run = Run(tmp_path, saved(pdf))
    assert any("apt install" in warning for warning in run.document.warnings) == is_scan


@pytest.mark.parametrize(
    ("paper", "place", "size", "is_scan"),
    [
        ((960, 540), "800 0 0 420 80 20", 28, False),  # a slide with a screenshot under its title
        ((960, 540), "960 0 0 540 0 0", 28, False),  # or behind it
        ((612, 792), "560 0 0 420 26 40", 10, False),
        ((612, 792), "360 0 0 480 0 0", 10, True),  # an upright sheet
        ((792, 612), "792 0 0 612 0 0", 10, True),  # a wide one, with a notice on it
    ],
)
def test_a_picture_that_goes_with_real_text_is_a_figure(tmp_path, no_tesseract, paper, place, size, is_scan):
    pdf = drawing.pdf_of(f"q {place} cm /P Do Q " + drawing.text(80, 490, "Our new site", size=size))
    with pikepdf.open(io.BytesIO(scan_of(picture_of(typeset(ENGLISH)[0], 1)))) as scan:
        (picture,) = scan.pages[0].Resources.XObject.values()
        pdf.pages[0].Resources.XObject = pikepdf.Dictionary(P=pdf.copy_foreign(picture))
        pdf.pages[0].MediaBox = [0, 0, *paper]
        file = saved(pdf)
    if is_scan:
        with pytest.raises(Unreadable, match="needs OCR"):
            Run(tmp_path, file)
    else:
        run = Run(tmp_path, file)
        assert run.texts == ["Our new site"]
        assert run.document.warnings == ["Page 1: Any words in pictures were not translated."]


def test_one_doubtful_digit_lowers_a_long_paragraphs_confidence():
    def confidence(text, certainties):
        signs = "".join(
            f'<b class="ocrx_cinfo" title="x_conf {certainty}">{sign}</b>'
            for sign, certainty in zip(text, certainties, strict=True)
        )
        word = tesseract._word(etree.fromstring(f'<a title="bbox 0 0 9 9">{signs}</a>'))
        area = Area(0, 0, 9, 9)
        page = Page(1, Box(0, 0, 99, 99))
        ((glyph, _),) = glyphs_of(ReadLine([word], area, area, 9), Placement(Reading((99, 99)), page))
        line = SimpleNamespace(glyphs=[*page_in("Arial", ENGLISH).glyphs, glyph])
        return pages.reading_confidence([SimpleNamespace(lines=[line])])

    assert confidence("1,580", [99.5, 99.5, 99.5, 96.8, 99.5]) == 0.5
    assert confidence("river", [99.5, 99.5, 99.5, 96.8, 99.5]) > 0.99


def test_without_tesseract_a_scan_is_refused_with_what_to_install(tmp_path, no_tesseract):
    with pytest.raises(Unreadable, match="apt install tesseract-ocr-khm"):
        Run(tmp_path, scan_of(picture_of(typeset(KHMER)[0], 1)), source="km")


def test_without_tesseract_a_scanned_cover_is_named_and_the_rest_is_translated(tmp_path, no_tesseract):
    pdf = drawing.pdf_of(drawing.text(72, 700, ENGLISH))
    with pikepdf.open(io.BytesIO(scan_of(picture_of(typeset(KHMER)[0], 1)))) as cover:
        pdf.pages.insert(0, cover.pages[0])
        run = Run(tmp_path, saved(pdf))
    assert run.texts == [ENGLISH]
    assert any(warning.startswith("Page 1:") and "apt install" in warning for warning in run.document.warnings)


def test_too_many_pixels_are_refused_before_any_is_decoded(tmp_path):
    (tmp_path / "a.pdf").write_bytes(scan_of(picture_of(typeset(KHMER)[0], 1)))
    with pytest.raises(TooLarge, match=r"Page 1 .* 60000 pixels"):
        check(Document(tmp_path / "a.pdf", "a.pdf", "en", limits=DocumentLimits(max_page_pixels=50_000)))


def page_in(font, text):
    glyphs = [Glyph(letter, 5.0 * at, 5.0 * at + 5, 100, Look(20, font=font)) for at, letter in enumerate(text)]
    return Page(1, None, glyphs=glyphs)


@pytest.mark.parametrize(
    ("font", "text", "is_broken"),
    [
        ("KhmerOS", KHMER, False),
        ("KhmerOS", KHMER * 5 + "មា្ន ា", False),  # a slip of the typist's
        ("KhmerOS", "េនៅក្នុងែស្រ េហើយេទៅសាលាេរៀនជាេរៀងរាល់ៃថ្ង", True),  # in the order of drawing
        ("KhmerOS", "ឆ\ufffdំទី ស\ufffdហ៍ទី", True),
        ("ABC-TEXT-05", "ksikr", True),
        (
            "CIDFont+F1",
            "RbeTskm<úCamannamCapøÚvkarfa RkumRbwkSardæ bTelµIs",
            True,
        ),  # Limon, renamed by a printer driver
        ("Arial", "Écrire sur l’iPhone, sur YouTube ou dans PowerPoint est déjà très facile.", False),
        ("Arial", ENGLISH * 2, False),
        ("Arial", "Příliš žluťoučký kůň úpěl ďábelské ódy, strč prst skrz krk. " * 4, False),
        ("Arial", "".join(chr(ord(letter) - 29) if letter.isalpha() else letter for letter in ENGLISH * 2), True),
    ],
)
def test_which_layers_are_broken(font, text, is_broken):
    assert bool(Layers().mend(page_in(font, text))) == is_broken


def test_limon_text_needs_no_ocr():
    page = page_in("LimonS1", "RbeTskm<úCa")
    assert not Layers().mend(page)
    assert "".join(glyph.text for glyph in page.glyphs) == "ប្រទេសកម្ពុជា"
    assert (page.glyphs[0].left, page.glyphs[0].right) == (0, 10)
