"""The named steps that turn text into the form a model was trained on, and its output back into text."""

import unicodedata
from collections.abc import Callable, Iterable
from functools import partial

from tonle.text import khmer

STEPS: dict[str, Callable[[str], str]] = {
    "nfc": partial(unicodedata.normalize, "NFC"),
    "lowercase": str.lower,
    "khmer_words": khmer.separate_words,
    "join_khmer_words": khmer.join_words,
}


def prepare(text: str, steps: Iterable[str]) -> str:
    text = " ".join(text.split())
    for step in steps:
        text = STEPS[step](text)
    return text
