"""Makes tags of the markup in a unit's text, so that it is placed as a format's own is, and writes it back."""

import re

from tonle.tasks import interruptible
from tonle.text.markup.code_lines import may_be_code
from tonle.text.markup.escapes import Spellings
from tonle.text.markup.marks import Mark, find_marks
from tonle.text.units.builder import TagNumbering, without_empty_pairs
from tonle.text.units.unit import Tag, TagKind, Translate, Unit, merge

# The characters that stand for a format's own tags while the text is searched.
_STAND_INS = {"open": "\ufffa", "close": "\ufffa", "anchor": "\ufffa", "object": "\ufffc", "break": "\n"}
_SIGN_OF_MARKUP = re.compile(r"[\\*_~`´|<\[{=\n]")
# Markup that shows as noise, or does nothing, with no words in it.
_NEEDS_WORDS = re.compile(r"[*_~|']+|<sup>")


def may_have_markup(text: str) -> bool:
    """A quick test that most prose fails."""
    if _SIGN_OF_MARKUP.search(text) or may_be_code(text.strip(" \t\r\ufffa")):
        return True
    return text.count("$") > 1 or ("&" in text and ";" in text) or "''" in text or "SELECT " in text


def with_markup(translate: Translate) -> Translate:
    """Wrap `translate` so that it is given tags in place of any markup, formulas and code in a unit's text."""

    def translate_unit(unit: Unit, where: str) -> Unit:
        text = "".join([part if isinstance(part, str) else _STAND_INS[part.kind] for part in unit])
        if not may_have_markup(text):
            return translate(unit, where)
        own_tags = _tags_by_position(unit)
        marks = find_marks(text, own_tags)
        if not marks:
            return translate(unit, where)
        marked = _MarkedText(text, own_tags, marks)
        source = marked.read()
        translation = merge(translate(list(source), where))
        return unit if translation == source else marked.write(translation)

    return translate_unit


def read_markup(unit: Unit) -> tuple[Unit, dict[Tag, str]]:
    """The unit that `with_markup` passes on, and what each new tag stands for."""
    text = "".join([part if isinstance(part, str) else _STAND_INS[part.kind] for part in unit])
    if not may_have_markup(text):
        return unit, {}
    own_tags = _tags_by_position(unit)
    marked = _MarkedText(text, own_tags, find_marks(text, own_tags))
    return marked.read(), marked.sources


def _tags_by_position(unit: Unit) -> dict[int, Tag]:
    tags = {}
    position = 0
    for part in unit:
        if isinstance(part, str):
            position += len(part)
        else:
            tags[position] = part
            position += 1
    return tags


class _MarkedText:
    """A unit's text, with a character for each of the format's own tags, and its marks."""

    def __init__(self, text: str, own_tags: dict[int, Tag], marks: list[Mark]) -> None:
        self._text = text
        self._own_tags = list(reversed(own_tags.items()))  # those that are still to be read, the next one last
        self._numbering = TagNumbering(max([0, *(tag.id + 1 for tag in own_tags.values())]))
        self.sources: dict[Tag, str] = {}
        self._marks = marks
        self._spellings = Spellings(text, [(mark.start, mark.end) for mark in marks])

    def read(self) -> Unit:
        """The unit with a tag for each mark."""
        parts: Unit = []
        previous = Mark(0, 0, "break")
        for mark in interruptible(self._marks):
            parts += self._parts(previous.end, mark.start)
            if self._would_join_words(previous, mark):
                parts.append(self._tag("break", ""))
            parts += self._read_mark(mark)
            previous = mark
        parts += self._parts(previous.end, len(self._text))
        return merge(parts)

    def write(self, translation: Unit) -> Unit:
        """The translation, with the markup in the place of its tags."""
        parts: Unit = []
        for part in without_empty_pairs(translation, lambda tag: _NEEDS_WORDS.fullmatch(self.sources.get(tag, ""))):
            parts.append(self._spellings.write(part) if isinstance(part, str) else self.sources.get(part, part))
        return merge(parts)

    def _parts(self, start: int, end: int) -> Unit:
        """The next stretch of the unit."""
        parts: Unit = []
        while self._own_tags and self._own_tags[-1][0] < end:
            position, tag = self._own_tags.pop()
            parts += (self._text[start:position], tag)
            start = position + 1
        parts.append(self._text[start:end])
        return merge(parts)

    def _read_mark(self, mark: Mark) -> Unit:
        pieces = self._parts(mark.start, mark.end)
        if mark.kind != "escape":
            return self._tags_for(mark.kind, pieces)
        character = self._spellings.read(mark.start, mark.end)
        return [character] if character else self._tags_for("object", pieces)

    def _tags_for(self, kind: TagKind, pieces: Unit) -> Unit:
        """Tags for a mark's source. It has several pieces where the format's own tags, such as a colour, lie in it."""
        tags: Unit = []
        for piece in pieces:
            if isinstance(piece, str):
                tags.append(self._tag(kind, piece))
                kind = kind if kind in ("break", "object") else "anchor"
            else:
                tags.append(piece)
        return tags

    def _tag(self, kind: TagKind, source: str) -> Tag:
        tag = self._numbering.next(kind)
        self.sources[tag] = source
        return tag

    def _would_join_words(self, previous: Mark, mark: Mark) -> bool:
        """Whether nothing but two tags parts two texts, as in <name>Dara</name><city>Kampot</city>."""
        if (previous.kind, mark.kind) != ("close", "open") or previous.end != mark.start:
            return False
        return not (self._text[previous.start - 1].isspace() or self._text[mark.end].isspace())
