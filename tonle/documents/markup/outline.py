"""What HTML and XML share: cutting a document into fragments, and finding the units among them.

The fragments hold every character of the source, so whatever is not translated comes back as it was.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import regex

from tonle.documents.markup.inline import CDATA, Entities, Fragment, FragmentKind, rewrite_unit, shows_letters
from tonle.errors import BadRequest
from tonle.tasks import interruptible
from tonle.text.masking.protection import takes_exponent
from tonle.text.units.unit import Translate

MAX_DEPTH = 256  # libxml2's default limit, which the XML parts of archives are held to as well

# A construct that is never closed runs to the end of the text, or gives up at the next of its kind.
# So no stretch of text is searched over and over.
COMMENT = r"<!--(?:-?>|.*?(?:--!?>|\Z))"  # <!-- note -->, and what browsers also take: <!--> and <!-- note --!>
INSTRUCTION = r"<\?(?:(?!<\?).)*?\?>"  # <?xml version="1.0"?>
_DOCTYPE_START = r"""<!(?i:doctype)(?:"[^"<]*+"|[^>\[])*+"""  # <!DOCTYPE book SYSTEM "book.dtd"
_INTERNAL_SUBSET = rf"""\[(?:{COMMENT}|{INSTRUCTION}|"[^"]*+"?|'[^']*+'?|[^\]])*+"""  # [<!ENTITY name "text">
DOCTYPE = rf"{_DOCTYPE_START}(?:{_INTERNAL_SUBSET})?[^>]*+>?"

_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}+\s*|[។៕]\s*")

# Where some fragments start and end, and whether they must stay together.
_FragmentRange = tuple[int, int, bool]


@dataclass(slots=True)
class OpenElement:
    """An element whose end has not been read yet."""

    name: str
    flow: Literal["block", "inline", "non_splitting"] = "inline"  # whether it ends a unit: always, perhaps, never
    translated: bool = True
    ignored: bool = False  # nothing inside can ask to be translated
    keeps_space: bool = False
    collapses_to: FragmentKind = "object"  # what it is to the sentence around it, if it is not translated
    ended_early: bool = False  # its end tag came inside a block that is still open
    start: int = 0  # the index of its first fragment
    marks: frozenset[str] = frozenset()  # what a CSS selector can ask of it
    font: str = ""  # these two are known only where legacy fonts are looked for


