"""Word documents: which parts and elements hold text. Everything else is copied."""

import re
from collections import defaultdict
from functools import partial
from pathlib import PurePosixPath
from typing import BinaryIO

from tonle.documents.document import Document
from tonle.documents.io.archive import Archive, open_archive, unreadable
from tonle.documents.io.elements import Element, child, name_of, qualified, translate_value
from tonle.documents.office.drawing import (
    CHART_DATA_WARNING,
    DRAWING_PARAGRAPHS,
    translate_chart_labels,
    translate_drawing_paragraph,
)
from tonle.documents.office.embedded import warn_of_embedded_parts
from tonle.documents.office.fonts import office_language
from tonle.documents.office.legacy.word import WordLegacyText
from tonle.documents.office.ranges import RangeBoundary, order_ranges
from tonle.documents.office.relationships import main_part
from tonle.documents.office.run_units import translate_runs
from tonle.documents.office.word.list_labels import translate_label
from tonle.documents.office.word.revisions import RevisionIds
from tonle.documents.office.word.story import StoryReader
from tonle.documents.office.word.styles import WordStyles, value
from tonle.text.units.unit import Translate

# Content types, which end like "wordprocessingml.document.main+xml" or "wordprocessingml.footer+xml".
_MAIN_TYPE = re.compile(r"(wordprocessingml|ms-word)\.\w+\.(\w+\.)?main\+xml")
_TEXT_TYPE = re.compile(
    r"(wordprocessingml\.(header|footer|footnotes|endnotes|comments)"
    r"|[.](chart|chartex|chartshapes|diagramData|diagramDrawing))\+xml"
)
_STORIES = ("{*}txbxContent", "{*}footnote", "{*}endnote", "{*}comment")
# Runs that stand apart from the sentence around them, such as the place that a text was moved from.
_ASIDES = ("{*}moveFrom", "{*}Choice", "{*}Fallback", "{*}rubyBase")
# Attributes that hold text, by element. Those of Word's own elements are in Word's namespace.
_DRAWING_LABELS = {"docPr": ("title", "descr"), "cNvPr": ("title", "descr"), "shape": ("alt",), "textpath": ("string",)}
_WORD_LABELS = {"tblCaption": "val", "tblDescription": "val", "hyperlink": "tooltip"}
_RANGE_BOUNDARIES = [
    "{*}" + kind + end
    for kind in ("bookmark", "commentRange", "moveFromRange", "moveToRange", "perm")
    for end in ("Start", "End")
]


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_archive(document) as archive:
        types = archive.content_types()
        main = main_part(types, _MAIN_TYPE)
        if main is None:
            raise unreadable(document, "it is not a Word document")
        sheet = _style_sheet(archive, types)
        styles = WordStyles(sheet, office_language(document.target))
        legacy_text = WordLegacyText(archive, main, sheet)
        revision_ids = RevisionIds(archive, [part for part in types if _has_text(types[part])])

        def translate_part(part: str, root: Element) -> None:
            with legacy_text.reading(root):
                _WordPart(document, styles, revision_ids, translate, part).translate(root)

        def translate_numbering(root: Element) -> None:
            for label in legacy_text.read_numbering(root):
                translate_label(label, translate)

        def replacement(part: str) -> bytes | None:
            if _has_text(types[part]):
                return archive.edited(part, partial(translate_part, part))
            if types[part].endswith("wordprocessingml.numbering+xml"):
                return archive.edited(part, translate_numbering)
            return None

        archive.rewrite(out, replacement)
        warn_of_embedded_parts(archive, types)


def _has_text(content_type: str) -> bool:
    return bool(_MAIN_TYPE.search(content_type) or _TEXT_TYPE.search(content_type))


def _style_sheet(archive: Archive, types: dict[str, str]) -> Element | None:
    """The document's styles. Building blocks have styles of their own, in a folder further down."""
    sheets = [part for part in types if types[part].endswith("wordprocessingml.styles+xml")]
    return archive.parse(min(sheets, key=len)) if sheets else None


