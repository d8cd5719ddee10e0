"""Makes pages with the typesetter, and scans of them."""

import io
from pathlib import Path

import pikepdf
import pypdfium2
from PIL import Image, ImageChops

from tonle.documents.document import Document
from tonle.documents.pdf.typesetting.model import Frame, Span, Style
from tonle.documents.pdf.typesetting.typesetter import Typesetter
from tonle.settings import DocumentLimits

# Model-written.
KHMER = "កសិករដាំស្រូវនៅក្នុងស្រែ ហើយកុមារទៅសាលារៀនជារៀងរាល់ថ្ងៃ។ ខ្ញុំស្រឡាញ់ប្រទេសកម្ពុជា និងប្រជាជនខ្មែរគ្រប់រូប។"
ENGLISH = "The farmers plant rice in the wet season, and the children walk to school along the river every morning."
SIZE = (300, 200)


def frame(width=240, height=140, **fields):
    return Frame((1, 0, 0, 1, 30, 170), width, height, first_baseline=10, line_spacing=13, **fields)


def typeset(spans, frames=None, target="km", fonts=""):
    """A page with one paragraph, as bytes, and what the typesetter said of it."""
    pdf = pikepdf.new()
    typesetter = Typesetter(pdf, Document(Path(__file__), "a.pdf", target, limits=DocumentLimits(pdf_fonts=fonts)))
    frames = frames or [frame()]
    result = typesetter.draw(
        typesetter.fit([Span(spans, Style(11))] if isinstance(spans, str) else spans, frames), frames
    )
    page = pdf.add_blank_page(page_size=SIZE)
    page.Contents = pdf.make_stream(b"".join(part for parts in result.operators for part in parts))
    typesetter.add_fonts(page.Resources, result.fonts)
    typesetter.finish()
    return saved(pdf), result


def saved(pdf):
    file = io.BytesIO()
    pdf.save(file)
    return file.getvalue()


def picture_of(pdf, scale=4):
    with pypdfium2.PdfDocument(pdf) as opened:
        return opened[0].render(scale).to_pil().convert("RGB")


def scan_of(*pictures, paper="white"):
    pages = [ImageChops.multiply(picture, Image.new("RGB", picture.size, paper)) for picture in pictures]
    file = io.BytesIO()
    pages[0].save(file, "PDF", save_all=True, append_images=pages[1:], resolution=288, quality=90)
    return file.getvalue()


def copied(pdf):
    with pypdfium2.PdfDocument(pdf) as opened:
        return "\n".join(page.get_textpage().get_text_range() for page in opened)
