"""Opens a PDF, or refuses it for a password, damage or its length."""

from collections.abc import Iterator
from contextlib import contextmanager

import pikepdf

from tonle.documents.document import Document
from tonle.documents.pdf.rendering import check_pixels
from tonle.documents.pdf.typesetting.fonts import check_script
from tonle.errors import TooLarge, Unreadable

_LOST_PAGE = "Pages tree includes non-dictionary"  # in qpdf's warning
_END = b"%%EOF"
_END_LENGTH = 1 << 16  # bytes at the end of a file in which its last line is looked for. A judgement


@contextmanager
def open_pdf(document: Document) -> Iterator[pikepdf.Pdf]:
    """The open file. One that has only an owner's password opens, as it does in any viewer."""
    name = document.name
    try:
        with document.path.open("rb") as file, pikepdf.open(file) as pdf:
            _check_pages(pdf, document)
            yield pdf
    except pikepdf.PasswordError:
        raise Unreadable(f"{name} is password-protected. Save a copy without the password, and send that.") from None
    except pikepdf.PikepdfError:
        raise damaged(document) from None


def check_pdf(document: Document) -> None:
    with open_pdf(document) as pdf:
        if not document.output_format:
            check_script(document)
        for number, page in enumerate(pdf.pages, 1):
            resources = page.obj.get("/Resources")
            if isinstance(resources, pikepdf.Dictionary) and not resources.get("/Font"):  # so it may be a scan
                check_pixels(page, number, document)


def _check_pages(pdf: pikepdf.Pdf, document: Document) -> None:
    name = document.name
    count = len(pdf.pages)
    limit = document.limits.max_pdf_pages
    repairs = pdf.get_warnings()
    has_lost_pages = any(_LOST_PAGE in repair for repair in repairs)
    if not count or has_lost_pages or (repairs and _is_cut_short(document)):
        raise damaged(document)
    if count > limit:
        raise TooLarge(f"{name} has {count} pages, and the limit is {limit}. Split it.")
    if pdf.Root.get("/NeedsRendering", False):
        raise Unreadable(f"{name} is an XFA form, whose pages only Adobe Reader can draw. Print it to a new PDF there.")


def _is_cut_short(document: Document) -> bool:
    """Whether the file's end is missing. What can be recovered of such a file lacks pages, fonts or pictures."""
    with document.path.open("rb") as file:
        file.seek(max(0, document.path.stat().st_size - _END_LENGTH))
        end = file.read()
    return _END not in end or b"endobj" in end.rpartition(_END)[2]


def damaged(document: Document) -> Unreadable:
    return Unreadable(f"{document.name} is damaged, or is not a PDF. Download or export it again.")
