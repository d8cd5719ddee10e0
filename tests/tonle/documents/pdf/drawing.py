"""Writes small PDFs operator by operator, translates them, and reads the results with PDFium."""

from dataclasses import dataclass, replace
from pathlib import Path

import pikepdf
import pypdfium2
from pikepdf import Dictionary, Name

from tonle.documents.document import Document
from tonle.documents.formats import rewrite

FONTS = {"/F": "Helvetica", "/B": "Helvetica-Bold", "/I": "Helvetica-Oblique", "/C": "Courier", "/S": "Symbol"}


def text(x, y, *lines, font="F", size=10):
    shown = " T* ".join(f"({line}) Tj" for line in lines)
    return f"BT /{font} {size} Tf {size * 1.2} TL {x} {y} Td {shown} ET\n"


def pdf_of(*contents):
    pdf = pikepdf.new()
    fonts = {
        key: Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name(f"/{name}")) for key, name in FONTS.items()
    }
    for key in ("/F", "/B", "/I", "/C"):
        fonts[key].Encoding = Name.WinAnsiEncoding
    resources = pdf.make_indirect(Dictionary(Font={key: pdf.make_indirect(font) for key, font in fonts.items()}))
    for content in contents:
        page = pdf.add_blank_page()
        page.Resources = resources
        page.Contents = pdf.make_stream(content.encode("cp1252"))
    return pdf


def shout(unit):
    return [part.upper() if isinstance(part, str) else part for part in unit]


@dataclass
class Result:
    path: Path
    units: list[str]  # with <> for a pair of tags, and {} for any other tag
    warnings: list[str]

    def text(self, page=0):
        with pypdfium2.PdfDocument(self.path) as pdf:
            return " ".join(pdf[page].get_textpage().get_text_range().split())

    def box(self, words, page=0):
        return box_of(self.path, words, page)


def box_of(path, words, page=0):
    """Left, bottom, right and top of some words."""
    with pypdfium2.PdfDocument(path) as pdf:
        characters = pdf[page].get_textpage()
        start, count = characters.search(words, match_case=True).get_next()
        lefts, bottoms, rights, tops = zip(*(characters.get_charbox(start + n) for n in (0, count - 1)), strict=True)
        return min(lefts), min(bottoms), max(rights), max(tops)


def translated(folder, pdf, change=shout, **saving):
    """Save a file, or a page's operators, as a.pdf, and translate it."""
    (pdf_of(pdf) if isinstance(pdf, str) else pdf).save(folder / "a.pdf", **saving)
    document = Document(folder / "a.pdf", "a.pdf", "de")
    first = []
    second = []
    with (folder / "b.pdf").open("wb") as out:
        rewrite(replace(document, collecting=True), out, lambda unit, where: first.append(unit) or unit)
        rewrite(document, out, lambda unit, where: second.append(unit) or change(unit))
    assert first == second
    signs = {"open": "<", "close": ">"}
    units = ["".join(part if isinstance(part, str) else signs.get(part.kind, "{}") for part in unit) for unit in first]
    return Result(folder / "b.pdf", units, document.warnings)


def units_of(folder, pdf):
    return translated(folder, pdf, lambda unit: unit).units
