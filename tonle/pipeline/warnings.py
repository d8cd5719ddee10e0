"""The wording of warnings about text that was not translated."""

from typing import NamedTuple

import regex

from tonle.languages import language_name
from tonle.pipeline.passage import Passage
from tonle.text.scripts import has_letters
from tonle.warning_list import WarningList

PIVOTED = "No model has this pair of languages, so the text was translated through English."
MORE_STRETCHES = "{count} more stretches were not translated."

# Judgements: enough to find a place by, and few enough that one unit leaves room for the warnings of others.
_EXCERPT_LENGTH = 40
_MOST_A_UNIT = 20
_LAYOUT = regex.compile(r"[\s\p{Cs}]+")  # white space, and the characters that stand for objects


class _Stretch(NamedTuple):
    start: int
    end: int
    reason: str


def warnings_about(passage: Passage) -> list[str]:
    """One warning for each stretch of a translated passage that has stayed as it was."""
    stretches = _untranslated(passage)
    if not stretches:
        return []
    stretches = _join_neighbours(passage.text, sorted(stretches))
    shown = stretches[:_MOST_A_UNIT]
    worded = (_worded(passage.text, stretch) for stretch in shown)
    warnings = WarningList(worded, limit=_MOST_A_UNIT, summary=MORE_STRETCHES)
    warnings.omit(len(stretches) - len(shown))
    return warnings


def locate(where: str, warning: str) -> str:
    """The warning, with its unit's place in the document if it has one."""
    return f"{where}: {warning}" if where else warning


def _untranslated(passage: Passage) -> list[_Stretch]:
    stretches = []
    for span in passage.spans:
        assert span.draft
        for (start, end), reason in span.draft.failures:
            stretches.append(_Stretch(span.start + start, span.start + end, reason))
    for start, end, language in passage.kept:
        reason = f"it is already in {language_name(language)}" if language else "no model reads its script"
        stretches.append(_Stretch(start, end, reason))
    return stretches


def _join_neighbours(text: str, stretches: list[_Stretch]) -> list[_Stretch]:
    """Make one of stretches that have the same reason and no word between them."""
    joined = stretches[:1]
    for stretch in stretches[1:]:
        last = joined[-1]
        if stretch.reason == last.reason and not has_letters(text[last.end : stretch.start]):
            joined[-1] = last._replace(end=stretch.end)
        else:
            joined.append(stretch)
    return joined


def _worded(text: str, stretch: _Stretch) -> str:
    start, end, reason = stretch
    excerpt = _LAYOUT.sub(" ", text[start : min(end, start + _EXCERPT_LENGTH)])
    if end - start > _EXCERPT_LENGTH:
        excerpt += "…"
    place = f"characters {start} to {end}"
    if "\n" in text:
        line = text.count("\n", 0, start) + 1
        place = f"line {line}, {place}"
    return f'"{excerpt}" ({place}) was not translated: {reason}.'
