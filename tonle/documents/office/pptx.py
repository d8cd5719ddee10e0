"""PowerPoint decks: which parts and elements hold text. Everything else is copied."""

import re
from functools import partial
from pathlib import PurePosixPath
from typing import BinaryIO

from tonle.documents.document import Document
from tonle.documents.io.archive import Archive, open_archive, unreadable
from tonle.documents.io.elements import Element, translate_value
from tonle.documents.office.drawing import CHART_DATA_WARNING, DRAWING_TYPES, translate_chart_labels, translate_shapes
from tonle.documents.office.embedded import warn_of_embedded_parts
from tonle.documents.office.fonts import office_language
from tonle.documents.office.legacy.drawing import reading_drawing
from tonle.documents.office.legacy.drawing_styles import SlideStyles
from tonle.documents.office.relationships import Relationships, main_part
from tonle.text.units.unit import Translate

# Content types, which end like "presentationml.presentation.main+xml" or "presentationml.slideMaster+xml".
_MAIN_TYPE = re.compile(r"(presentationml|ms-powerpoint)\.[\w.]+\.main\+xml")
_TEMPLATE_TYPE = re.compile(r"presentationml\.(slideLayout|\w+Master)\+xml")
_TEXT_TYPE = re.compile(rf"[.](?P<kind>slide|notesSlide|comments)\+xml|{DRAWING_TYPES}")
_LOCATION_ENDINGS = {"notesSlide": ", notes", "comments": ", a comment"}
_SHOWN_PLACEHOLDERS = ("hdr", "ftr", "dt")  # header, footer and date


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_archive(document) as archive:
        types = archive.content_types()
        main = main_part(types, _MAIN_TYPE)
        if not main:
            raise unreadable(document, "it is not a PowerPoint presentation")
        locations = _locations(archive, main, types)
        language = office_language(document.target)
        slide_styles = SlideStyles(archive, main)

        def translate_part(part: str, root: Element) -> None:
            where = locations.get(part, PurePosixPath(part).stem)
            prompts = _prompts(root) if _TEMPLATE_TYPE.search(types[part]) else set()
            with reading_drawing(document, root, slide_styles.of(part), leave=prompts):
                translate_shapes(root, language, translate, where, leave=prompts)
                if translate_chart_labels(root, translate, where):
                    document.warn(CHART_DATA_WARNING, "check_file")
            for comment in root.iterfind("{*}cm/{*}text"):
                translate_value(comment, None, translate, where)

        def replacement(part: str) -> bytes | None:
            has_text = _TEXT_TYPE.search(types[part]) or _TEMPLATE_TYPE.search(types[part])
            return archive.edited(part, partial(translate_part, part)) if has_text else None

        archive.rewrite(out, replacement)
        warn_of_embedded_parts(archive, types)


def _locations(archive: Archive, main: str, types: dict[str, str]) -> dict[str, str]:
    """What a warning calls each slide and each part that belongs to one, such as "slide 3, notes"."""
    relationships = Relationships(archive)
    slides = relationships.listed(main, archive.parse(main), "{*}sldIdLst/{*}sldId")
    locations = {slide: f"slide {number}" for number, slide in enumerate(slides, 1)}
    for slide in slides:
        for part in relationships.of(slide).values():
            if text_type := _TEXT_TYPE.search(types[part]):
                ending = _LOCATION_ENDINGS.get(text_type["kind"], "")
                locations.setdefault(part, locations[slide] + ending)
    return locations


def _prompts(template: Element) -> set[Element]:
    """The text bodies of a template that only its author sees, such as "Click to add a title"."""
    prompts: set[Element] = set()
    for shape in template.iter("{*}sp"):
        for placeholder in shape.iterfind("{*}nvSpPr/{*}nvPr/{*}ph"):
            if placeholder.get("type") not in _SHOWN_PLACEHOLDERS:
                prompts.update(shape.iterfind("{*}txBody"))
    return prompts
