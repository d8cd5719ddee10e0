"""Carries attention between tokens over to the characters of the source and of the translation."""

from itertools import accumulate, pairwise

import numpy as np

from tonle.models.backend import Alignment
from tonle.models.tokenizer import BYTE_VALUES
from tonle.text.edits import Span


def align(
    source: str, read: list[str], translation: str, written: list[str], attention: np.ndarray
) -> Alignment | None:
    """`attention` has a row for each token written and a column for each read, and none for markers or the end."""
    if not attention.size:
        return None
    weights = attention / (attention.sum(axis=1, keepdims=True) + 1e-9)
    return Alignment(
        _spans(read, source), _spans(written, translation), np.rint(weights * 255).astype(np.uint8).tobytes()
    )


def _spans(tokens: list[str], text: str) -> list[Span]:
    """Where tokens stand in a text. Preparation mostly changes spaces, so the other characters are counted."""
    places = [index for index, character in enumerate(text) if not character.isspace() and character != "\u200b"]
    counts = list(accumulate(map(_width, tokens), initial=0))
    scale = len(places) / max(counts[-1], 1)
    places.append(len(text))
    return [
        (places[first], places[last - 1] + 1 if last > first else places[first])
        for first, last in pairwise(round(count * scale) for count in counts)
    ]


def _width(token: str) -> int:
    if (byte := BYTE_VALUES.get(token)) is not None:
        return int(0x20 < byte < 0x80 or byte >= 0xC0)  # the first byte of a visible character
    return len(token.replace("▁", ""))
