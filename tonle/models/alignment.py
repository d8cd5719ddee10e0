"""Carries attention between tokens over to the characters of the source and of the translation."""

from itertools import accumulate, pairwise

from tonle.models.backend import Alignment
from tonle.models.tokenizer import BYTE_VALUES
from tonle.text.edits import Span


def align(
    source: str, source_tokens: list[str], translation: str, target_tokens: list[str], weights: bytes
) -> Alignment:
    """Make an alignment of attention with a row for each target token, and a byte for each source token."""
    return Alignment(_spans(source_tokens, source), _spans(target_tokens, translation), weights)


def _spans(tokens: list[str], text: str) -> list[Span]:
    """Where tokens stand in a text. Preparation mostly changes spaces, so the other characters are counted."""
    visible = [index for index, character in enumerate(text) if not character.isspace() and character != "\u200b"]
    counts = list(accumulate(map(_visible_characters, tokens), initial=0))
    scale = len(visible) / max(counts[-1], 1)
    visible.append(len(text))
    spans = []
    for first, stop in pairwise(round(count * scale) for count in counts):
        start = visible[first]
        end = visible[stop - 1] + 1 if stop > first else start
        spans.append((start, end))
    return spans


def _visible_characters(token: str) -> int:
    byte = BYTE_VALUES.get(token)
    if byte is None:
        return len(token.replace("▁", ""))
    starts_a_character = 0x20 < byte < 0x80 or byte >= 0xC0  # in UTF-8
    return 1 if starts_a_character else 0
