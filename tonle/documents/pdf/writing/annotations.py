"""Moves links to their translated words, and adds notes."""

from collections import defaultdict
from typing import Any

import pikepdf

from tonle.documents.pdf.geometry import Box, rotation, union
from tonle.documents.pdf.model import Block, Link, Page
from tonle.documents.pdf.reading.pages import annotations_of

_NOTE_SIZE = 20.0  # points
_LOOSE = 1.5  # sizes. A link that reaches further than this past its words is a button or a row. A judgement


class Annotations:
    """The changes to one page's annotations."""

    def __init__(self, pdf: pikepdf.Pdf, source: pikepdf.Page, page: Page) -> None:
        self._pdf = pdf
        self._source = source
        self._page = page
        self._added: list[Any] = []
        self._notes = 0
        self._vacated: dict[int, Block] = {}  # by link, the block whose words have left it
        self._places: defaultdict[bytes, list[Box]] = defaultdict(list)  # by target
        self._models: dict[bytes, Link] = {}

    def vacate(self, block: Block) -> None:
        """Note that the words of a block are no longer under their links."""
        for line in block.lines:
            for glyph in line.glyphs:
                if glyph.link is not None and glyph.text != " ":
                    self._vacated[glyph.link] = block

    def place(self, link: Link, box: Box) -> None:
        boxes = self._places[link.target]
        self._models[link.target] = link
        if (
            boxes
            and abs(boxes[-1].centre[1] - box.centre[1]) < box.height / 2
            and boxes[-1].grown(box.height / 2).meets(box)
        ):
            boxes[-1] = union([boxes[-1], box])
        else:
            boxes.append(box)

    def add_note(self, block: Block, text: str) -> None:
        """Put a note with a text in the margin, level with a block."""
        box = block.box.transformed(rotation(block.look.angle))
        left = self._page.box.right - _NOTE_SIZE * (1 + self._notes % 2)
        self._notes += 1
        name = pikepdf.Name
        rectangle = [left, box.top - _NOTE_SIZE, left + _NOTE_SIZE, box.top]
        note = pikepdf.Dictionary(Type=name.Annot, Subtype=name.Text, Name=name.Comment, Rect=rectangle, T="Tonle")
        note.Contents = text.encode(errors="replace").decode()
        self._added.append(self._pdf.make_indirect(note))

    def write(self) -> None:
        free: defaultdict[bytes, list[Any]] = defaultdict(list)
        for number, block in self._vacated.items():
            link = self._page.links[number]
            if self._places.get(link.target) and _is_tight(link, number, block):
                free[link.target].append(link.annotation)
            else:
                area = union(link.boxes).grown(block.look.size / 2)
                self._places[link.target] = [box for box in self._places[link.target] if not area.contains(box)]
        for target, boxes in self._places.items():
            annotations = free[target]
            while len(annotations) < len(boxes):
                annotations.append(self._copy(self._models[target].annotation))
            # An annotation that is left over shares the last place, since the file's structure may refer to it.
            for annotation, box in zip(annotations, boxes + boxes[-1:] * len(annotations), strict=False):
                annotation.Rect = list(box)
                if "/QuadPoints" in annotation:
                    del annotation.QuadPoints
        if self._added:
            self._source.obj.Annots = pikepdf.Array(annotations_of(self._source) + self._added)

    def _copy(self, annotation: Any) -> Any:
        entries = {key: value for key, value in annotation.items() if key not in ("/StructParent", "/NM", "/P")}
        copy = self._pdf.make_indirect(pikepdf.Dictionary(entries))
        self._added.append(copy)
        return copy


def _is_tight(link: Link, number: int, block: Block) -> bool:
    """Whether a link covers its words and little else."""
    words = union(glyph.box for line in block.lines for glyph in line.glyphs if glyph.link == number)
    area = words.transformed(rotation(block.look.angle)).grown(_LOOSE * block.look.size)
    return all(area.contains(box) for box in link.boxes) or len(link.boxes) > 1
