"""Word documents: which parts and elements hold text. Everything else is copied."""

import re
from functools import partial
from pathlib import PurePosixPath
from typing import BinaryIO

from tonle.documents.document import Document
from tonle.documents.io.archive import Element, open_archive, unreadable
from tonle.documents.office.drawing import OLD_WORKBOOKS, PARAGRAPHS, translate_drawing, translate_labels
from tonle.documents.office.fonts import writing_of
from tonle.documents.office.runs import child, name_of, translate_runs, translate_value
from tonle.documents.office.word.story import Story
from tonle.documents.office.word.styles import Styles, attribute, value
from tonle.text.units.unit import Translate

_MAIN = re.compile(r"(wordprocessingml|ms-word)\.\w+\.(\w+\.)?main\+xml")
_TEXT = re.compile(
    r"(wordprocessingml\.(header|footer|footnotes|endnotes|comments)"
    r"|[.](chart|chartex|chartshapes|diagramData|diagramDrawing))\+xml"
)
_STORIES = ("{*}txbxContent", "{*}footnote", "{*}endnote", "{*}comment")
# Runs that stand apart from the sentence around them, such as the place that a text was moved from.
_ASIDES = ("{*}moveFrom", "{*}Choice", "{*}Fallback", "{*}rubyBase")
_LABELS = {"docPr": ("title", "descr"), "cNvPr": ("title", "descr"), "shape": ("alt",), "textpath": ("string",)}
_WORD_LABELS = {"tblCaption": "val", "tblDescription": "val", "hyperlink": "tooltip"}
_RANGES = [
    f"{{*}}{kind}{end}"
    for kind in ("bookmark", "commentRange", "moveFromRange", "moveToRange", "perm")
    for end in ("Start", "End")
]
_MOST_WARNINGS = 20


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_archive(document) as archive:
        types = archive.content_types()
        if not any(map(_MAIN.search, types.values())):
            raise unreadable(document, "it is not a Word document")
        # Building blocks have styles of their own, in a folder further down.
        sheets = sorted((part for part in types if types[part].endswith("wordprocessingml.styles+xml")), key=len)
        styles = Styles(archive.parse(sheets[0]) if sheets else None, writing_of(document.target))

        def replacement(part: str) -> bytes | None:
            if _MAIN.search(types[part]) or _TEXT.search(types[part]):
                return archive.edited(part, partial(_translate_part, document, styles, translate, part))
            return None

        archive.rewrite(out, replacement)


def _translate_part(document: Document, styles: Styles, translate: Translate, part: str, root: Element) -> None:
    def warn(warning: str) -> None:
        if len(document.warnings) < _MOST_WARNINGS and warning not in document.warnings:
            document.warnings.append(warning)

    place, writing = PurePosixPath(part).stem, writing_of(document.target)
    stories: dict[Element | None, Story] = {}
    number = 0
    for element in list(root.iter("{*}p", *_ASIDES)):
        is_paragraph = name_of(element) == "p"
        number += is_paragraph
        where = f"{place}, paragraph {number}"
        if element.tag in PARAGRAPHS:
            translate_drawing(element, writing, translate, where)
        elif (run := element if is_paragraph else child(element, "r")) is not None and "wordprocessingml" in run.tag:
            owner = next(element.iterancestors(*_STORIES), None) if is_paragraph else element
            span = stories.setdefault(owner, Story(document, warn)).read(element)
            paragraph = element if is_paragraph else next(element.iterancestors("{*}p"), element)
            if translate_runs(span, translate, where, partial(styles.write, styles.around(paragraph))):
                styles.direct(paragraph)
                _order_ranges(element)
                if owner is not None and name_of(owner) == "txbxContent":
                    warn("Text boxes keep their size. Check that their translations fit.")
                if _unbind(element):
                    warn("Content controls were unlinked from their data, which would have replaced the translation.")
    for element in root.iter(*(f"{{*}}{name}" for name in (*_LABELS, *_WORD_LABELS))):
        name = name_of(element)
        for label in _LABELS.get(name) or [attribute(element, _WORD_LABELS[name])]:
            translate_value(element, label, translate, f"{place}, a label or description")
    if translate_labels(root, translate, place):
        warn(OLD_WORKBOOKS)
    if next(root.iter("{*}altChunk"), None) is not None:
        warn("An imported file inside the document was not translated. Save the document in Word to merge it in.")


def _order_ranges(paragraph: Element) -> None:
    """Where words changed places, a range's end may have come before its start. Then the two are exchanged."""
    ends: dict[tuple[str, str], Element] = {}
    for element in list(paragraph.iter(*_RANGES)):
        name, number = name_of(element), value(element, "id")
        if name.endswith("End"):
            ends[name.removesuffix("End"), number] = element
        elif (end := ends.pop((name.removesuffix("Start"), number), None)) is not None:
            stand_in = element.makeelement("start")
            element.addnext(stand_in)
            end.addnext(element)
            stand_in.addnext(end)
            next(stand_in.iterancestors()).remove(stand_in)


def _unbind(paragraph: Element) -> bool:
    """Word refills a bound control, such as a cover page's title, each time it opens the file."""
    found = False
    for control in (*paragraph.iterancestors("{*}sdt"), *paragraph.iter("{*}sdt")):
        settings = child(control, "sdtPr")
        if settings is not None and child(settings, "date") is None and child(settings, "checkbox") is None:
            for binding in settings.findall("{*}dataBinding"):
                settings.remove(binding)
                found = True
    return found
