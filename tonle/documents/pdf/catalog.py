"""What belongs to the whole file: its title, bookmarks and descriptions, its language and its signatures."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pikepdf

from tonle.documents.document import Document
from tonle.documents.pdf.reading.content import dictionary_at, text_of_string
from tonle.documents.pdf.reading.interpreter import BAD_OBJECT
from tonle.text.scripts import has_words
from tonle.text.units.unit import Translate, translate_text

# What programs write when the author gave no title, such as "Microsoft Word - report.docx".
_NO_TITLE = re.compile(
    r"""\A(?: Microsoft\ \w++\ - | (?i:untitled) )
      | \.[A-Za-z]{3,4}\Z                   # report.docx
      | \A[A-Za-z]*+[-_0-9][!-~]*+\Z        # report_2024
    """,
    re.VERBOSE,
)


def translate_title(pdf: pikepdf.Pdf, translate: Translate) -> None:
    """Translate the title that a viewer shows in its tab. A file may have it twice: in its Info, and in its XMP."""
    translations: dict[str, str] = {}

    def translated(title: str) -> str:
        if _NO_TITLE.search(title.strip()):
            return title
        if title not in translations:
            translations[title] = _translated(title, translate, "the title")
        return translations[title]

    info = dictionary_at(pdf.trailer, "/Info")
    if title := text_of_string(info.get("/Title")):
        info.Title = translated(title)
    if not isinstance(pdf.Root.get("/Metadata"), pikepdf.Stream):
        return
    try:
        metadata = pdf.open_metadata(set_pikepdf_as_editor=False, update_docinfo=False, strict=True)
        title = metadata.get("dc:title", "")
    except (*BAD_OBJECT, SyntaxError):  # damaged XMP, which viewers ignore
        return
    if isinstance(title, str) and translated(title) != title:
        with metadata:
            metadata["dc:title"] = translated(title)


def translate_bookmarks(pdf: pikepdf.Pdf, translate: Translate) -> None:
    outlines = pdf.Root.get("/Outlines")
    for number, bookmark in enumerate(_walk([outlines], ("/Next", "/First"))):
        _translate_entry(bookmark, "/Title", translate, f"bookmark {number}")


def translate_descriptions(pdf: pikepdf.Pdf, translate: Translate) -> None:
    """Translate what a screen reader says of figures and of form fields."""
    for element in _walk([pdf.Root.get("/StructTreeRoot")], ("/K",)):
        if element.get("/S") == "/Figure":
            _translate_entry(element, "/Alt", translate, "a figure's description")
    for field in _walk([pdf.Root.get("/AcroForm")], ("/Fields", "/Kids")):
        _translate_entry(field, "/TU", translate, "a field's description")


def _translate_entry(dictionary: Any, key: str, translate: Translate, where: str) -> None:
    source = text_of_string(dictionary.get(key))
    translation = _translated(source, translate, where)
    if translation != source:
        dictionary[key] = translation


def _translated(text: str, translate: Translate, where: str) -> str:
    source = " ".join(text.split())
    translation = translate_text(source, translate, where) if has_words(source) else source
    return text if translation == source else translation.encode(errors="replace").decode()


def warn_of_attachments(pdf: pikepdf.Pdf, document: Document) -> None:
    names = dictionary_at(pdf.Root, "/Names")
    if any(node.get("/Names") for node in _walk([names.get("/EmbeddedFiles")], ("/Kids",))):
        document.warn("Attached files were not translated. Translate each as a file of its own.")


def set_language(pdf: pikepdf.Pdf, language: str) -> None:
    pdf.Root.Lang = language.replace("_", "-")


def void_signatures(pdf: pikepdf.Pdf, document: Document) -> None:
    """Name each signature in a warning, and take it out. Left in, it would make viewers call the result forged."""
    form = pdf.Root.get("/AcroForm")
    if not isinstance(form, pikepdf.Dictionary):
        return
    for field in _walk([form], ("/Fields", "/Kids")):
        signature = field.get("/V")
        if isinstance(signature, pikepdf.Dictionary) and "/ByteRange" in signature:
            signer = text_of_string(signature.get("/Name") or field.get("/T"))[:100]
            document.warn(
                f'The digital signature "{signer}" does not hold for the translation, and was removed.', "check_file"
            )
            del field["/V"]
            form.SigFlags = 0
    if "/Perms" in pdf.Root:  # signed rights, which end with any change
        del pdf.Root["/Perms"]
    if "/XFA" in form:  # a second copy of the form, which Adobe Reader would show in place of the translated pages
        del form["/XFA"]


def _walk(roots: list[Any], keys: tuple[str, ...]) -> Iterator[Any]:
    """The dictionaries that these keys lead to, each once, the last key's first."""
    waiting = list(roots)
    seen = set()
    while waiting:
        node = waiting.pop()
        if not isinstance(node, pikepdf.Dictionary | pikepdf.Array) or (node.is_indirect and node.objgen in seen):
            continue
        seen.add(node.objgen)
        if isinstance(node, pikepdf.Array):
            waiting += reversed(list(node))
            continue
        yield node
        with suppress(*BAD_OBJECT):
            waiting += [node.get(key) for key in keys]
