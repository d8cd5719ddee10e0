"""The named steps that turn text into the form a model was trained on, and its output back into text."""

import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, partial

import regex

from tonle.text import khmer


@cache
def _moses() -> Callable[[str], str]:
    from sacremoses import MosesPunctNormalizer  # slow to import, and few models need it

    return MosesPunctNormalizer("en").normalize  # type: ignore[no-any-return]


STEPS: dict[str, Callable[[str], str]] = {
    "nfc": partial(unicodedata.normalize, "NFC"),
    "nfkc": partial(unicodedata.normalize, "NFKC"),
    "no_controls": partial(regex.compile(r"\p{C}").sub, " "),
    "no_zero_width": partial(regex.compile("[\u200b-\u200d\u2060\ufeff]").sub, ""),
    "moses_punctuation": lambda text: _moses()(text),
    "lowercase": str.lower,
    "khmer_words": khmer.separate_words,
    "join_khmer_words": khmer.join_words,
}


def prepare(text: str, steps: Iterable[str]) -> str:
    """Collapse white space, and then apply the named steps in order."""
    text = " ".join(text.split())
    for step in steps:
        text = STEPS[step](text)
    return text


def prepare_all(texts: list[str], steps: Iterable[str]) -> list[str]:
    """Prepare several texts. Khmer words are cut in all of them at once, which costs less."""
    texts = [prepare(text, ()) for text in texts]
    for step in steps:
        texts = khmer.separate_words_of(texts) if step == "khmer_words" else list(map(STEPS[step], texts))
    return texts


def warm(steps: Iterable[str]) -> None:
    """Load what the steps need, so that no request waits for it."""
    prepare("ក", steps)
