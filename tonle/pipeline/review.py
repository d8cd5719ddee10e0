"""Judges a sentence's hypotheses: mends one into a draft or names its fault, and chooses among several."""

from collections import Counter

from tonle.models.backend import Hypothesis
from tonle.options import Options
from tonle.pipeline.route import Route
from tonle.pipeline.sentence import Sentence
from tonle.text.edits import Edit, splice
from tonle.text.masking import capitals
from tonle.text.masking.masks import Masked
from tonle.text.masking.protection import BLANK, blank
from tonle.text.masking.signs import restore_signs
from tonle.text.numbers.check import masked_numbers_fit, repair_numbers
from tonle.text.repair import polish
from tonle.text.repair.draft import Draft, links_of
from tonle.text.repair.enclosures import mend_enclosures
from tonle.text.repair.faults import Fault, copied_share, find_fault, is_copy

Reviewed = Draft | Fault

# These are judgements, tried on t5-small.
_MOSTLY_COPIED = 0.6  # the share of copied words from which other hypotheses are looked at
_SURE_SCORE = -0.3  # a token's mean log-probability, above which the best hypothesis's language is not checked


def review(
    sentence: Sentence, masked: Masked, hypothesis: Hypothesis, options: Options, counts: Counter[str]
) -> Reviewed:
    """Make a hypothesis a draft, with its protected spans restored and its slips mended, or name its fault."""
    if hypothesis.status != "ok":
        return "garbled" if hypothesis.status == "failed" else hypothesis.status
    if fault := find_fault(masked.text, hypothesis.text):
        return fault
    draft = Draft(hypothesis.text, score=hypothesis.score)
    if alignment := hypothesis.alignment:
        draft.links = links_of(masked.in_sentence(alignment.source), alignment.target, alignment.weights)
    _mend_typography(sentence, masked, draft, options)

    restorations = masked.restore(draft.text)
    if restorations is None:
        return "masks"
    source = masked.blanked
    output = blank(draft.text, restorations)
    decoding = sentence.route.decoding
    repairs = repair_numbers(source, output, decoding.source, decoding.target)
    if repairs is None:
        return "numbers"
    counts["number_repaired"] += len(repairs)

    edits = restorations.copy()
    for start, end, number in repairs:
        edits.append(Edit(start, end, sentence.in_digits(number, options)))
    lacks_capital = source[0].isupper() and output[0].islower() and decoding.target != "km"
    if not lacks_capital and sentence.route.loses_case and not sentence.in_capitals:
        edits += polish.restore_case(source, blank(output, repairs))
    draft.text = sentence.in_digits(draft.text, options)
    draft.edit(sorted(edits))
    if lacks_capital:  # last, as a repair may have replaced the first word
        draft.edit([Edit(0, 1, draft.text[0].upper())])
    if masked.spans is not sentence.protected:  # its numbers may be masked too
        restored = splice(sentence.text, sentence.protected)
        if not masked_numbers_fit(restored, draft.text, decoding.source, decoding.target):
            return "numbers"
    return draft


def _mend_typography(sentence: Sentence, masked: Masked, draft: Draft, options: Options) -> None:
    target = sentence.route.decoding.target
    blanked = blank(sentence.text, sentence.protected)
    readable = sentence.route.with_readable_signs(blanked)
    if readable != blanked:
        draft.edit(restore_signs(blanked, readable, draft.text))
    draft.edit(mend_enclosures(blanked.replace(BLANK, "x"), draft.text))
    draft.edit(polish.drop_added_bullet(masked.text, draft.text))
    draft.edit(polish.mend_stop_spaces(masked.text, draft.text))
    if sentence.in_capitals:
        draft.edit(capitals.upper(draft.text))
    draft.edit(polish.mend_ending(masked.text, draft.text, target, sentence.partial))
    if target == "km":
        draft.edit(polish.mend_khmer_spaces(draft.text))
        if options.word_breaks:
            draft.edit(polish.mark_khmer_words(draft.text))


def may_be_foreign(route: Route, blanked: str, draft: Draft) -> bool:
    """Whether the draft may not be in the target language. Unlike a fault it may be right, as languages share words."""
    return _has_strayed(route, draft) or _copied_share(route, blanked, draft) >= _MOSTLY_COPIED


def least_foreign(sentence: Sentence, blanked: str, results: list[Reviewed]) -> Reviewed:
    """The draft that is most plainly in the target language, or the fault that even it has."""
    route = sentence.route
    best = min(_drafts(results), key=lambda draft: _foreignness(route, blanked, draft))
    if best.text == sentence.text or (route.reads_latin and is_copy(blanked, best.text)):
        return "copied"
    return "wrong_language" if _has_strayed(route, best) else best


def sound_drafts(sentence: Sentence, blanked: str, results: list[Reviewed]) -> list[Draft]:
    """Those that have no fault, and are plainly in the target language."""
    return [
        draft
        for draft in _drafts(results)
        if _foreignness(sentence.route, blanked, draft) < _MOSTLY_COPIED and draft.text.lower() != sentence.text.lower()
    ]


def _drafts(results: list[Reviewed]) -> list[Draft]:
    return [result for result in results if isinstance(result, Draft)]


def _has_strayed(route: Route, draft: Draft) -> bool:
    return draft.score < _SURE_SCORE and route.is_in_another_language(draft.text)


def _foreignness(route: Route, blanked: str, draft: Draft) -> float:
    """From 0 to 1. Unlike `_has_strayed` it checks the language whatever the score, which costs more."""
    return 1 if route.is_in_another_language(draft.text) else _copied_share(route, blanked, draft)


def _copied_share(route: Route, blanked: str, draft: Draft) -> float:
    if not route.reads_latin:
        return 0  # its Latin words are terms that should be copied
    return copied_share(blanked, draft.text)
