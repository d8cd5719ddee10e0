"""Masks stand in for protected spans while a model translates. No mask is certain to survive, so each is verified."""

import re
from itertools import count, islice
from typing import Literal

import regex

from tonle.text.edits import Edit, Span, shift, splice
from tonle.text.masking.protection import blank
from tonle.text.scripts import is_spaced

MaskStyle = Literal["letter", "number"]  # masks such as X1, or such as 4237

# A model may change a mask's letter case and digit set.
_MASK_PATTERNS = {
    "letter": regex.compile(r"(?<![A-Za-z])[Xx](\d{1,9})"),
    "number": regex.compile(r"(?<!\d)(\d{4})(?!\d)"),
}
_DIGITS = regex.compile(r"\d{1,9}")
# Zero-width spaces, soft hyphens and byte order marks. `re` scans fastest for a pattern that opens with one character.
_INVISIBLE = re.compile("[\u200b\u00ad\ufeff][\u200b\u00ad\ufeff]*")

# Number masks have four digits, and look neither like years nor like each other.
_LOWEST_MASK = 3000
_MASK_COUNT = 6997  # a prime, so that the stride reaches every mask before it repeats one
_MASK_STRIDE = 1237  # A judgement: neighbouring masks differ in most of their digits.


class Masked:
    """A sentence as the model gets it: with a mask for each protected span, and without invisible characters."""

    def __init__(self, sentence: str, spans: list[Edit], style: MaskStyle) -> None:
        self.spans = spans
        self._sentence = sentence
        self._style = style
        self._spans: dict[int, Edit] = {}  # by the number in their masks
        if spans:
            spans = _join_neighbours(sentence, spans)
            self._spans = dict(zip(_mask_numbers(sentence, len(spans), style), spans, strict=True))
            edits = self._edits()
            self.text = splice(sentence, edits)
            masks = [edit for edit in _inverse(sentence, edits) if edit.end > edit.start]
        else:
            self.text = _INVISIBLE.sub("", sentence)
            masks = []
        self.blanked = blank(self.text, masks)  # so that the masks' digits are not taken for numbers

    def in_sentence(self, spans: list[Span]) -> list[Span]:
        """Where spans of the masked text are in the sentence."""
        return shift(spans, _inverse(self._sentence, self._edits()))

    def restore(self, translation: str) -> list[Edit] | None:
        """The edits that put every span back, or None unless each mask is there exactly once."""
        if not self._spans:
            return []
        masks = [(int(match[1]), match) for match in _MASK_PATTERNS[self._style].finditer(translation)]
        if self._style == "number":  # any other four digits are a number of the sentence
            masks = [(number, match) for number, match in masks if number in self._spans]
        if sorted(number for number, _ in masks) != sorted(self._spans):
            return None
        edits: list[Edit] = []
        for number, match in masks:
            span_start, span_end, text = self._spans[number]
            start, end = match.span()
            space_is_taken = bool(edits) and edits[-1].end >= start
            if translation[start - 1 : start] == " " and not space_is_taken:
                neighbour = translation[start - 2 : start - 1]
                if _is_padding(neighbour, self._sentence[span_start - 1 : span_start], text[:1]):
                    start -= 1
            if translation[end : end + 1] == " ":
                neighbour = translation[end + 1 : end + 2]
                if _is_padding(neighbour, self._sentence[span_end : span_end + 1], text[-1:]):
                    end += 1
            edits.append(Edit(start, end, text))
        return edits

    def _edits(self) -> list[Edit]:
        """The edits that turn the sentence into the masked text."""
        edits = [self._mask(number, span) for number, span in self._spans.items()]
        for match in _INVISIBLE.finditer(self._sentence):
            start, end = match.span()
            is_masked = any(span.start <= start < span.end for span in self._spans.values())
            if not is_masked:
                edits.append(Edit(start, end, ""))
        edits.sort()
        return edits

    def _mask(self, number: int, span: Edit) -> Edit:
        """The edit that masks a span, padded with a space on each side where it would touch a word."""
        start, end, _ = span
        mask = f"X{number}" if self._style == "letter" else str(number)
        before = self._sentence[start - 1 : start]
        after = self._sentence[end : end + 1]
        if before.isalnum() or (before and not is_spaced(before)):
            mask = " " + mask
        if after.isalnum():
            mask += " "
        return Edit(start, end, mask)


def _is_padding(neighbour: str, source_neighbour: str, span_character: str) -> bool:
    """Whether the space on one side of a mask is only there for the model.

    `neighbour` is the character beyond the space. `source_neighbour` touched the span on that side in the sentence,
    and `span_character` is the span's own outermost one.
    """
    if not neighbour.strip():
        return False
    if not is_spaced(neighbour):
        return not is_spaced(span_character)  # a Khmer term among Khmer words
    return neighbour.isalnum() and source_neighbour.isalnum() and is_spaced(source_neighbour)


def _inverse(text: str, edits: list[Edit]) -> list[Edit]:
    """The edits that undo these, once they have been applied to the text."""
    inverse = []
    growth = 0
    for start, end, replacement in edits:
        new_start = start + growth
        inverse.append(Edit(new_start, new_start + len(replacement), text[start:end]))
        growth += len(replacement) - (end - start)
    return inverse


def _join_neighbours(sentence: str, spans: list[Edit]) -> list[Edit]:
    """Join spans that touch, or have only separators between them, because fewer masks survive better.

    Glossary terms with a gap between them stay apart, since their order may have to change.
    """
    joined = spans[:1]
    for span in spans[1:]:
        last = joined[-1]
        gap = sentence[last.end : span.start]
        together = last.text + gap + span.text
        is_verbatim = together == sentence[last.start : span.end]
        if not gap or (is_verbatim and not gap.strip(" /:-=")):
            joined[-1] = Edit(last.start, span.end, together)
        else:
            joined.append(span)
    return joined


def _mask_numbers(sentence: str, how_many: int, style: MaskStyle) -> list[int]:
    """The number in each mask. A number mask is never one of the sentence's own numbers."""
    if style == "letter":
        return list(range(1, how_many + 1))
    taken = {int(digits) for digits in _DIGITS.findall(sentence)}
    candidates = (_LOWEST_MASK + (_MASK_STRIDE * step) % _MASK_COUNT for step in count(1))
    unused = (number for number in candidates if number not in taken)
    return list(islice(unused, how_many))
