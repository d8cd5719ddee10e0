"""PowerPoint decks: which parts and elements hold text. Everything else is copied."""

import re
from functools import partial
from pathlib import PurePosixPath
from typing import BinaryIO

from tonle.documents.document import Document
from tonle.documents.io.archive import Element, open_archive, unreadable
from tonle.documents.office.drawing import DRAWINGS, OLD_WORKBOOKS, translate_labels, translate_shapes
from tonle.documents.office.fonts import writing_of
from tonle.documents.office.relationships import Relationships
from tonle.documents.office.runs import translate_value
from tonle.text.units.unit import Translate

_MAIN = re.compile(r"(presentationml|ms-powerpoint)\.[\w.]+\.main\+xml")
_TEMPLATE = re.compile(r"presentationml\.(slideLayout|\w+Master)\+xml")
_TEXT = re.compile(rf"[.](slide|notesSlide|comments)\+xml|{DRAWINGS}")


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_archive(document) as archive:
        types, links = archive.content_types(), Relationships(archive)
        if not (main := next((part for part in types if _MAIN.search(types[part])), None)):
            raise unreadable(document, "it is not a PowerPoint presentation")
        slides = links.listed(main, archive.parse(main), "{*}sldIdLst/{*}sldId")
        places = {slide: f"slide {number}" for number, slide in enumerate(slides, 1)}
        for slide in slides:
            for part in links.of(slide).values():
                if kind := _TEXT.search(types[part]):
                    places.setdefault(
                        part, places[slide] + {"notesSlide": ", notes", "comments": ", a comment"}.get(kind[1], "")
                    )

        def edit(part: str, root: Element) -> None:
            where = places.get(part, PurePosixPath(part).stem)
            prompts = _prompts(root) if _TEMPLATE.search(types[part]) else set()
            translate_shapes(root, writing_of(document.target), translate, where, prompts)
            for comment in root.iterfind("{*}cm/{*}text"):
                translate_value(comment, None, translate, where)
            if translate_labels(root, translate, where) and OLD_WORKBOOKS not in document.warnings:
                document.warnings.append(OLD_WORKBOOKS)

        def replacement(part: str) -> bytes | None:
            has_text = _TEXT.search(types[part]) or _TEMPLATE.search(types[part])
            return archive.edited(part, partial(edit, part)) if has_text else None

        archive.rewrite(out, replacement)


def _prompts(template: Element) -> set[Element]:
    """The text of a template's placeholders, which only its author sees, unless they are headers or footers."""
    return {
        body
        for shape in template.iter("{*}sp")
        for placeholder in shape.iterfind("{*}nvSpPr/{*}nvPr/{*}ph")
        if placeholder.get("type") not in ("hdr", "ftr", "dt")
        for body in shape.iterfind("{*}txBody")
    }
