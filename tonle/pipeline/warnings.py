"""The wording of warnings about text that was not translated."""

from typing import NamedTuple

import regex

from tonle.languages import language_name
from tonle.pipeline.passage import KeptSpan, Passage, SentenceSpan
from tonle.text.repair.faults import Fault
from tonle.text.scripts import has_letters
from tonle.warning_list import WarningCode

PIVOTED = "No model has this pair of languages, so the text was translated through English."
MORE_STRETCHES = "{count} more stretches were not translated."

# Judgements: enough to find a place by, and few enough that one unit leaves room for the warnings of others.
_EXCERPT_LENGTH = 40
_MOST_A_UNIT = 20
_LAYOUT = regex.compile(r"[\s\p{Cs}]+")  # white space, and the characters that stand for objects


class _Reason(NamedTuple):
    code: WarningCode
    wording: str


_REASONS: dict[Fault, _Reason] = {
    "too_long": _Reason("too_long", "it is too long for the model"),
    "unfinished": _Reason("broken_output", "the model did not stop"),
    "garbled": _Reason("broken_output", "the model wrote signs that are not text"),
    "empty": _Reason("broken_output", "the model wrote nothing"),
    "runaway": _Reason("broken_output", "the model wrote far too much"),
    "short": _Reason("broken_output", "the model left most of it out"),
    "loop": _Reason("broken_output", "the model repeated itself"),
    "masks": _Reason("lost_protected_text", "the model lost a protected span"),
    "numbers": _Reason("changed_number", "the model changed or added a number"),
    "invented": _Reason("invented", "the model wrote something that does not come from it"),
    "wrong_language": _Reason("wrong_language", "the model wrote in another language"),
    "copied": _Reason("copied", "the model left it as it was"),
}


class Stretch(NamedTuple):
    """A part of a passage that has stayed as it was."""

    start: int
    end: int
    reason: _Reason


class CodedWarning(NamedTuple):
    message: str
    code: WarningCode

    def located(self, where: str) -> str:
        """The message, with its unit's place in the document if it has one."""
        return f"{where}: {self.message}" if where else self.message


def warnings_about(passage: Passage, target: str) -> list[CodedWarning]:
    """One warning for each stretch of a translated passage that has stayed as it was."""
    stretches = [kept_stretch(kept, target) for kept in passage.kept]
    for span in passage.spans:
        stretches += failed_stretches(span)
    if not stretches:
        return []
    stretches = _join_neighbours(passage.text, sorted(stretches))
    shown = stretches[:_MOST_A_UNIT]
    warnings = [worded(stretch, passage.text) for stretch in shown]
    if omitted := len(stretches) - len(shown):
        warnings.append(CodedWarning(MORE_STRETCHES.format(count=omitted), "more_warnings"))
    return warnings


def failed_stretches(span: SentenceSpan) -> list[Stretch]:
    assert span.draft
    return [
        Stretch(span.start + start, span.start + end, _REASONS[fault]) for (start, end), fault in span.draft.failures
    ]


def kept_stretch(kept: KeptSpan, target: str) -> Stretch:
    if kept.language == target:
        reason = _Reason("already_in_target", f"it is already in {language_name(target)}")
    elif kept.language:
        pair = f"{language_name(kept.language)} into {language_name(target)}"
        reason = _Reason("unsupported_language", f"no loaded model translates {pair}")
    else:
        reason = _Reason("unsupported_language", "no model reads its script")
    return Stretch(kept.start, kept.end, reason)


def worded(stretch: Stretch, text: str, origin: int = 0) -> CodedWarning:
    """The warning about a stretch. `origin` is where `text` starts in the passage, if it is only a part of it."""
    start = stretch.start - origin
    end = stretch.end - origin
    excerpt = _LAYOUT.sub(" ", text[start : min(end, start + _EXCERPT_LENGTH)])
    if end - start > _EXCERPT_LENGTH:
        excerpt += "…"
    place = f"characters {start} to {end}"
    if "\n" in text:
        line = text.count("\n", 0, start) + 1
        place = f"line {line}, {place}"
    return CodedWarning(f'"{excerpt}" ({place}) was not translated: {stretch.reason.wording}.', stretch.reason.code)


def _join_neighbours(text: str, stretches: list[Stretch]) -> list[Stretch]:
    """Make one of stretches that have the same reason and no word between them."""
    joined = stretches[:1]
    for stretch in stretches[1:]:
        last = joined[-1]
        if stretch.reason == last.reason and not has_letters(text[last.end : stretch.start]):
            joined[-1] = last._replace(end=stretch.end)
        else:
            joined.append(stretch)
    return joined
