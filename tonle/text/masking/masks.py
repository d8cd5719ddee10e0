"""Masks stand in for protected spans while a model translates. No mask is certain to survive, so each is verified."""

from itertools import count, islice
from typing import Literal

import regex

from tonle.text.edits import Edit, splice
from tonle.text.scripts import is_spaced

Style = Literal["letter", "number"]

# A model may change a mask's letter case and digit set.
_PATTERNS = {"letter": regex.compile(r"(?<![A-Za-z])[Xx](\d{1,9})"), "number": regex.compile(r"(?<!\d)(\d{4})(?!\d)")}
_DIGITS = regex.compile(r"\d{1,9}")
_INVISIBLE = regex.compile("[\u200b\u00ad\ufeff]+")


class Masked:
    """A sentence as the model gets it. `back` are the edits that turn `text` into the sentence again."""

    def __init__(self, sentence: str, spans: list[Edit], style: Style) -> None:
        self._sentence, self._style = sentence, style
        self._spans: dict[int, Edit] = {}
        edits = []
        if spans:
            spans = _join_neighbours(sentence, spans)
            self._spans = dict(zip(_numbers(sentence, spans, style), spans, strict=True))
        for number, (start, end, _) in self._spans.items():
            mask = f"X{number}" if style == "letter" else str(number)
            before, after = sentence[start - 1 : start], sentence[end : end + 1]
            touches = (before.isalnum() or not is_spaced(before or " "), after.isalnum())
            edits.append(Edit(start, end, " " * touches[0] + mask + " " * touches[1]))
        for match in _INVISIBLE.finditer(sentence):
            if not any(span.start <= match.start() < span.end for span in spans):
                edits.append(Edit(*match.span(), ""))
        edits.sort()
        self.text = splice(sentence, edits)
        self.back, growth = [], 0
        for start, end, text in edits:
            self.back.append(Edit(start + growth, start + growth + len(text), sentence[start:end]))
            growth += len(text) - (end - start)

    def restore(self, translation: str) -> list[Edit] | None:
        """The edits that put every span back, or None unless each mask is there exactly once."""
        if not self._spans:
            return []
        found = [(int(match[1]), match) for match in _PATTERNS[self._style].finditer(translation)]
        if self._style == "number":
            found = [(number, match) for number, match in found if number in self._spans]
        if sorted(number for number, _ in found) != sorted(self._spans):
            return None
        edits: list[Edit] = []
        for number, match in found:
            span, (start, end) = self._spans[number], match.span()
            if translation[start - 1 : start] == " " and self._attaches(span, -1, translation[start - 2 : start - 1]):
                start -= not edits or edits[-1].end < start
            if translation[end : end + 1] == " " and self._attaches(span, 1, translation[end + 1 : end + 2]):
                end += 1
            edits.append(Edit(start, end, span.text))
        return edits

    def _attaches(self, span: Edit, side: int, neighbour: str) -> bool:
        """Whether the space beside a mask is only there for the model."""
        if not neighbour.strip():
            return False
        if not is_spaced(neighbour):
            return not is_spaced(span.text[0 if side < 0 else -1])  # a Khmer term among Khmer words
        touching = self._sentence[span.start - 1 : span.start] if side < 0 else self._sentence[span.end : span.end + 1]
        return neighbour.isalnum() and touching.isalnum() and is_spaced(touching)


def _join_neighbours(sentence: str, spans: list[Edit]) -> list[Edit]:
    """Fewer masks survive better. Glossary terms stay apart, since their order may have to change."""
    joined: list[Edit] = []
    for span in spans:
        if joined:
            last, gap = joined[-1], sentence[joined[-1].end : span.start]
            verbatim = last.text + gap + span.text == sentence[last.start : span.end]
            if not gap or (verbatim and not gap.strip(" /:-=")):
                joined[-1] = Edit(last.start, span.end, last.text + gap + span.text)
                continue
        joined.append(span)
    return joined


def _numbers(sentence: str, spans: list[Edit], style: Style) -> list[int]:
    if style == "letter":
        return list(range(1, len(spans) + 1))
    taken = {int(digits) for digits in _DIGITS.findall(sentence)}
    # Unlike years, and unlike each other.
    candidates = (3000 + 1237 * step % 6997 for step in count(1))
    return list(islice((number for number in candidates if number not in taken), len(spans)))
