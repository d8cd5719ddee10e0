"""What HTML and XML share: cutting a document into pieces, and finding the units among them.

The pieces hold every character of the source, so whatever is not translated comes back as it was.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

import regex

from tonle.documents.markup.inline import CDATA, Entities, Kind, Piece, has_letters, rewrite_unit
from tonle.errors import BadRequest
from tonle.text.masking.protection import takes_exponent
from tonle.text.units.unit import Translate

MAX_DEPTH = 256
CODE = frozenset({"code", "pre", "script", "style"})

# A construct that is never closed runs to the end of the text, or gives up at the next of its kind.
# So no stretch of text is searched over and over.
COMMENT = r"<!--(?:-?>|.*?(?:--!?>|\Z))"
INSTRUCTION = r"<\?(?:(?!<\?).)*?\?>"
DOCTYPE = (
    r"""<!(?i:doctype)(?:"[^"<]*+"|[^>\[])*+"""
    rf"""(?:\[(?:{COMMENT}|{INSTRUCTION}|"[^"]*+"?|'[^']*+'?|[^\]])*+)?[^>]*+>?"""
)
SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}+\s*|[។៕]\s*")


@dataclass(slots=True)
class Element:
    name: str
    flow: Literal["block", "inline", "joined"] = "inline"  # a joined element never ends a unit
    translated: bool = True
    ignored: bool = False  # nothing inside can ask to be translated
    keeps_space: bool = False
    whole: Kind = "object"  # what it is to the sentence around it, if it is not translated
    ended: bool = False  # its end tag came too early, inside a block
    start: int = 0  # the index of its first piece


class Outline:
    """Takes a document's text and tags in order, and decides what each is to the sentence around it."""

    def __init__(self, ignore: Collection[str], splitting: Collection[str], non_splitting: Collection[str]) -> None:
        self.ignore, self.splitting, self.non_splitting = set(ignore), set(splitting), set(non_splitting)
        self.pieces: list[Piece] = []
        self.stack = [Element("", "block")]
        self.depths: defaultdict[str, list[int]] = defaultdict(list)  # of the open elements, by name
        self.last_edge = self.last_content = self.last_letter = -1  # indexes of pieces
        self.line = 1

    def element(self, name: str, wish: str | None, code: bool, block: bool = False) -> Element:
        """Describe a child of the open element. `wish` is its `translate` attribute."""
        parent = self.stack[-1]
        ignored = parent.ignored or name in self.ignore
        translated = not ignored and wish != "no" and (wish in ("yes", "") or (parent.translated and not code))
        element = Element(name, "inline", translated, ignored, parent.keeps_space or name == "pre")
        if name in self.non_splitting:
            element.flow = "joined"
        elif block or name in self.splitting or translated > parent.translated:
            element.flow = "block"
        return element

    def add(self, kind: Kind, source: str) -> None:
        parent, index = self.stack[-1], len(self.pieces)
        if not parent.translated:
            kind = "object"
        if kind == "edge":
            self.last_edge = index
        elif kind != "anchor":
            self.last_content = index
        letters = kind == "text" and has_letters(source, parent.name == CDATA)
        if letters:
            self.last_letter = index
        self.pieces.append(Piece(kind, source, self.line, letters, parent.keeps_space, parent.name == CDATA))

    def open(self, element: Element, source: str) -> None:
        if len(self.stack) > MAX_DEPTH and element.name != CDATA:
            raise BadRequest(
                f"Elements are nested more than {MAX_DEPTH} levels deep at line {self.line}. "
                "Close the tags that were left open, or flatten the document."
            )
        element.start = len(self.pieces)
        self.pieces.append(Piece("anchor", source, self.line))
        self.depths[element.name].append(len(self.stack))
        self.stack.append(element)

    def close(self, source: str | None, bounds: bool = False) -> None:
        """End the innermost element. `source` is None if it has no end tag."""
        element = self.stack.pop()
        self.depths[element.name].pop()
        start, first = element.start, self.pieces[element.start]
        hidden = not element.translated and not self.stack[-1].translated
        if self.last_edge > start or bounds or (element.flow == "block" and not hidden):
            first.kind, self.last_edge = "edge", len(self.pieces)
            self.pieces.append(Piece("edge", source or "", self.line))
        elif not element.translated:
            self.merge(start, "edge" if source is None else element.whole, source or "")
        elif source is None:
            return  # its start tag stays an anchor
        elif self.last_content < start or (element.whole == "anchor" and self.last_letter < start):
            power = self.last_content > start > 0 and takes_exponent(self.pieces[start - 1].source)
            self.merge(start, "object" if power else "anchor", source)
        else:
            first.kind, first.size, first.joined = "open", len(self.pieces) - start, element.flow == "joined"
            self.pieces.append(Piece("close", source, self.line))

    def close_to(self, depth: int) -> None:
        """End the elements at this depth and below, whose end tags were left out."""
        while len(self.stack) > depth:
            self.close(None)

    def merge(self, start: int, kind: Kind, end: str) -> None:
        source = "".join(piece.source for piece in self.pieces[start:]) + end
        del self.pieces[start:]
        self.last_content = min(self.last_content, start - 1)
        self.add(kind, source)

    def children(self, start: int, end: int) -> Iterator[int]:
        while start < end:
            yield start
            start += self.pieces[start].size + 1

    def units(self) -> Iterator[tuple[int, int]]:
        """The ranges of pieces that are translated as one, in order."""
        pieces = self.pieces
        edges = [index for index, piece in enumerate(pieces) if piece.kind == "edge"]
        runs = [(before + 1, end, False) for before, end in zip([-1, *edges], [*edges, len(pieces)], strict=True)]
        runs.reverse()
        while runs:
            start, end, whole = runs.pop()
            if start == end:
                continue
            children = list(self.children(start, end))
            last = pieces[children[-1]]
            if whole or any(pieces[index].letters for index in children) or SENTENCE_END.fullmatch(last.source):
                if any(piece.letters for piece in pieces[start:end]):
                    yield start, end
                continue
            # With no prose around them, elements are a list of things, and each is looked at alone.
            parts = []
            for index in children:
                if pieces[index].size and not pieces[index].joined:
                    close = index + pieces[index].size
                    parts += [(start, index, True), (index + 1, close, False)]
                    start = close + 1
            runs += reversed([*parts, (start, end, True)])

    def rewrite(self, translate: Translate, entities: Entities) -> str:
        self.close_to(1)
        sources = [piece.source for piece in self.pieces]
        for start, end in self.units():
            sources[start:end] = [rewrite_unit(self.pieces[start:end], translate, entities)] + [""] * (end - start - 1)
        return "".join(sources)
