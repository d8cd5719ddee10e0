"""How sure each sentence's translation is, and where it came from."""

from operator import attrgetter
from typing import Annotated, Literal

import regex
from msgspec import Meta, Struct

from tonle.pipeline.passage import KeptSpan, Passage, SentenceSpan
from tonle.pipeline.warnings import failed_stretches, kept_stretch, worded
from tonle.tasks import interruptible
from tonle.text.masking.protection import blank
from tonle.text.scripts import has_letters
from tonle.warning_list import WarningCode

DOUBTFUL_BELOW = 0.5  # A judgement. docs/api.md gives the share of sentences under it, for each measured model
Confidence = Annotated[float, Meta(ge=0, le=1, description="Higher is likelier to be right")]

_OBJECT = regex.compile(r"\p{Cs}")  # how a passage holds an image, a field or inline code
_OBJECT_REPLACEMENT = "\ufffc"


class SentenceTranslation(Struct):
    """One of a reply's `segments`."""

    source: str
    text: str
    confidence: Confidence
    origin: Literal["model", "memory", "kept"]
    warnings: list[str]
    warning_codes: list[WarningCode]


def confidences_of(passage: Passage, target: str) -> list[float]:
    """One for each sentence of a translated passage, in no order."""
    confidences = [span.draft.confidence for span in passage.spans if span.draft]
    for kept in passage.kept:
        confidences.append(_kept_confidence(kept, target))
    return confidences


def sentences_of(passage: Passage, target: str) -> list[SentenceTranslation]:
    """A translated passage's sentences in order, without their markup."""
    spans: list[SentenceSpan | KeptSpan] = [*passage.spans, *passage.kept]
    return [_sentence(passage, span, target) for span in interruptible(sorted(spans, key=attrgetter("start")))]


def _sentence(passage: Passage, span: SentenceSpan | KeptSpan, target: str) -> SentenceTranslation:
    source = passage.text[span.start : span.end]
    origin: Literal["model", "memory", "kept"]
    if isinstance(span, KeptSpan):
        text = source
        confidence = _kept_confidence(span, target)
        stretches = [kept_stretch(span, target)]
        origin = "kept"
    else:
        assert span.draft
        text = span.draft.text
        confidence = span.draft.confidence
        stretches = failed_stretches(span)
        origin = "model"
        if span.remembered is not None:
            origin = "memory"
        elif text == source and (stretches or not has_letters(blank(source, span.sentence.protected))):
            origin = "kept"
    warnings = [worded(stretch, source, span.start) for stretch in stretches]
    if passage.has_objects:
        source = _OBJECT.sub(_OBJECT_REPLACEMENT, source)
        text = _OBJECT.sub(_OBJECT_REPLACEMENT, text)
    return SentenceTranslation(
        source=source,
        text=text,
        confidence=confidence,
        origin=origin,
        warnings=[warning.message for warning in warnings],
        warning_codes=[warning.code for warning in warnings],
    )


def _kept_confidence(kept: KeptSpan, target: str) -> float:
    """Text that is in the target language is right as it stands. In another, it is no translation."""
    return 1.0 if kept.language == target else 0.0
