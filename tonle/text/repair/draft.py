"""A sentence's translation while it is worked on, with the links between its words and the source's."""

from math import exp
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from tonle.text.edits import Edit, Span, shift, splice
from tonle.text.repair.faults import Fault

_CONFIDENCE_DIGITS = 2  # further ones vary with the batch
_LEAST_WEIGHT = 8  # of 255. A judgement: weaker attention is noise


class AlignmentLink(NamedTuple):
    """How much attention, from 0 to 1, the model gave to a span of the source as it wrote one of the translation."""

    source: Span
    target: Span
    weight: float


class Draft(Struct):
    """A translation that may still be edited or extended."""

    text: str
    links: list[AlignmentLink] = []
    score: float = 0.0  # a token's mean log-probability, in the weakest of its parts
    alternatives: list[str] = []
    failures: list[tuple[Span, Fault]] = []  # stretches of the source left as they were, and why

    @property
    def confidence(self) -> float:
        """From 0 to 1: the model's probability of a token, as a geometric mean. 0 if any of the source was left."""
        return 0.0 if self.failures else round(exp(min(self.score, 0)), _CONFIDENCE_DIGITS)

    def edit(self, edits: list[Edit]) -> None:
        """Apply the edits to the text, and keep the links on their words."""
        if not edits:
            return
        self.text = splice(self.text, edits)
        if self.links:
            targets = shift((link.target for link in self.links), edits)
            self.links = [link._replace(target=target) for link, target in zip(self.links, targets, strict=True)]

    def version(self, rank: int) -> str:
        """The best translation for rank 0, and then the alternatives for as long as they last."""
        versions = [self.text, *self.alternatives]
        return versions[min(rank, len(versions) - 1)]

    def extend(self, other: "Draft", offset: int) -> None:
        """Append the translation of the source from `offset` on."""
        length = len(self.text)
        ranks = range(1, max(len(self.alternatives), len(other.alternatives)) + 1)
        self.alternatives = [self.version(rank) + other.version(rank) for rank in ranks]
        self.text += other.text
        self.score = min(self.score, other.score)
        self.links += [
            AlignmentLink(_moved(source, offset), _moved(target, length), weight)
            for source, target, weight in other.links
        ]
        self.failures += [(_moved(span, offset), fault) for span, fault in other.failures]


def links_of(sources: list[Span], targets: list[Span], attention: bytes) -> list[AlignmentLink]:
    """The links in attention that has a row for each target span, and a byte for each source span."""
    weights = np.frombuffer(attention, np.uint8).reshape(len(targets), len(sources))
    return [
        AlignmentLink(sources[column], targets[row], weights[row, column] / 255)
        for row, column in np.argwhere(weights >= _LEAST_WEIGHT).tolist()
    ]


def _moved(span: Span, by: int) -> Span:
    start, end = span
    return start + by, end + by
