"""The named steps that turn text into the form a model was trained on, and its output back into text."""

import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, partial

import regex

from tonle.text.khmer import khmer, khmer_spelling

Step = Callable[[list[str]], list[str]]  # it takes many texts, since Khmer words cost less when they are cut together


@cache
def _moses() -> Callable[[str], str]:
    from sacremoses import MosesPunctNormalizer  # slow to import, and few models need it

    return MosesPunctNormalizer("en").normalize  # type: ignore[no-any-return]


def _each(change: Callable[[str], str]) -> Step:
    return lambda texts: list(map(change, texts))


STEPS: dict[str, Step] = {
    "nfc": _each(partial(unicodedata.normalize, "NFC")),
    "nfkc": _each(partial(unicodedata.normalize, "NFKC")),
    "no_controls": _each(partial(regex.compile(r"\p{C}").sub, " ")),
    "no_zero_width": _each(partial(regex.compile("[\u200b-\u200d\u2060\ufeff]").sub, "")),
    "moses_punctuation": _each(lambda text: _moses()(text)),
    "lowercase": _each(str.lower),
    "khmer_words": khmer.separate_words,
    "join_khmer_words": _each(khmer.join_words),
}


def prepare(text: str, steps: Iterable[str]) -> str:
    """Collapse white space, and then apply the named steps in order."""
    return _apply([text], steps)[0]


def prepare_all(texts: list[str], steps: Iterable[str], respell: Callable[[str], str] = str) -> list[str]:
    """Prepare a model's sources. Before its own steps, every model gets Khmer in the usual spelling."""
    return _apply([respell(khmer_spelling.normalize(text)) for text in texts], steps)


def warm(steps: Iterable[str]) -> None:
    """Load what the steps need, so that no request waits for it."""
    prepare("ក", steps)


def _apply(texts: list[str], steps: Iterable[str]) -> list[str]:
    texts = [" ".join(text.split()) for text in texts]
    for step in steps:
        texts = STEPS[step](texts)
    return texts