class Outline:
    """Takes a document's text and tags in order, and decides what each is to the sentence around it."""

    def __init__(self, ignore: Collection[str], splitting: Collection[str], non_splitting: Collection[str]) -> None:
        self._ignore = set(ignore)
        self._splitting = set(splitting)
        self._non_splitting = set(non_splitting)
        self.fragments: list[Fragment] = []
        self.stack = [OpenElement("", "block")]  # the first stands for the document
        self._depths: defaultdict[str, list[int]] = defaultdict(list)  # of the open elements, by name
        self.line = 1
        # The index of the latest fragment of each sort. Content is all but boundaries and anchors.
        self.last_boundary = -1
        self._last_content = -1
        self._last_letter = -1

    def new_element(self, name: str, translate_attribute: str | None, code: bool, block: bool = False) -> OpenElement:
        """Describe a child of the innermost element, without opening it."""
        parent = self.stack[-1]
        ignored = parent.ignored or name in self._ignore
        if ignored or translate_attribute == "no":
            translated = False
        elif translate_attribute in ("yes", ""):
            translated = True
        else:
            translated = parent.translated and not code
        keeps_space = parent.keeps_space or name == "pre"
        element = OpenElement(name, "inline", translated, ignored, keeps_space)
        if name in self._non_splitting:
            element.flow = "non_splitting"
        elif block or name in self._splitting or (translated and not parent.translated):
            element.flow = "block"
        return element

    def innermost(self, names: Collection[str]) -> int:
        """The depth of the innermost open element with one of these names, or 0."""
        return max([depths[-1] for name in names if (depths := self._depths.get(name))], default=0)

    def add(self, kind: FragmentKind, source: str) -> None:
        """Add text, or a tag that neither opens nor closes an element."""
        parent = self.stack[-1]
        index = len(self.fragments)
        if not parent.translated:
            kind = "object"
        if kind == "boundary":
            self.last_boundary = index
        elif kind != "anchor":
            self._last_content = index
        in_cdata = parent.name == CDATA
        has_letters = kind == "text" and shows_letters(source, in_cdata)
        if has_letters:
            self._last_letter = index
        self.fragments.append(Fragment(kind, source, self.line, has_letters, parent.keeps_space, in_cdata))

    def open(self, element: OpenElement, start_tag: str) -> None:
        """Start an element. Its start tag is an anchor until `close` knows what the element holds."""
        if len(self.stack) > MAX_DEPTH and element.name != CDATA:
            raise BadRequest(
                f"Elements are nested more than {MAX_DEPTH} levels deep at line {self.line}. "
                "Close the tags that were left open, or flatten the document."
            )
        element.start = len(self.fragments)
        self.fragments.append(Fragment("anchor", start_tag, self.line))
        self._depths[element.name].append(len(self.stack))
        self.stack.append(element)

    def close(self, end_tag: str | None, as_block: bool = False) -> None:
        """End the innermost element. `end_tag` is None if it was left out."""
        element = self.stack.pop()
        self._depths[element.name].pop()
        start = element.start
        opening = self.fragments[start]
        holds_boundary = self.last_boundary > start
        amid_untranslated = not element.translated and not self.stack[-1].translated

        if holds_boundary or as_block or (element.flow == "block" and not amid_untranslated):
            opening.kind = "boundary"
            self.last_boundary = len(self.fragments)
            self.fragments.append(Fragment("boundary", end_tag or "", self.line))
        elif not element.translated:
            kind = "boundary" if end_tag is None else element.collapses_to
            self._collapse(start, kind, end_tag or "")
        elif end_tag is None:
            return  # its start tag stays an anchor
        elif self._last_content < start:  # it is empty
            self._collapse(start, "anchor", end_tag)
        elif element.collapses_to == "anchor" and self._last_letter < start:  # such as <sup>2</sup>
            is_exponent = start > 0 and self._last_content > start and takes_exponent(self.fragments[start - 1].source)
            self._collapse(start, "object" if is_exponent else "anchor", end_tag)
        else:
            opening.kind = "open"
            opening.distance_to_close = len(self.fragments) - start
            opening.non_splitting = element.flow == "non_splitting"
            self.fragments.append(Fragment("close", end_tag, self.line))

    def close_to(self, depth: int) -> None:
        """End the elements at this depth and below, whose end tags were left out."""
        while len(self.stack) > depth:
            self.close(None)

    def _collapse(self, start: int, kind: FragmentKind, end_tag: str) -> None:
        """Make one fragment of the element that begins at `start`."""
        source = "".join(fragment.source for fragment in self.fragments[start:]) + end_tag
        del self.fragments[start:]
        self._last_content = min(self._last_content, start - 1)
        self.add(kind, source)

    def children(self, start: int, end: int) -> Iterator[int]:
        """The indexes of the outermost fragments in a range. A pair of tags counts as its opening one."""
        while start < end:
            yield start
            start += self.fragments[start].distance_to_close + 1

    def rewrite(self, translate: Translate, entities: Entities) -> str:
        """End the document, and give its source with each unit translated."""
        self.close_to(1)
        sources = [fragment.source for fragment in self.fragments]
        written: list[str] = []
        position = 0
        for start, end in interruptible(self._units()):
            written += sources[position:start]
            written.append(rewrite_unit(self.fragments[start:end], translate, entities))
            position = end
        written += sources[position:]
        return "".join(written)

    def _units(self) -> Iterator[tuple[int, int]]:
        """The ranges of fragments that are translated as one, in order."""
        fragments = self.fragments
        boundaries = [index for index, fragment in enumerate(fragments) if fragment.kind == "boundary"]
        pending = [(before + 1, end, False) for before, end in pairwise([-1, *boundaries, len(fragments)])]
        pending.reverse()
        while pending:
            start, end, stays_together = pending.pop()
            if start == end:
                continue
            if stays_together or self._is_prose(start, end):
                if any(fragment.has_letters for fragment in fragments[start:end]):
                    yield start, end
            else:
                # With no prose around them, elements are a list of things, and each is looked at alone.
                pending += reversed(self._split_at_elements(start, end))

    def _is_prose(self, start: int, end: int) -> bool:
        """Whether a range has letters outside its elements, or ends with a sentence's stop."""
        children = [self.fragments[index] for index in self.children(start, end)]
        return any(child.has_letters for child in children) or bool(_SENTENCE_END.fullmatch(children[-1].source))

    def _split_at_elements(self, start: int, end: int) -> list[_FragmentRange]:
        """The content of each element in a range, and the stretches between those elements."""
        ranges = []
        position = start
        for index in self.children(start, end):
            child = self.fragments[index]
            if child.kind == "open" and not child.non_splitting:
                close = index + child.distance_to_close
                ranges.append((position, index, True))
                ranges.append((index + 1, close, False))
                position = close + 1
        ranges.append((position, end, True))
        return ranges
