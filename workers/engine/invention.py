"""Tells whether a translation comes from its source.

A model that invents a sentence finds it almost as likely with no source at all. So each output with a poor score is
scored again, given an empty source. The first score over the second is the share of the output that its source leaves
unexplained: near 0 for a true translation, and 1 if the source makes no difference.
"""

from math import sqrt
from statistics import fmean
from typing import Any, NamedTuple

from tonle.models.backend import DecodingOptions
from tonle.models.codec import Frame
from tonle.models.manifest import Manifest

# Scoring costs a third of a beam search, so an output is scored only if it would fail with the likeliest prior that it
# could have. On t5-small and t5-base, short stock sentences have 0.4 to 0.55 of the usual prior, and long ones more.
_STOCK_SENTENCE_TOKENS = 32
_SHORT_PRIOR_SHARE = 0.45
_LONG_PRIOR_SHARE = 0.8
# Among the many outputs of a repair, an invented one may pass by luck, so a repair has a stricter limit. A judgement.
_REPAIR_STRICTNESS = 0.8
# Scoring holds the logits of all its tokens at once, where a search holds one step's. A judgement.
_SCORING_BATCH_DIVISOR = 4


class PriorScorer:
    def __init__(self, translator: Any, batch_tokens: int, unknown: str) -> None:
        self._translator = translator
        self._unknown = unknown
        self._batch_tokens = max(batch_tokens // _SCORING_BATCH_DIVISOR, 1)

    def priors(self, outputs: list[list[str]], frame: Frame) -> list[float]:
        """Each output's mean log-probability of a token, given an empty source. The outputs are text tokens alone."""
        if not outputs:
            return []
        empty_source = frame.head + frame.tail or [self._unknown]  # CTranslate2 skips a source with no token
        scored = self._translator.score_batch(
            [empty_source] * len(outputs),
            [frame.forced + output for output in outputs],
            max_batch_size=self._batch_size(outputs),
        )
        return [fmean(each.log_probs[len(frame.forced) :]) for each in scored]

    def _batch_size(self, outputs: list[list[str]]) -> int:
        """In outputs, since CTranslate2 would count only the empty source's tokens."""
        longest = max(map(len, outputs)) + 1
        return max(self._batch_tokens // longest, 1)


class Limit(NamedTuple):
    """What one search's outputs are held to."""

    most_unexplained: float
    usual_prior: float

    def suspects(self, score: float, tokens: int) -> bool:
        """Whether an output's score is poor enough that it could be invented."""
        prior_share = _SHORT_PRIOR_SHARE if tokens <= _STOCK_SENTENCE_TOKENS else _LONG_PRIOR_SHARE
        return self.rejects(score, self.usual_prior * prior_share)

    def rejects(self, score: float, prior: float) -> bool:
        return score < prior * self.most_unexplained


def limit_for(manifest: Manifest, decoding: DecodingOptions) -> Limit:
    calibration = manifest.calibration_of(decoding.source, decoding.target)
    most_unexplained = calibration.most_unexplained
    if decoding.label:
        most_unexplained *= _REPAIR_STRICTNESS
    elif decoding.temperature:
        # A sample scores worse by design. On t5-small this gives 0.52, and invented samples had 0.59 or more.
        most_unexplained = sqrt(most_unexplained)
    return Limit(most_unexplained, calibration.usual_prior)
