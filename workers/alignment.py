"""Carries attention between tokens over to the characters of the source and of the translation."""

from itertools import accumulate

import numpy as np

from tonle.seam import Alignment
from tonle.text.edits import Span
from tonle.tokenizer import Tokenizer


def align(
    tokenizer: Tokenizer,
    source: str,
    prepared: str,
    skipped: int,
    translation: str,
    tokens: list[str],
    attention: list[list[float]],
) -> Alignment | None:
    """`skipped` tokens come before the source. They and the end token draw attention that says nothing."""
    columns = _carry(tokenizer.encoded_spans(prepared), prepared, source)
    if not columns or not tokens:
        return None
    rows = _carry(tokenizer.decoded_spans(tokens), tokenizer.decode(tokens), translation)
    weights = np.array(attention)[: len(rows), skipped : skipped + len(columns)]
    weights /= weights.sum(axis=1, keepdims=True) + 1e-9
    return Alignment(columns, rows, np.rint(weights * 255).astype(np.uint8).tobytes())


def _carry(spans: list[Span], old: str, new: str) -> list[Span]:
    """Move spans to another spelling of a text. Preparation mostly changes spaces, so the rest is counted."""
    places = [index for index, character in enumerate(new) if _visible(character)]
    counts = list(accumulate(map(_visible, old), initial=0))
    scale = len(places) / max(counts[-1], 1)
    places.append(len(new))
    carried = []
    for start, end in spans:
        first, last = round(counts[start] * scale), round(counts[end] * scale)
        carried.append((places[first], places[last - 1] + 1 if last > first else places[first]))
    return carried


def _visible(character: str) -> bool:
    return not character.isspace() and character != "\u200b"