class _WordPart:
    """Translates one part, such as the body, a header or a chart."""

    def __init__(
        self, document: Document, styles: WordStyles, revision_ids: RevisionIds, translate: Translate, part: str
    ) -> None:
        self._document = document
        self._styles = styles
        self._revision_ids = revision_ids
        self._translate = translate
        self._name = PurePosixPath(part).stem
        # By the element that holds the story. None is the part's main story.
        self._readers: dict[Element | None, StoryReader] = defaultdict(partial(StoryReader, document))

    def translate(self, root: Element) -> None:
        # Found first, because a translation may move pictures and links, and the units must keep their order.
        labelled = list(root.iter(*("{*}" + name for name in (*_DRAWING_LABELS, *_WORD_LABELS))))
        self._translate_paragraphs(root)
        self._translate_labels(labelled)
        if translate_chart_labels(root, self._translate, self._name):
            self._document.warn(CHART_DATA_WARNING, "check_file")
        if next(root.iter("{*}listItem", "{*}listEntry"), None) is not None:
            self._document.warn("The choices of drop-down lists were not translated.")

    def _translate_paragraphs(self, root: Element) -> None:
        language = office_language(self._document.target)
        number = 0
        for element in list(root.iter("{*}p", *_ASIDES)):
            is_paragraph = name_of(element) == "p"
            if is_paragraph:
                number += 1
            where = f"{self._name}, paragraph {number}"
            if element.tag in DRAWING_PARAGRAPHS:
                translate_drawing_paragraph(element, language, self._translate, where)
            elif is_paragraph and _is_word_element(element):
                story = next(element.iterancestors(*_STORIES), None)
                self._translate_runs(element, paragraph=element, story=story, where=where)
            elif not is_paragraph and _is_word_element(child(element, "r")):
                paragraph = next(element.iterancestors("{*}p"), element)
                self._translate_runs(element, paragraph=paragraph, story=element, where=where)

    def _translate_runs(self, holder: Element, paragraph: Element, story: Element | None, where: str) -> None:
        """Translate the runs in `holder`, which is the paragraph itself or an aside in it."""
        group = self._readers[story].read(holder)
        write = partial(self._styles.write_runs, self._styles.inherited_by(paragraph))
        if not translate_runs(group, self._translate, where, write):
            return
        self._styles.set_direction(paragraph)
        self._revision_ids.renumber_copies(holder)
        order_ranges(holder.iter(*_RANGE_BOUNDARIES), _range_boundary)
        if story is not None and name_of(story) == "txbxContent":
            self._document.warn("Text boxes keep their size. Check that their translations fit.", "check_file")
        if _unbind_controls(holder):
            self._document.warn(
                "Content controls were unlinked from their data, which would have replaced the translation.",
                "check_file",
            )

    def _translate_labels(self, labelled: list[Element]) -> None:
        where = f"{self._name}, a label or description"
        for element in labelled:
            name = name_of(element)
            attributes = _DRAWING_LABELS.get(name) or [qualified(element, _WORD_LABELS[name])]
            for attribute in attributes:
                translate_value(element, attribute, self._translate, where)


def _is_word_element(element: Element | None) -> bool:
    return element is not None and "wordprocessingml" in element.tag


def _range_boundary(element: Element) -> RangeBoundary:
    name = name_of(element)
    kind = name.removesuffix("Start").removesuffix("End")
    return RangeBoundary(f"{kind} {value(element, 'id')}", is_start=name.endswith("Start"))


def _unbind_controls(paragraph: Element) -> bool:
    """Unlink the text controls in and around a paragraph from their data. True if any was linked.

    Word refills a bound control, such as a cover page's title, each time it opens the file.
    """
    unlinked = False
    for control in (*paragraph.iterancestors("{*}sdt"), *paragraph.iter("{*}sdt")):
        settings = child(control, "sdtPr")
        if settings is not None and child(settings, "date") is None and child(settings, "checkbox") is None:
            for binding in settings.findall("{*}dataBinding"):
                settings.remove(binding)
                unlinked = True
    return unlinked
