"""Checks one reply of a model, and makes it a draft with its spans restored and its small faults mended."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from tonle.models.backend import Alignment, Hypothesis
from tonle.options import Options
from tonle.pipeline.route import Route
from tonle.text.edits import Edit, shift
from tonle.text.masking import capitals
from tonle.text.masking.masks import Masked
from tonle.text.masking.protection import BLANK, blank
from tonle.text.masking.signs import restore_signs
from tonle.text.numbers.check import repair_numbers
from tonle.text.numbers.digits import convert_digits, has_native_digits
from tonle.text.repair import polish
from tonle.text.repair.draft import AlignmentLink, Draft
from tonle.text.repair.enclosures import mend_enclosures
from tonle.text.repair.faults import Fault, find_fault

_LEAST_WEIGHT = 8  # of 255: weaker attention is noise


@dataclass(slots=True)
class Sentence:
    text: str
    protected: list[Edit]
    route: Route
    align: bool = False
    partial: bool = False  # whether it is only a part of a sentence
    in_capitals: bool = False  # whether the model reads it in lower case, and its translation is raised again


def review(
    sentence: Sentence, masked: Masked, hypothesis: Hypothesis, options: Options, counts: Counter[str]
) -> Draft | Fault:
    if hypothesis.status != "ok":
        return "garbled" if hypothesis.status == "failed" else hypothesis.status
    if fault := find_fault(masked.text, hypothesis.text):
        return fault
    source, target = sentence.route.decoding.source, sentence.route.decoding.target
    draft = Draft(
        hypothesis.text, _links(hypothesis.alignment, masked) if hypothesis.alignment else [], hypothesis.score
    )
    blanked = blank(sentence.text, sentence.protected)
    if (plain := sentence.route.plain(blanked)) != blanked:
        draft.edit(restore_signs(blanked, plain, draft.text))
    draft.edit(mend_enclosures(blanked.replace(BLANK, "x"), draft.text))
    draft.edit(polish.mend_stop_spaces(masked.text, draft.text))
    if sentence.in_capitals:
        draft.edit(capitals.upper(draft.text))
    draft.edit(polish.mend_ending(masked.text, draft.text, target, sentence.partial))
    if target == "km":
        draft.edit(polish.mend_khmer_spaces(draft.text))
        if options.word_breaks:
            draft.edit(polish.mark_khmer_words(draft.text))

    restorations = masked.restore(draft.text)
    if restorations is None:
        return "masks"
    given, written = (
        blank(masked.text, (edit for edit in masked.back if edit.end > edit.start)),
        blank(draft.text, restorations),
    )
    repairs = repair_numbers(given, written, source, target)
    if repairs is None:
        return "numbers"
    counts["number_repaired"] += len(repairs)
    edits = restorations + [edit._replace(text=in_digits(sentence, edit.text, options)) for edit in repairs]
    if given[0].isupper() and written[0].islower() and target != "km":
        edits.append(Edit(0, 1, written[0].upper()))
    elif sentence.route.loses_case and not sentence.in_capitals:
        edits += polish.restore_case(given, blank(written, repairs))
    draft.text = in_digits(sentence, draft.text, options)
    draft.edit(sorted(edits))
    return draft


def in_digits(sentence: Sentence, text: str, options: Options) -> str:
    target, wanted = sentence.route.decoding.target, options.digits
    native = wanted == "native" or (wanted == "source" and has_native_digits(sentence.text, target))
    return convert_digits(text, target, native)


def _links(alignment: Alignment, masked: Masked) -> list[AlignmentLink]:
    sources = shift(alignment.source, masked.back)
    weights = np.frombuffer(alignment.weights, np.uint8).reshape(len(alignment.target), len(sources))
    return [
        AlignmentLink(sources[column], alignment.target[row], weights[row, column] / 255)
        for row, column in np.argwhere(weights >= _LEAST_WEIGHT).tolist()
    ]
